"""Training samples: stored pairs, or glare rendered afresh on clean faces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import torch

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.eyes import MIRROR, eye_centres, eye_distance, face_to_photo, transform
from er2net.render.canvas import Rng
from er2net.render.lenses import fit_lenses
from er2net.render.lights import Scenery
from er2net.render.pair import RenderSettings, Subject, render_pair
from er2net.view import STRIP_SPAN, View, compose, scaling, shift

#: Drawn frames are only an imitation, so faces that came with their own glasses get at least this share of samples.
WEARER_SHARE = 0.25
#: The most validation pairs scored during training.
VALIDATION_PAIRS = 128


@dataclass(frozen=True)
class Sample:
    """uint8 RGB pictures, and the 22 points in their pixels."""

    input: np.ndarray
    target: np.ndarray
    points: np.ndarray

    def mirrored(self) -> Sample:
        points = self.points[MIRROR] * (-1, 1) + (self.input.shape[1] - 1, 0)
        return Sample(cv2.flip(self.input, 1), cv2.flip(self.target, 1), points)


#: Draws one sample of the given view.
Source = Callable[[Rng, View], Sample]


def as_batch(samples: Sequence[Sample]) -> dict[str, torch.Tensor]:
    def planar(pictures: list[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(np.stack(pictures).transpose(0, 3, 1, 2).copy()).float().div_(255)

    return {
        "input": planar([sample.input for sample in samples]),
        "target": planar([sample.target for sample in samples]),
        "points": torch.from_numpy(np.stack([sample.points for sample in samples])).float(),
    }


def draw_batch(rng: Rng, source: Source, view: View, size: int) -> dict[str, torch.Tensor]:
    samples = [source(rng, view) for _ in range(size)]
    return as_batch([sample.mirrored() if rng.random() < 0.5 else sample for sample in samples])


class StoredPairs:
    def __init__(self, pack: Pack, rows: Sequence[int]) -> None:
        self.pack, self.rows = pack, list(rows)

    @classmethod
    def of_split(cls, pack: Pack, split: str) -> StoredPairs:
        return cls(pack, pack.table.index[pack.table.split == split])

    def sample(self, row: int, view: View) -> Sample:
        image, target = (cv2.resize(each, view.size, interpolation=cv2.INTER_AREA) for each in self.pack.pair(row))
        resize = scaling(view.width / self.pack.view.width, view.height / self.pack.view.height)
        return Sample(image, target, transform(self.pack.points(row), resize))

    def __call__(self, rng: Rng, view: View) -> Sample:
        return self.sample(self.rows[rng.integers(len(self.rows))], view)


def validation_samples(pack: Pack, view: View) -> list[Sample]:
    pairs = StoredPairs.of_split(pack, "val")
    return [pairs.sample(row, view) for row in pairs.rows[:: 1 + len(pairs.rows) // VALIDATION_PAIRS]]


@dataclass(frozen=True)
class Faces:
    """Clean faces, fetched by number."""

    subject: Callable[[int], Subject]
    wearers: list[int]
    bare: list[int]

    def __len__(self) -> int:
        return len(self.wearers) + len(self.bare)

    def draw(self, rng: Rng) -> Subject:
        share = max(len(self.wearers) / len(self), min(WEARER_SHARE, 4 * len(self.wearers) / len(self)))
        numbers = self.wearers if rng.random() < share else self.bare
        return self.subject(numbers[rng.integers(len(numbers))])


def portrait_faces(library: Library, view: View, most: int | None = None) -> Faces:
    """The training portraits, wearers first. They are kept in memory at about the size that the view needs."""

    @cache
    def subject(row: int) -> Subject:
        whole = library.subject(row)
        if view.kind == "whole":
            return whole.warped(view.matrix(whole.irises, whole.rgb.shape), view.size)
        # Enlarging would blur, so the face keeps its own pixels unless it has far more than the view.
        eyes = eye_centres(whole.points)
        scale = min(1.0, 1.2 * view.width / STRIP_SPAN / eye_distance(eyes))
        half = np.round(np.array([1.5, 0.95]) * eye_distance(eyes) * scale)
        crop = shift(*(half - np.round(eyes.mean(0) * scale)))
        return whole.warped(compose(crop, scaling(scale, scale)), (2 * int(half[0]), 2 * int(half[1])))

    glasses = library.faces.glasses
    rows = sorted(library.rows("train"), key=lambda row: not glasses[row])[:most]
    return Faces(subject, [row for row in rows if glasses[row]], [row for row in rows if not glasses[row]])


def captured_faces(pack: Pack, rows: Sequence[int]) -> Faces:
    """The clean targets of photographed pairs."""

    @cache
    def lenses(row: int) -> np.ndarray:
        return fit_lenses(pack.pair(row)[1], eye_centres(pack.points(row)))

    def subject(row: int) -> Subject:
        points = pack.points(row)
        return Subject(pack.pair(row)[1], points, eye_centres(points), lenses(row) if glasses[row] else None)

    glasses = pack.table.glasses.to_numpy(bool)
    return Faces(subject, [row for row in rows if glasses[row]], [row for row in rows if not glasses[row]])


class FreshGlare:
    def __init__(self, faces: Faces, scenery: Scenery, settings: RenderSettings) -> None:
        self.faces, self.scenery, self.settings = faces, scenery, settings.for_split("train")

    def __call__(self, rng: Rng, view: View) -> Sample:
        subject = self.faces.draw(rng)
        eyes = eye_centres(subject.points)
        # The locator is never exact, and faces differ in the spacing of their eyes.
        found = np.array([(-0.5, 0), (0.5, 0)]) * np.exp(rng.normal(0, 0.06)) + rng.normal(0, 0.02, (2, 2))
        found = transform(found + rng.normal(0, 0.025, 2), face_to_photo(eyes))
        subject = subject.warped(view.matrix(found, subject.rgb.shape), view.size)
        pair = render_pair(rng, subject, self.scenery, self.settings)
        return Sample(pair.input, pair.target, subject.points)


class MaskedEyes:
    """Clean faces in glasses, with one eye or both painted out in white."""

    def __init__(self, faces: Faces, scenery: Scenery, settings: RenderSettings) -> None:
        self.clean = FreshGlare(faces, scenery, replace(settings, bare_share=0, clean_share=1))

    def __call__(self, rng: Rng, view: View) -> Sample:
        sample = self.clean(rng, view)
        eyes, masked = eye_centres(sample.points), sample.target.copy()
        for eye in rng.permutation(eyes)[: rng.integers(1, 3)]:
            centre, axes = (
                eye + rng.normal(0, 0.06, 2) * eye_distance(eyes),
                rng.uniform(0.2, 0.55, 2) * eye_distance(eyes),
            )
            cv2.ellipse(masked, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (255, 255, 255), -1)
        return replace(sample, input=masked)


def mixture(first: Source, second: Source, first_share: float) -> Source:
    return lambda rng, view: (first if rng.random() < first_share else second)(rng, view)


def training_source(pack: Pack, library: Library, render: RenderSettings, fresh_share: float) -> Source:
    """Stored training pairs, and fresh glare on the portraits and on the clean side of photographed pairs."""
    stored, table = StoredPairs.of_split(pack, "train"), pack.table
    portraits = portrait_faces(library, pack.view)
    captured = captured_faces(pack, table.index[(table.split == "train") & (table.origin == "photographed")].tolist())
    scenery = library.scenery("train")
    on_portraits, on_captures = FreshGlare(portraits, scenery, render), FreshGlare(captured, scenery, render)
    fresh = mixture(on_portraits, on_captures, len(portraits) / (len(portraits) + len(captured)))
    return mixture(fresh, stored, fresh_share)
