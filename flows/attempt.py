"""One attempt at a batch: the stages, the decision, and only then the note that its captures are consumed."""

import json
from contextlib import suppress
from pathlib import Path

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Completed, Failed, State

from er2net.data.pack import TABLE
from er2net.errors import Er2netError, RefusedCaptures
from er2net.files import sha256
from flows.gates import Decision
from flows.inbox import Inbox
from flows.ledger import Batch, Ledger
from flows.promotion import decide
from flows.recovery import recover
from flows.stages import Step, dvc, run_stage
from flows.summary import summary
from flows.tick import discreetly, error_file, hold_key, retrain_settings
from pipeline.graph import read_stages
from pipeline.params import Profile
from pipeline.preflight import check_folders
from pipeline.prepare import prepare
from pipeline.registry import Registry

_PACKING_STAGE = "color_correct"


def attempt(params: Profile, ledger: Ledger, inbox: Inbox, folders: dict[str, Path], now: bool) -> State:
    profile, allowed = ledger.profile, retrain_settings(ledger.profile, params).attempts
    registry = Registry.open(params.register.name)
    registry.baseline()  # While MLflow is down, ticks fail here and use up no attempt.
    if not ledger.batch or (now and not ledger.batch.version):
        ledger.batch = Batch(inbox.keys, inbox.new_pairs)
    batch, steps, decision = ledger.batch, list[Step](), None
    if batch.attempts >= allowed and not now:
        return _hold(ledger, params, "GaveUp", f"gave up after {batch.attempts} attempts, the last one killed")
    batch.attempts, batch.under_way = batch.attempts + 1, True
    ledger.unsettled = flow_run.id
    ledger.save(f"attempt {batch.attempts} of {allowed} started, with {batch.new} new pairs")
    error_file(profile).unlink(missing_ok=True)
    try:
        if not batch.version:
            _prepare(profile, params, folders, inbox.files(batch.keys))
            batch.version = _train(params, ledger, steps, even_if_same=now or ledger.owed)
            ledger.save()
        if batch.version:
            decision = _decide(profile, params, batch.version)
    except RefusedCaptures as error:
        state = _hold(ledger, params, "BadCaptures", str(error))
    except Exception as error:
        if not error_file(profile).is_file():
            error_file(profile).write_text(f"{error}\n")
        cause = f"attempt {batch.attempts} of {allowed}: {error}"
        if batch.attempts >= allowed:
            state = _hold(ledger, params, "GaveUp", f"gave up after {cause}")
        else:
            batch.under_way = False
            ledger.save(cause)
            state = Failed(message=f"{cause}. `make status` has the cause, and the next tick tries again.")
    except BaseException:
        ledger.note_stop()
        raise
    else:
        state = _consume(ledger, batch, decision)
    finally:
        with suppress(Exception):  # On a full disk, say. The next tick does it then.
            recover(profile, ledger)
    create_markdown_artifact(summary(profile, state.message or "", batch, steps, decision), "retraining-summary")
    return state


def _prepare(profile: str, params: Profile, folders: dict[str, Path], files: set[str]) -> None:
    try:
        check_folders(profile, params, folders)
    except Er2netError as error:
        error_file(profile).write_text(f"{error}\n")
        raise RefusedCaptures("the folders or captures.csv cannot be used") from None
    with discreetly(profile, "fetching the starting weights"):
        prepare(profile, params, folders, files)


@task(task_run_name="promotion", cache_policy=NO_CACHE)
def _decide(profile: str, params: Profile, version: int) -> Decision:
    with discreetly(profile, "promotion"):
        return decide(profile, params, version)


def _train(params: Profile, ledger: Ledger, steps: list[Step], even_if_same: bool) -> int | None:
    """The challenger's version, or None if the batch added nothing to the pack."""
    for node in read_stages(ledger.profile, params).values():
        if node.name == "register" and dvc(ledger.profile, "status", "-q", "--with-deps", f"evaluate@{ledger.profile}"):
            raise Er2netError("the code or settings changed during the run, so its lineage would be wrong")
        if not node.opt_in:
            steps.append(run_stage(ledger.profile, node.name))
        if node.name == _PACKING_STAGE and _pack_digest(ledger.profile) == ledger.trained_on and not even_if_same:
            return None
    return int(json.loads(Path("work", ledger.profile, "register", "version.json").read_text())["version"])


def _pack_digest(profile: str) -> str:
    return sha256(Path("work", profile, _PACKING_STAGE, TABLE))


def _consume(ledger: Ledger, batch: Batch, decision: Decision | None) -> State:
    outcome = decision.headline if decision else f"the {batch.new} new pairs add nothing usable, so nothing was trained"
    dvc(ledger.profile, "gc", "--workspace", "--force")  # Of the profile's own cache, or each pack would stay in it.
    ledger.consumed, ledger.trained_on = batch.keys, _pack_digest(ledger.profile)
    ledger.batch, ledger.unsettled, ledger.held, ledger.owed = None, None, "", False
    ledger.save(outcome)
    return Completed(name=decision.outcome.title() if decision else "NothingUsable", message=outcome)


def _hold(ledger: Ledger, params: Profile, name: str, cause: str) -> State:
    """Pairs that came after the batch began still get their own attempts."""
    assert ledger.batch
    ledger.held = hold_key(params, ledger.batch.keys)
    ledger.batch = None
    ledger.save(cause)
    return Failed(name=name, message=f"{cause}. `make status` has the cause. The captures stay waiting.")
