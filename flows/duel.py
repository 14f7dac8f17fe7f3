"""Two models on the same held-out pairs, through the correction that cleans users' photos."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.eyes import POINT_COLUMNS, eye_centres, eye_distance
from er2net.scoring import metrics
from er2net.scoring.cases import corrected
from er2net.scoring.pairs import skin_lightness
from er2net.view import EYE_STRIP, warp
from pipeline.erased import file_hashes, matching, person_key

#: In eye distances. It is a little inside the iris, so that a lid or a sideways glance adds little.
_IRIS_RADIUS = 0.07


def held_out(table: pd.DataFrame, learned: pd.DataFrame) -> pd.DataFrame:
    """The pack's rows of people of whom neither model saw any pair, under this name or another."""
    seen = matching(table, {*learned.person.map(person_key), *file_hashes(learned)})
    return table[(table.origin == "photographed") & (table.split != "train") & ~table.person.isin(table.person[seen])]


def duel(pack: Pack, rows: Sequence[int], models: dict[str, Corrector]) -> pd.DataFrame:
    """A line for each pair. For each model: `<name>_psnr`, `<name>_iris`, and `<name>_clean` on the target itself."""
    return pd.DataFrame([_score(pack, row, models) for row in rows])


def _score(pack: Pack, row: int, models: dict[str, Corrector]) -> dict[str, object]:
    (image, target), facts = pack.full_pair(row), pack.table.iloc[row]
    eyes = eye_centres(facts[POINT_COLUMNS].to_numpy(float).reshape(22, 2))

    def strip(picture: np.ndarray) -> np.ndarray:
        return warp(picture, EYE_STRIP.matrix(eyes, picture.shape), EYE_STRIP.size)

    truth, area = strip(target), np.count_nonzero(metrics.glare_region(image, target, eyes)) / eye_distance(eyes) ** 2
    line = {**facts[["person", "split", "light"]], "glare_area": area, "skin_lightness": skin_lightness(truth)}
    for name, model in models.items():
        result = corrected(image, eyes, model)
        line[f"{name}_psnr"] = metrics.psnr(strip(result), truth)
        line[f"{name}_iris"] = iris_error(result, target, eyes)
        line[f"{name}_clean"] = metrics.psnr(strip(corrected(target, eyes, model)), truth)
    return line


def iris_error(picture: np.ndarray, target: np.ndarray, eyes: np.ndarray) -> float:
    """The CIE76 difference between the irises' mean colours, averaged over the two eyes."""
    side = max(1, round(2 * _IRIS_RADIUS * eye_distance(eyes)))

    def colours(rgb: np.ndarray) -> np.ndarray:
        means = [cv2.getRectSubPix(rgb, (side, side), (float(x), float(y))).mean((0, 1)) for x, y in eyes]
        return cv2.cvtColor(np.array([means], np.float32) / 255, cv2.COLOR_RGB2Lab)[0]

    return float(np.linalg.norm(colours(picture) - colours(target), axis=1).mean())
