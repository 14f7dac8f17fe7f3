"""From the scores of a duel to a decision with its reasons."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from er2net.scoring.bootstrap import mean_interval
from er2net.scoring.summary import slice_labels
from pipeline.settings import GateSettings

#: `undecided` leaves the challenger to be promoted by hand.
Outcome = Literal["promoted", "refused", "undecided"]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    #: The one that decided comes first.
    reasons: list[str]
    headline: str = ""


def judge(scores: pd.DataFrame, settings: GateSettings) -> Decision:
    """`scores` is the `duel` of the models `new` and `old`. A score that is not a number fails its gate."""
    glare = scores[scores.glare_area > 0] if len(scores) else scores
    if (people := glare.person.nunique() if len(glare) else 0) < settings.min_people:
        reason = (
            f"too few people to tell: {people} with glare whom neither model trained on, and "
            f"retrain.gates.min_people is {settings.min_people}"
        )
        return Decision("undecided", [reason])
    gains = glare.new_psnr - glare.old_psnr
    gates = [_gain(gains, glare, settings), _slices(gains, glare, settings), _harm(scores, settings)]
    gates = sorted([*gates, _iris(scores, settings)], key=lambda gate: gate[0])
    reasons = [f"{'passed' if passed else 'FAILED'}: {text}" for passed, text in gates]
    return Decision("promoted" if gates[0][0] else "refused", reasons)


def _gain(gains: pd.Series, glare: pd.DataFrame, settings: GateSettings) -> tuple[bool, str]:
    low, high = mean_interval(gains, glare.person, settings.confidence)
    return bool(low > 0 and gains.notna().all()), (
        f"the eye-strip PSNR changes by {gains.mean():+.2f} dB, with a {settings.confidence:.0%} interval of "
        f"{low:+.2f} to {high:+.2f} that must lie above zero ({len(gains)} pairs of {glare.person.nunique()} people "
        f"from {' and '.join(sorted(set(glare.split), reverse=True))})"
    )


def _slices(gains: pd.Series, glare: pd.DataFrame, settings: GateSettings) -> tuple[bool, str]:
    means = {
        f"{name} {str(value)[:40]!r}": group.mean()
        for name, labels in slice_labels(glare).items()
        for value, group in gains.groupby(labels, observed=True)
        if len(group) >= settings.slice_pairs
    }
    if not means:
        return True, f"no slice has the {settings.slice_pairs} pairs needed to judge it"
    worst = min(means, key=means.__getitem__)
    return bool(means[worst] >= -settings.slice_margin_db), (
        f"the worst of {len(means)} slices, {worst}, changes by {means[worst]:+.2f} dB, and may lose "
        f"{settings.slice_margin_db:g}"
    )


def _harm(scores: pd.DataFrame, settings: GateSettings) -> tuple[bool, str]:
    new, old = (int((~(scores[f"{name}_clean"] >= settings.unharmed_db)).sum()) for name in ("new", "old"))
    allowed = old + int(settings.harmed_margin * len(scores))
    return new <= allowed, (
        f"{new} of {len(scores)} glare-free photos fall below {settings.unharmed_db:g} dB against themselves "
        f"(before: {old}), and {allowed} may"
    )


def _iris(scores: pd.DataFrame, settings: GateSettings) -> tuple[bool, str]:
    new, old = scores.new_iris.mean(skipna=False), scores.old_iris.mean()
    return bool(new <= old + settings.iris_margin), (
        f"iris colour is off by ΔE {new:.2f} (before: {old:.2f}), and may be by {settings.iris_margin:g} more"
    )
