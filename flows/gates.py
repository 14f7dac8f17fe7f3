"""From the scores of a duel to a decision with its reasons."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from er2net.scoring.bootstrap import mean_interval
from er2net.scoring.summary import slice_labels
from pipeline.settings import GateSettings

#: `undecided` leaves the challenger to be promoted by hand.
Outcome = Literal["promoted", "refused", "undecided"]
_MODELS = ("new", "old", "shipped")


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    #: The one that decided comes first.
    reasons: list[str]
    headline: str = ""


def judge(scores: pd.DataFrame, settings: GateSettings) -> Decision:
    """`scores` is the `duel` of `new`, `old` and `shipped`. A score that is not a number fails its gate."""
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
    """Both how many glare-free photos are harmed, and how badly."""
    lost = {name: (settings.unharmed_db - scores[f"{name}_clean"].fillna(0)).clip(lower=0) for name in _MODELS}
    count, depth = (
        {name: float(measure(each)) for name, each in lost.items()} for measure in (np.count_nonzero, np.mean)
    )
    most = int(_allowed(count, settings.harmed_margin * len(scores)))
    deepest = _allowed(depth, settings.harmed_margin * settings.unharmed_db)
    return count["new"] <= most and depth["new"] <= deepest, (
        f"{count['new']:.0f} of {len(scores)} glare-free photos fall below {settings.unharmed_db:g} dB against "
        f"themselves ({most} may), with a mean shortfall of {depth['new']:.2f} dB ({deepest:.2f} is allowed)"
    )


def _iris(scores: pd.DataFrame, settings: GateSettings) -> tuple[bool, str]:
    error = {name: float(scores[f"{name}_iris"].mean(skipna=False)) for name in _MODELS}
    most = _allowed(error, settings.iris_margin)
    return error["new"] <= most, f"iris colour is off by ΔE {error['new']:.2f} ({most:.2f} is allowed)"


def _allowed(fault: dict[str, float], margin: float) -> float:
    """The champion's plus the margin. Over many promotions, it stays within one margin of the shipped model's."""
    return min(fault["old"] + margin, max(fault["old"], fault["shipped"] + margin))
