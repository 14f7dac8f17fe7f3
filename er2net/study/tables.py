"""From the scores of single pairs to a study's tables. Rendered and photographed glare are never averaged."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from er2net.scoring.bootstrap import mean_interval
from er2net.scoring.summary import made_worse, with_gains

_MEANS = ["psnr", "ssim", "lpips", "strip_ssim", "glare_psnr"]


def quality(pairs: pd.DataFrame, against: Mapping[str, str], seeds: Sequence[str] = ()) -> pd.DataFrame:
    """One line for each origin and method. `against` names the method that each is compared with, pair by pair.

    A difference is inside the noise if its interval holds 0, or if another of the `seeds` could differ by as much.
    Their mean stands for the first of them.
    """
    lines = []
    for origin, part in with_gains(pairs).groupby("origin", sort=False):
        scores = part.pivot(index="row", columns="method", values="strip_psnr")
        luck = _seed_luck(scores[list(seeds)].mean())
        for method, own in part.groupby("method", sort=False):
            line = {"method": method, "origin": origin, "pairs": len(own), "people": own.person.nunique()}
            line |= dict(own[_MEANS].mean()) | estimate("strip_psnr", own.strip_psnr, own.person)
            line |= {"strip_gain": own.strip_gain.mean(), "made_worse": made_worse(own.strip_gain)}
            if other := against.get(str(method)):
                seeded = other in seeds[:1]
                reference = scores[list(seeds)].mean(axis=1) if seeded else scores[other]
                line |= {"against": other} | estimate("difference", own.strip_psnr - own.row.map(reference), own.person)
                line["verdict"] = verdict(
                    line["difference"],
                    line["difference_low"],
                    line["difference_high"],
                    luck["seed_margin"] if seeded else 0,
                )
            lines.append(line | (luck if method in seeds else {}))
    return pd.DataFrame(lines)


def _seed_luck(means: pd.Series) -> dict[str, float]:
    """The seeds' range, and how far from their mean 95% of further seeds would fall."""
    margin = (
        stats.t.ppf(0.975, len(means) - 1) * means.std() * (1 + 1 / len(means)) ** 0.5 if len(means) > 1 else np.nan
    )
    return {"seed_spread": means.max() - means.min() if len(means) > 1 else np.nan, "seed_margin": margin}


def estimate(name: str, values: pd.Series, people: pd.Series) -> dict[str, float]:
    """The mean, and its 95% interval resampled by person."""
    low, high = mean_interval(values, people)
    return {name: values.mean(), f"{name}_low": low, f"{name}_high": high}


def verdict(difference: float, low: float, high: float, margin: float = 0) -> str:
    if np.isnan(low):
        return "too few people"
    if low <= 0 <= high or abs(difference) <= margin:
        return "inside the noise"
    return "better" if difference > 0 else "worse"


def error_rates(pairs: pd.DataFrame) -> pd.DataFrame:
    """The detection's, for the methods that have one."""
    groups = with_gains(pairs).groupby(["method", "origin"], sort=False)
    return pd.DataFrame(
        {"method": method, "origin": origin} | estimate("ber", own.ber, own.person) | dict(own[["rber", "nber"]].mean())
        for (method, origin), own in groups
    )
