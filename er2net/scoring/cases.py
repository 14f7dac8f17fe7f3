"""A pair with the model's result, and sheets that show them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.eyes import POINT_COLUMNS, eye_centres
from er2net.view import EYE_STRIP, warp

_CAPTION_HEIGHT = 20


@dataclass(frozen=True)
class Case:
    """uint8 RGB pictures at the photo's own size."""

    input: np.ndarray
    result: np.ndarray
    target: np.ndarray
    eyes: np.ndarray

    def strip(self, picture: np.ndarray) -> np.ndarray:
        return warp(picture, EYE_STRIP.matrix(self.eyes, picture.shape), EYE_STRIP.size)


def corrected(rgb: np.ndarray, eyes: np.ndarray, corrector: Corrector) -> np.ndarray:
    rows, columns = corrector.window(eyes, rgb.shape)
    part, result = rgb[rows, columns] * np.float32(1 / 255), rgb.copy()
    delta = corrector.correct(part, eyes - (columns.start, rows.start)).delta
    result[rows, columns] = cv2.convertScaleAbs(part + delta, alpha=255)
    return result


def clean_case(pack: Pack, row: int, corrector: Corrector) -> Case:
    image, target = pack.full_pair(row)
    eyes = eye_centres(pack.table.iloc[row][POINT_COLUMNS].to_numpy(float).reshape(22, 2))
    return Case(image, corrected(image, eyes, corrector), target, eyes)


def sheet(title: str, cases: Sequence[tuple[str, Case]]) -> np.ndarray:
    """One captioned line of input, result and target for each case."""
    lines = [_caption(title)]
    for caption, case in cases:
        lines += [_caption(caption), np.hstack([case.strip(each) for each in (case.input, case.result, case.target)])]
    return np.vstack(lines)


def _caption(text: str) -> np.ndarray:
    band = np.full((_CAPTION_HEIGHT, 3 * EYE_STRIP.width, 3), 255, np.uint8)
    return cv2.putText(band, text, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
