"""Where a chart's marks go, in percent of its box. So a chart fills any width while its text keeps its size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from er2net.study.files import read_facts
from pipeline.page_parts.words import label
from pipeline.page_parts.work import Work

#: The height that each label of the latency chart needs, and the least height of that chart, in pixels.
_LABEL, _HEIGHT = 19, 380


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, values: Iterable[float], log: bool = False) -> Axis:
        known = pd.Series(list(values), dtype=float).dropna()
        if log:
            return cls(known.min() / 1.3, known.max() * 1.3, log)
        margin = 0.06 * (known.max() - known.min()) or 0.1
        return cls(known.min() - margin, known.max() + margin)

    def at(self, value: float) -> float:
        low, high, value = np.log([self.low, self.high, value]) if self.log else (self.low, self.high, value)
        return round(float(100 * (value - low) / (high - low)), 2)

    def ticks(self, most: int = 5) -> list[tuple[float, str]]:
        values = np.round(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(self.low, self.high), 10)
        if self.log and (ratio := self.high / self.low) > 6:
            values = np.outer(10.0 ** np.arange(-3, 7), [1, 2, 5] if ratio < 100 else [1]).ravel()
        return [(self.at(each), f"{each:zg}".replace("-", "−")) for each in values if self.low <= each <= self.high]


def latency_chart(rows: pd.DataFrame) -> dict[str, Any]:
    """The labels stand in a column, in the order of quality, so that they never meet."""
    rows = rows.sort_values("strip_psnr", ascending=False)
    x, y = Axis.around(rows.latency_ms, log=True), Axis.around(rows.strip_psnr)
    height = max(_HEIGHT, _LABEL * (len(rows) + 1))
    places = spread([100 - y.at(value) for value in rows.strip_psnr], 100 * _LABEL / height)
    return {"x": x, "y": y, "height": height, "points": list(zip(rows.itertuples(), places, strict=True))}


def spread(wanted: list[float], gap: float) -> list[float]:
    """Rising places within 0 to 100, at least `gap` apart, and near the rising `wanted` ones."""
    steps = gap * np.arange(len(wanted))
    packed = np.array(wanted) - steps
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return (middle.clip(0, 100 - steps[-1]) + steps).round(2).tolist()


def differences(rows: pd.DataFrame, against: str, noise: float = 0) -> dict[str, Any] | None:
    """Each row's paired difference from one row, with its interval. `noise` is what seeds alone do."""
    rows = rows[(rows.against == against) & (rows.method != "input")].sort_values("difference", ascending=False)
    if rows.empty:
        return None
    noise = noise if noise > 0 else 0
    x = Axis.around([-noise, noise, *rows.difference, *rows.difference_low, *rows.difference_high])
    return {"x": x, "rows": list(rows.itertuples()), "noise": noise, "against": against}


def own_curves(work: Work) -> list[dict[str, Any]]:
    titles = {"val_gain_db": "Gain on validation, dB", "loss": "Training loss"}
    curves = {title: _history(work, "train", column) for column, title in titles.items()}
    return [
        {"title": title, "note": "", "y": Axis.around(curve), "curve": curve, "reference": None}
        for title, curve in curves.items()
        if curve is not None
    ]


def study_curves(work: Work, rows: Iterable[str], reference: str) -> list[dict[str, Any]]:
    """One small chart for each row that was trained, all on one scale."""
    curves = {row: curve for row in rows if (curve := _history(work, f"fit_{row}", "val_gain_db")) is not None}
    y, charts = Axis.around([0, *(value for curve in curves.values() for value in curve)]), []
    for row, curve in curves.items():
        facts, other = read_facts(work.folder, row), None if row == reference else curves.get(reference)
        note = f"learning rate {facts['learning_rate']:g}"
        charts.append({"title": label(row), "note": note, "y": y, "curve": curve, "reference": other})
    return charts


def polyline(curve: pd.Series, y: Axis) -> str:
    return " ".join(f"{100 * step / curve.index[-1]:.1f},{100 - y.at(value):.1f}" for step, value in curve.items())


def _history(work: Work, stage: str, column: str) -> pd.Series | None:
    if not (path := work.file(stage, "history.csv")):
        return None
    curve = pd.read_csv(path, index_col="step").reindex(columns=[column])[column]
    return curve if len(curve := curve[np.isfinite(curve)]) > 1 else None
