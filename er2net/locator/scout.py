"""The first look: a scan of the whole photo, at every size, for what might be a pair of eyes."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from er2net.eyes import transform
from er2net.locator.looks import SCOUT_EYE_DISTANCE, SCOUT_STRIDE, cell_centres, file_name
from er2net.locator.pyramid import OUTSIDE, Pyramid, network_input
from er2net.runtime import open_session
from er2net.view import halve, scaling

#: Tiles bound the memory. They overlap by more than the network's reach, so no seam shows.
TILE, TILE_MARGIN = 1024, 32
#: Cells that go on to be merged, at most: several for each of 2,000 faces.
MAX_CELLS = 10_000


class Scout:
    def __init__(self, folder: Path, threads: int | None) -> None:
        self.session = open_session(folder / file_name("scout"), threads)

    def scan(self, pyramid: Pyramid, min_eye_distance: float, min_score: float) -> tuple[np.ndarray, np.ndarray]:
        """Candidates as eyes (N, 2, 2) and scores (N,), best first.

        Each octave's best cell counts whatever its score, which rescues close-ups and lone, hard faces.
        """
        eyes, scores = [np.zeros((0, 2, 2))], [np.zeros(0)]
        for picture, to_photo in _octaves(pyramid, min_eye_distance / SCOUT_EYE_DISTANCE):
            cells = self._cells(picture)
            chosen = cells[0] >= math.log(min_score / (1 - min_score))
            chosen.flat[cells[0].argmax()] = True
            rows, columns = np.nonzero(chosen)
            found = cells[:, rows, columns].T
            middle = cell_centres(rows, columns) + found[:, 1:3] * SCOUT_STRIDE
            half = found[:, 3:5] * SCOUT_STRIDE / 2
            eyes.append(transform(np.stack([middle - half, middle + half], 1), to_photo))
            scores.append(sigmoid(found[:, 0]))
        best = np.argsort(-np.concatenate(scores), kind="stable")[:MAX_CELLS]
        all_eyes, all_scores = np.concatenate(eyes)[best], np.concatenate(scores)[best]
        kept = distinct(all_eyes, all_scores, reach=0.5, size_ratio=1.6)
        return all_eyes[kept], all_scores[kept]

    def _cells(self, picture: np.ndarray) -> np.ndarray:
        """The network's (5, rows, columns) output."""
        below, right = (-side % SCOUT_STRIDE for side in picture.shape[:2])
        picture = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=OUTSIDE)
        height, width = picture.shape[:2]
        cells = np.empty((5, height // SCOUT_STRIDE, width // SCOUT_STRIDE), np.float32)
        for y, x in itertools.product(range(0, height, TILE), range(0, width, TILE)):
            top, left = max(0, y - TILE_MARGIN), max(0, x - TILE_MARGIN)
            tile = picture[None, top : y + TILE + TILE_MARGIN, left : x + TILE + TILE_MARGIN]
            output = self.session.run(None, {"image": network_input(tile)})[0][0]
            cells[:, _tile_cells(y), _tile_cells(x)] = output[:, _tile_cells(y - top), _tile_cells(x - left)]
        return cells


def _tile_cells(start: int) -> slice:
    return slice(start // SCOUT_STRIDE, (start + TILE) // SCOUT_STRIDE)


def _octaves(pyramid: Pyramid, reduction: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The photo reduced by `reduction`, then halved while two eyes fit, each with its affine to the photo."""
    level, factor = pyramid.level(reduction)
    width, height = round(pyramid.width / reduction), round(pyramid.height / reduction)
    if min(width, height) < 2:
        return
    picture = cv2.resize(level, (width, height), interpolation=cv2.INTER_LINEAR)
    step = np.array([level.shape[1] / width, level.shape[0] / height]) * factor
    while min(picture.shape[:2]) >= 2 and max(picture.shape[:2]) >= SCOUT_EYE_DISTANCE:
        yield picture, scaling(*step)
        picture, step = halve(picture), step * 2


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)


def eye_distances(eyes: np.ndarray) -> np.ndarray:
    return np.linalg.norm(eyes[:, 1] - eyes[:, 0], axis=1)


def distinct(eyes: np.ndarray, scores: np.ndarray, reach: float, size_ratio: float = math.inf) -> list[int]:
    """Indices of the finds, best first, that have no better one of like size within `reach` eye distances."""
    middles, sizes = eyes.mean(1) @ (1, 1j), eye_distances(eyes)
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(int(best))
        larger, smaller = np.maximum(sizes[waiting], sizes[best]), np.minimum(sizes[waiting], sizes[best])
        apart = np.abs(middles[waiting] - middles[best]) > reach * larger
        waiting = waiting[apart | (larger / size_ratio > smaller)]
    return kept
