"""One profile's registered model: its versions, the champion, and the champions before it."""

import json
from dataclasses import dataclass
from typing import Self

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from er2net.errors import Er2netError
from pipeline.store import connect

CHAMPION, CHALLENGER = "champion", "challenger"
#: The tag of a version that learned from a person who has since been erased.
MARK = "learned_from_erased"
_HISTORY, _HISTORY_LENGTH = "earlier_champions", 500


@dataclass(frozen=True)
class Registry:
    """None stands for the shipped model, wherever a version is expected."""

    client: MlflowClient
    name: str

    @classmethod
    def open(cls, name: str) -> Self:
        return cls(connect(), name)

    def address(self, version: ModelVersion) -> str:
        return f"models:/{self.name}/{version.version}"

    def versions(self) -> list[ModelVersion]:
        """Oldest first."""
        found = self.client.search_model_versions(f"name = '{self.name}'")
        return sorted(found, key=lambda version: int(version.version))

    def version(self, number: int | str) -> ModelVersion:
        versions = {str(version.version): version for version in self.versions()}
        if str(number) not in versions:
            raise Er2netError(f"{self.name} has no version {number}. It has {', '.join(versions) or 'none'}.")
        return versions[str(number)]

    def aliased(self, alias: str) -> ModelVersion | None:
        number = model.aliases.get(alias) if (model := self._model()) else None
        return self.client.get_model_version(self.name, number) if number else None

    def baseline(self) -> ModelVersion | None:
        """What training starts from and a challenger must beat: the champion, unless it is marked."""
        champion = self.aliased(CHAMPION)
        return self.predecessor() if champion and MARK in champion.tags else champion

    def predecessor(self) -> ModelVersion | None:
        """The latest of the earlier champions that is not marked."""
        usable = {int(version.version): version for version in self.versions() if MARK not in version.tags}
        return next((usable[number] for number in reversed(self._history()) if number in usable), None)

    def crown(self, version: ModelVersion) -> None:
        """Moving the alias is the one step that counts, so a kill leaves the old champion or the new one."""
        if champion := self.aliased(CHAMPION):
            self._set_history([*self._history(), int(champion.version)])
        self.client.set_registered_model_alias(self.name, CHAMPION, version.version)

    def return_to(self, version: ModelVersion) -> None:
        """Make it champion, and forget the champions that came after it."""
        history = self._history()
        places = [place for place, number in enumerate(history) if number == int(version.version)]
        self.client.set_registered_model_alias(self.name, CHAMPION, version.version)
        self._set_history(history[: max(places, default=0)])

    def tag(self, version: ModelVersion, key: str, value: str) -> None:
        self.client.set_model_version_tag(version.name, version.version, key, value)

    def tags(self) -> dict[str, str]:
        return model.tags if (model := self._model()) else {}

    def _history(self) -> list[int]:
        if not (model := self._model()):
            return []
        history = json.loads(model.tags.get(_HISTORY, "[]"))
        while history and str(history[-1]) == str(model.aliases.get(CHAMPION)):  # Left by a kill in `crown`.
            history.pop()
        return history

    def _set_history(self, history: list[int]) -> None:
        self.client.set_registered_model_tag(self.name, _HISTORY, json.dumps(history[-_HISTORY_LENGTH:]))

    def _model(self) -> RegisteredModel | None:
        try:
            return self.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise


def describe(version: ModelVersion | None) -> str:
    if not version:
        return "the shipped model"
    return f"version {version.version}" + " (the shipped model)" * ("shipped" in version.tags)
