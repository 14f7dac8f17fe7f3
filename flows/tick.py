"""Whether a tick has work. This is all that an idle one runs, so it imports neither MLflow nor pandas."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from er2net.errors import Er2netError
from flows.inbox import Inbox
from flows.ledger import Ledger
from pipeline.given import name_key
from pipeline.params import Profile
from pipeline.settings import RetrainSettings


def retrain_settings(profile: str, params: Profile) -> RetrainSettings:
    if not params.retrain:
        raise Er2netError(f"The {profile} profile has no `retrain` section in params.yaml. Use PROFILE=captures.")
    return params.retrain


def error_file(profile: str) -> Path:
    """The cause of the last failure. It may name people, so it lies where erasure reaches it."""
    return Path("work", profile, "last-error.txt")


@contextmanager
def discreetly(profile: str, step: str) -> Iterator[None]:
    """Prefect stores the errors that it sees, and erasure cannot reach them there."""
    try:
        yield
    except Exception as error:
        error_file(profile).write_text(f"{step}: {error}\n")
        raise Er2netError(f"{step} failed ({type(error).__name__})") from None


def hold_key(params: Profile, keys: list[str]) -> str:
    return name_key(repr((keys, params)))


def look(params: Profile, ledger: Ledger, captures: Path, now: bool = False) -> tuple[Inbox, str]:
    """The folder's content, and the reason for doing nothing, if there is one."""
    settings = retrain_settings(ledger.profile, params)
    inbox = Inbox.read(captures, settings, ledger.consumed)
    if now and (pause := max((settings.settle_seconds - entry.age for entry in inbox.arriving), default=0)) > 0:
        print(f"Waiting {pause:.0f} s, to see that the newest files are whole", flush=True)
        time.sleep(min(pause, settings.settle_seconds))
        inbox = Inbox.read(captures, settings, ledger.consumed)
    if ledger.batch and ledger.batch.version:
        return inbox, ""
    if not inbox.can_start():
        return inbox, f"{inbox}; captures.csv or all pairs are still to come"
    if now or ledger.batch:
        return inbox, ""
    if ledger.held == hold_key(params, inbox.keys):
        return inbox, f"{inbox}; on hold until the captures or settings change, or `make retrain`"
    if ledger.owed or inbox.is_due(settings):
        return inbox, ""
    rule = f"; training starts at {settings.enough_pairs}, or after {settings.max_wait_hours:g} hours"
    return inbox, f"{inbox}{rule if inbox.new else ''}"
