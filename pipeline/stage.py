"""What a stage module's `run` receives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from pipeline.params import Profile


class Tracker(Protocol):
    def metrics(self, values: dict[str, float], step: int = 0) -> None: ...

    def artifact(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Stage[Params = Profile]:
    name: str
    profile: str
    params: Params
    log: Tracker

    @property
    def work(self) -> Path:
        """The profile's folder, relative to the project root. Each stage writes to a subfolder of its own name."""
        return Path("work", self.profile)

    @property
    def out(self) -> Path:
        path = self.work / self.name
        path.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def reports(self) -> Path:
        path = Path("reports", self.profile)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def given(self, kind: str) -> Path | None:
        """The link to the user's folder of that kind, if there is one."""
        link = self.work / "given" / kind
        return link if link.is_symlink() else None
