"""From the scores of single pairs to tables. Rendered and photographed glare are never averaged together."""

import numpy as np
import pandas as pd

from er2net.scoring.bootstrap import mean_interval
from er2net.scoring.metrics import IDENTICAL

SCORES = ["psnr", "ssim", "lpips", "strip_psnr", "strip_ssim", "strip_lpips", "glare_psnr", "ber"]
#: Upper edges: of the glare in square eye distances (a lens is about 0.35), and of the skin's CIE L*.
_AREAS = {"small": 0.05, "medium": 0.2, "large": np.inf}
_TONES = {"dark": 40, "medium": 55, "fair": 70, "light": np.inf}


def with_gains(pairs: pd.DataFrame) -> pd.DataFrame:
    """The lines of pairs that have glare, each with its eye-strip PSNR gain over the untouched input."""
    before = pairs[pairs.method == "input"].set_index("row").strip_psnr
    return pairs.assign(strip_gain=pairs.strip_psnr - pairs.row.map(before))[pairs.glare_area > 0]


def summary(pairs: pd.DataFrame) -> pd.DataFrame:
    return _means(with_gains(pairs), [])


def slice_labels(pairs: pd.DataFrame) -> dict[str, pd.Series]:
    """Each pair's value in each slice. Only rendered glare has a known colour."""
    colours = {"colour": pairs.colour.replace("", "unknown")} if "colour" in pairs else {}
    return {
        "light": pairs.light.replace("", "unknown"),
        "glare area": pd.cut(pairs.glare_area, [0, *_AREAS.values()], labels=list(_AREAS)),
        "skin tone": pd.cut(pairs.skin_lightness, [-1, *_TONES.values()], labels=list(_TONES)),
        **colours,
    }


def slices(pairs: pd.DataFrame) -> pd.DataFrame:
    pairs = with_gains(pairs)
    parts = [
        _means(pairs.assign(slice=name, value=values).sort_values("value", kind="stable"), ["slice", "value"])
        for name, values in slice_labels(pairs).items()
    ]
    return pd.concat(parts, ignore_index=True)


def harm(pairs: pd.DataFrame) -> pd.DataFrame:
    """What the model does to pairs without glare, as eye-strip PSNR against the input."""
    clean = pairs[(pairs.glare_area == 0) & (pairs.method != "input")]
    by_origin = clean.groupby("origin").strip_psnr_to_input
    table = by_origin.agg(pairs="size", unchanged=lambda values: (values == IDENTICAL).sum(), lowest_strip_psnr="min")
    return table.reset_index()


def made_worse(gains: pd.Series) -> int:
    return int((gains < -0.1).sum())


def _means(pairs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    means = {name: (name, "mean") for name in [*SCORES, "strip_gain"]}
    groups = pairs.groupby(["origin", *by, "method"], sort=False, observed=True)
    table = groups.agg(
        pairs=("row", "size"),
        people=("person", "nunique"),
        lpips_pairs=("lpips", "count"),
        **means,
        made_worse=("strip_gain", made_worse),
    )
    bounds = {key: mean_interval(group.strip_gain, group.person) for key, group in groups}
    table[["strip_gain_low", "strip_gain_high"]] = np.reshape([bounds[key] for key in table.index], (-1, 2))
    return table.reset_index()
