"""The state of one profile, for its operator."""

from mlflow.entities.model_registry import ModelVersion

from er2net.errors import Er2netError
from flows.ledger import Ledger
from flows.promotion import LAST_DECISION, OUTCOME, REASONS, ROLLED_BACK, UNKNOWN_PEOPLE
from flows.tick import error_file, look
from pipeline.given import linked
from pipeline.params import Profile
from pipeline.registry import CHALLENGER, CHAMPION, MARK, Registry, describe


def status(profile: str, params: Profile) -> str:
    registry, ledger = Registry.open(params.register.name), Ledger.load(profile)
    champion, challenger = registry.aliased(CHAMPION), registry.aliased(CHALLENGER)
    rows = {
        "model": registry.name,
        "champion": _version(champion) if champion else "none, so the shipped model is in service",
        "challenger": "\n".join([_version(challenger), *_verdict(challenger)]) if challenger else "none",
        "waiting captures": _waiting(params, ledger),
        "last decision": registry.tags().get(LAST_DECISION, "none"),
        "last retraining": ledger.last or "none",
    }
    if error_file(profile).is_file():
        rows["cause"] = error_file(profile).read_text().strip()
    return "\n".join(f"{name + ':':<18}" + text.replace("\n", "\n" + " " * 18) for name, text in rows.items())


def _version(version: ModelVersion) -> str:
    tags, notes = version.tags, []
    if commit := tags.get("mlflow.source.git.commit"):
        notes.append(f"commit {commit[:10]}{' with changes' * (tags.get('git.dirty') == 'true')}")
    if ROLLED_BACK in tags:
        notes.append(f"rolled back {tags[ROLLED_BACK]}")
    if MARK in tags:
        notes.append("MARKED: it learned from a person who has been erased")
    return ", ".join([describe(version), *notes])


def _verdict(version: ModelVersion) -> list[str]:
    tags, by_hand = version.tags, f"`make promote VERSION={version.version}` promotes it by hand"
    if OUTCOME not in tags:
        unnamed = tags.get("pairs_without_person")
        return ["not judged yet", *[UNKNOWN_PEOPLE.format(count=unnamed)] * bool(unnamed), by_hand]
    reasons = [f"- {reason}" for reason in tags[REASONS].splitlines()]
    return [
        f"{tags[OUTCOME]} against {tags['decision.against']}",
        *reasons,
        *[by_hand] * (tags[OUTCOME] == "undecided"),
    ]


def _waiting(params: Profile, ledger: Ledger) -> str:
    if not params.retrain or not (folder := linked(ledger.profile).get("captures")):
        return "no folder is watched"
    try:
        inbox, idle = look(params, ledger, folder)
    except Er2netError as error:
        return str(error)
    return f"{idle or f'{inbox}; training is due or under way'}\nin {folder}"
