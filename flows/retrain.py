"""The retraining flow. One run of it is a tick."""

from pathlib import Path

from prefect import flow
from prefect.states import Completed, State

from flows.ledger import Ledger
from flows.recovery import FLOW_NAME, dvc_is_running, recover
from flows.tick import discreetly, look
from pipeline.exclusive import Busy, exclusive
from pipeline.given import link
from pipeline.params import load_profile


@flow(name=FLOW_NAME, persist_result=False)
def retrain(profile: str, folders: dict[str, Path], now: bool = False) -> State:
    """Train on new captures if there are enough, and promote the result if it is better. `now` does not wait."""
    params = load_profile(profile)
    try:
        with exclusive(profile):
            ledger = Ledger.load(profile)
            recover(profile, ledger)
            if dvc_is_running():
                raise Busy("Another DVC command is running in the project")
            link(profile, folders)
            with discreetly(profile, "reading the captures folder"):
                inbox, idle = look(params, ledger, folders["captures"], now)
            if idle:
                return Completed(name="Idle", message=idle)

            from flows.attempt import attempt  # An idle tick does without MLflow and pandas.

            return attempt(params, ledger, inbox, folders, now)
    except Busy as busy:
        return Completed(name="Busy", message=str(busy))
