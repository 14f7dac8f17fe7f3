"""Scores a model pair by pair, through the same correction that cleans users' photos."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS, eye_centres, eye_distance
from er2net.losses.pixels import above, glare_strength
from er2net.losses.settings import LossSettings
from er2net.scoring import metrics
from er2net.scoring.cases import Case, corrected
from er2net.scoring.settings import EvaluateSettings
from er2net.view import EYE_STRIP

#: From a pair's row, its input and its 22 points: the result, and the glare found on the pack's view, if any.
Method = Callable[[int, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | None]]


def score_pairs(
    pack: Pack, rows: Sequence[int], corrector: Corrector, settings: EvaluateSettings, losses: LossSettings
) -> pd.DataFrame:
    """Two lines for each pair: `method` is `input` for the untouched picture, and `er2net` for the model's."""
    methods = {"input": untouched(pack), "er2net": as_cleaned(pack, corrector)}
    return pd.DataFrame(line for line, _ in scored(pack, rows, methods, settings, losses, ["lpips", "strip_lpips"]))


def untouched(pack: Pack) -> Method:
    return lambda row, image, points: (image, np.zeros(pack.view.size[::-1], bool))


def as_cleaned(pack: Pack, corrector: Corrector) -> Method:
    def clean(row: int, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        found = corrector.predict(pack.pair(row)[0]).detection > 0.5 if corrector.view == pack.view else None
        return corrected(image, eye_centres(points), corrector), found

    return clean


def held_out(pack: Pack, split: str) -> list[int]:
    if not (rows := pack.table.index[pack.table.split == split].tolist()):
        raise Er2netError(f"There is no {split} pair to score. Add more people, or a {split} folder.")
    return rows


def evenly(rows: Sequence[int], count: int | None) -> list[int]:
    """At most `count` of the rows, evenly spread. None takes all."""
    count = len(rows) if count is None else min(len(rows), count)
    return [rows[i] for i in np.linspace(0, len(rows) - 1, count).round().astype(int)]


def scored(
    pack: Pack,
    rows: Sequence[int],
    methods: Mapping[str, Method],
    settings: EvaluateSettings,
    losses: LossSettings,
    lpips_of: Sequence[str],
) -> Iterator[tuple[dict[str, Any], Case]]:
    """The facts and scores of each pair under each method."""
    if with_lpips := set(evenly(rows, settings.lpips_pairs)):
        from er2net.scoring.lpips import Lpips

        lpips = Lpips(settings.vgg)
    for row in tqdm(rows, "Scoring", unit="pair", disable=None):
        (image, target), listed = pack.full_pair(row), pack.table.iloc[row]
        points = listed[POINT_COLUMNS].to_numpy(float).reshape(22, 2)
        pair = Case(image, image, target, eye_centres(points))
        region, truth = metrics.glare_region(image, target, pair.eyes), _detection_truth(*pack.pair(row), losses)
        input_strip, target_strip = pair.strip(image), pair.strip(target)
        facts = {
            "row": row,
            **listed[["file", "person", "origin", "light"]],
            "colour": colour if isinstance(colour := listed.get("colour"), str) else "",
            "glare_area": np.count_nonzero(region) / eye_distance(pair.eyes) ** 2,
            "skin_lightness": skin_lightness(target_strip),
        }
        for name, method in methods.items():
            picture, found = method(row, image, points)
            strip = pair.strip(picture)
            scores = {
                "psnr": metrics.psnr(picture, target),
                "ssim": metrics.ssim(picture, target),
                "strip_psnr": metrics.psnr(strip, target_strip),
                "strip_ssim": metrics.ssim(strip, target_strip),
                "glare_psnr": metrics.psnr(picture, target, region),
                "strip_psnr_to_input": metrics.psnr(strip, input_strip),
            }
            scores |= (
                dict.fromkeys(["ber", "rber", "nber"], np.nan) if found is None else metrics.error_rates(found, truth)
            )
            for column, both in (("lpips", (picture, target)), ("strip_lpips", (strip, target_strip))):
                scores[column] = lpips(*both) if row in with_lpips and column in lpips_of else np.nan
            yield {**facts, "method": name, **scores}, replace(pair, result=picture)


def skin_lightness(strip: np.ndarray) -> float:
    """The median CIE L* of the nose and the upper cheeks, as pictured: exposure moves it too."""
    band = strip[EYE_STRIP.height * 3 // 4 :, EYE_STRIP.width // 4 : -EYE_STRIP.width // 4]
    return float(np.median(cv2.cvtColor(band, cv2.COLOR_RGB2Lab)[..., 0]) / 2.55)


def _detection_truth(image: np.ndarray, target: np.ndarray, losses: LossSettings) -> np.ndarray:
    """T of Eq. 13, under the threshold that the model was trained with."""
    first, second = torch.from_numpy(np.stack([image, target])).permute(0, 3, 1, 2).div(255).split(1)
    return above(glare_strength(first, second, losses.difference), losses.detection_threshold)[0, 0].numpy() > 0
