"""Confidence intervals that respect that one person's pairs are alike."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 4000


def mean_interval(values: ArrayLike, people: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """The percentile interval of the mean of `values`, resampling whole people. NaN for fewer than two."""
    frame = pd.DataFrame({"value": np.asarray(values, float), "person": np.asarray(people)}).dropna()
    sums, counts = frame.groupby("person").value.agg(["sum", "size"]).to_numpy().T
    if len(sums) < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    means = [sums[draw].sum() / counts[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
