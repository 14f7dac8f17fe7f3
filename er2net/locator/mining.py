"""Decoys: the places where the trained networks see a face that is not there."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.eyes import face_to_photo, transform
from er2net.locator.inspector import Inspector
from er2net.locator.pool import SPRITE, SPRITE_EYES, Pool
from er2net.locator.pyramid import Pyramid
from er2net.locator.scenes import eyes_at
from er2net.locator.scout import Scout, eye_distances
from er2net.locator.spoil import recolour
from er2net.render.canvas import log_uniform
from er2net.view import compose, shift

MIN_SCORE, PER_SEARCH = 0.04, 60
#: Sprites searched in each round.
SPRITES = 400


@dataclass(frozen=True)
class Decoy:
    picture: Pyramid
    eyes: np.ndarray


def mine(pool: Pool, scout: Scout, rounds: int, rng: np.random.Generator) -> list[Decoy]:
    """The scout's mistakes on backgrounds and around faces, the most convincing first."""
    found = []
    for index in range(rounds):
        for picture in (*pool.photos, *pool.clutter[index::rounds]):
            found += _search(picture, scout, rng, rng.uniform(-math.pi, math.pi) if index else 0)
        for _ in range(min(SPRITES, len(pool.sprites))):
            near = _search(pool.draw(rng).picture, scout, rng, rng.normal(0, 1.2))
            found += [(score, decoy) for score, decoy in near if not _is_the_face(decoy.eyes)]
    return [decoy for _, decoy in sorted(found, key=lambda item: -item[0])]


def hardest(decoys: list[Decoy], check: Inspector) -> list[Decoy]:
    """The decoys as the check aligns them, those that it believes most first."""
    readings = [check.read(decoy.picture, decoy.eyes[None]) for decoy in decoys]
    moved = [(reading.face[0], Decoy(d.picture, reading.eyes[0])) for d, reading in zip(decoys, readings, strict=True)]
    moved = [item for item in moved if not (_is_sprite(item[1].picture) and _is_the_face(item[1].eyes))]
    return [decoy for _, decoy in sorted(moved, key=lambda item: -item[0])]


def _search(picture: Pyramid, scout: Scout, rng: np.random.Generator, angle: float) -> list[tuple[float, Decoy]]:
    size = np.array([picture.width, picture.height])
    to_picture = compose(face_to_photo(eyes_at(size / 2, 1, angle)), shift(*-size / 2))
    turned = recolour(picture.cut(to_picture, (picture.width, picture.height), cv2.BORDER_CONSTANT), rng)
    eyes, scores = scout.scan(Pyramid(turned), log_uniform(rng, 10, 20), MIN_SCORE)
    eyes = transform(eyes[:PER_SEARCH], to_picture)
    return [(float(score), Decoy(picture, pair)) for score, pair in zip(scores, eyes, strict=False)]


def _is_sprite(picture: Pyramid) -> bool:
    return (picture.width, picture.height) == SPRITE.size


def _is_the_face(eyes: np.ndarray) -> bool:
    """Whether a find on a sprite is near enough to its real eyes that it must not be taught as a mistake."""
    return bool(eye_distances(np.stack([eyes, SPRITE_EYES], 1)).max() < 0.55 * SPRITE.eye_distance)
