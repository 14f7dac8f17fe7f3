"""The model in service: the registry's champion, or the shipped model while there is none."""

import logging
import threading
import time
from dataclasses import dataclass

from er2net.batch.job import load_remover
from er2net.errors import Er2netError
from er2net.remover import GlareRemover
from pipeline.probe import check_remover
from pipeline.registry import CHAMPION, Registry

SHIPPED = "shipped"
POLL_SECONDS, RETRY_SECONDS = 1.0, 5.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Served:
    #: A version number, or `shipped`.
    version: str
    remover: GlareRemover


class Follower:
    """Only a model that has loaded and run replaces `current`. A request keeps the one that it started with."""

    def __init__(self, name: str) -> None:
        self.name = name
        #: Why `current` may not be the champion.
        self.problem: str | None = None
        self._failed: tuple[str, float] = ("", 0)
        self.current = self._load(self._wanted())

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        try:
            if (wanted := self._wanted()) != self.current.version:
                if wanted == self._failed[0] and time.monotonic() < self._failed[1]:
                    return
                self._failed = wanted, time.monotonic() + RETRY_SECONDS
                self.current, self._failed = self._load(wanted), ("", 0)
            self.problem = None
        except Er2netError as error:
            if str(error).partition(":")[0] != str(self.problem).partition(":")[0]:  # Once, not at each poll.
                _log.warning("Still serving version %s. %s", self.current.version, error)
            self.problem = str(error)

    def _wanted(self) -> str:
        try:
            champion = Registry.open(self.name).aliased(CHAMPION)
        except Exception as error:  # The errors of MLflow's stores share no base class.
            raise Er2netError(f"Cannot read the MLflow registry: {error}") from error
        return str(champion.version) if champion else SHIPPED

    def _load(self, version: str) -> Served:
        try:
            remover = load_remover(None if version == SHIPPED else f"models:/{self.name}/{version}")
            check_remover(remover)
        except Exception as error:  # A damaged model can fail in any way.
            raise Er2netError(f"Version {version} of {self.name} cannot be served: {error}") from error
        _log.info("Serving version %s of %s", version, self.name)
        return Served(version, remover)
