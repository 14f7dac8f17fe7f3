"""Training samples, as the tasks of `er2net.training` and the guided network take them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from er2net.data.samples import Sample
from er2net.render.canvas import Rng, clouds, log_uniform
from er2net.view import View
from er2net.window.align import WHOLE, Search, crop, laid, reduced_for
from er2net.window.pairs import read_picture
from er2net.window.scenes import Size, outline
from er2net.window.synthesis import Mixture, Synthesis

#: The share of guided samples whose scene is another one, and of those that have no reflection at all.
_STRANGERS, _CLEAN = 0.28, 0.15
VALIDATION_SAMPLES = 64


def as_sample(image: np.ndarray, target: np.ndarray) -> Sample:
    """A scene has no eye points."""
    return Sample(image, target, np.zeros((22, 2)))


@dataclass(frozen=True)
class SinglePhotos:
    synthesis: Synthesis

    def __call__(self, rng: Rng, view: View) -> Sample:
        mixture = self.synthesis.tight()(rng, view.size)
        return as_sample(mixture.input, mixture.target)


@dataclass(frozen=True)
class RealPhotos:
    folder: Path
    rows: list[int]

    def sample(self, row: int, view: View, corners: np.ndarray = WHOLE) -> Sample:
        pictures = (
            reduced_for(read_picture(self.folder, row, role), corners, view.size) for role in ("input", "target")
        )
        return as_sample(*(crop(each, corners, view.size, cv2.BORDER_REPLICATE) for each in pictures))

    def __call__(self, rng: Rng, view: View) -> Sample:
        sides = rng.uniform(0.5, 1, 2)
        corners = WHOLE * sides + rng.random(2) * (1 - sides)
        return self.sample(self.rows[rng.integers(len(self.rows))], view, corners)


def validation_samples(real: RealPhotos, synthesis: Synthesis, view: View) -> list[Sample]:
    """Real pairs if there are any."""
    if real.rows:
        return [real.sample(row, view) for row in real.rows[:: 1 + len(real.rows) // VALIDATION_SAMPLES]]
    rng = np.random.default_rng(0)
    mixtures = (synthesis.tight()(rng, view.size) for _ in range(VALIDATION_SAMPLES))
    return [as_sample(each.input, each.target) for each in mixtures]


def guided_batch(rng: Rng, synthesis: Synthesis, size: Size, count: int, aligned: bool) -> dict[str, torch.Tensor]:
    """Searching is slow, so a true scene is laid at its known place, with errors like those of the search."""
    strangers = rng.random(count) < _STRANGERS
    strangers[0] = False
    source = synthesis.tight() if aligned else synthesis
    mixtures = [source(rng, size, clean=stranger and rng.random() < _CLEAN) for stranger in strangers]
    pictures = []
    for mixture, stranger in zip(mixtures, strangers, strict=True):
        other = mixtures[rng.choice(np.flatnonzero(~strangers))]
        scene = _wrong_scene(rng, mixture, other) if stranger else mixture.scene
        if not aligned:
            corners = WHOLE
        elif stranger:  # The search finds some likeness in any scene, and the network must see through that.
            search = Search(mixture.input, scene, 1)
            scales = *rng.uniform(0.6, 1.1, 3), len(mixture.input) / len(scene)
            corners = search.warped(search.windows(scales)[0], [0.02]).corners
        else:
            corners = mixture.corners + rng.normal(0, log_uniform(rng, 0.002, 0.015), (4, 2))
        guide = laid(scene, corners, size)
        guide = guide if stranger else _with_parallax(rng, guide)
        guide = _cut_short(rng, guide) if aligned and not stranger and rng.random() < 0.4 else guide
        pictures.append(np.dstack([mixture.input, guide, mixture.target, mixture.reflection]))
    planes = torch.from_numpy(np.stack(pictures).transpose(0, 3, 1, 2).copy()).float().div_(255)
    batch = dict(zip(("planes", "target", "reflection"), planes.split([7, 3, 3], 1), strict=True))
    return batch | {"match": torch.from_numpy(~strangers).float()}


def _wrong_scene(rng: Rng, mixture: Mixture, other: Mixture) -> np.ndarray:
    """Mostly another place. People also give the view through the glass, or mirror the scene themselves."""
    if (choice := rng.random()) < 0.25:
        ahead = mixture.input if rng.random() < 0.3 else mixture.target
        ahead = cv2.copyMakeBorder(ahead, 8, 8, 8, 8, cv2.BORDER_REFLECT)
        return cv2.convertScaleAbs(cv2.flip(ahead, 1) if rng.random() < 0.5 else ahead, alpha=rng.uniform(0.8, 1.2))
    return cv2.flip(mixture.scene, 1) if choice < 0.35 and mixture.scene.any() else other.scene


def _with_parallax(rng: Rng, guide: np.ndarray) -> np.ndarray:
    """The glass sees the scene from further back, so near things stand elsewhere than in the scene's own photo."""
    height, width = shape = guide.shape[:2]
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    reach, cells = np.float32(log_uniform(rng, 0.004, 0.05) * width), int(rng.integers(2, 5))
    near = outline(rng, shape, rng.uniform(0.1, 0.4)) * np.float32(rng.random() < 0.3)
    x, y = (each + reach * (clouds(rng, shape, cells) - 0.5 + near * rng.normal(0, 0.6)) for each in (x, y))
    return cv2.remap(guide, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _cut_short(rng: Rng, guide: np.ndarray) -> np.ndarray:
    """As if the window hung over the scene's edges."""
    top, bottom, left, right = np.round(rng.uniform(-0.17, 0.17, 4).clip(0) * len(guide)).astype(int).tolist()
    inside = guide[top : len(guide) - bottom, left : guide.shape[1] - right]
    return cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_CONSTANT)
