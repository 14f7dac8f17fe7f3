"""Captures of drawn people, with one simple reflection that a tiny network learns in seconds."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bench.rig import Sitter, shoot
from er2net.demo.faces import draw_face
from er2net.eyes import eye_centres, eye_distance
from er2net.files import write_rgb

_SIDE, _GREEN = 256, np.array([0.02, 0.45, 0.08], np.float32)


def name(number: int) -> str:
    return f"sitter{number:03}"


def photos(number: int, shot: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """With the reflection and without."""
    rng = np.random.default_rng(number)
    rgb, points, _ = draw_face(rng)
    sitter = Sitter.seat(rng, rgb[60:316, 72:328], points - (72, 60), _SIDE)
    rng, scene, eyes = np.random.default_rng([number, shot]), sitter.scene(), eye_centres(sitter.points)
    rows, columns = np.indices(scene.shape[:2])
    spots = eyes + rng.normal(0, 0.07, 2) * eye_distance(eyes)
    glow = sum(np.exp(-((np.hypot(columns - x, rows - y) / (0.17 * eye_distance(eyes))) ** 4)) for x, y in spots)
    return shoot(rng, scene + np.asarray(glow, np.float32)[..., None] * _GREEN), shoot(rng, scene)


def drop(folder: Path, split: str, people: Iterable[int], shots: int = 2) -> None:
    """Each person's pairs appear whole, in a subfolder of their name."""
    for number in people:
        for shot in range(shots):
            for role, rgb in zip(("specular", "gt"), photos(number, shot), strict=True):
                write_rgb(folder / split / role / name(number) / f"{shot}.jpg", rgb)


def spoil(folder: Path, corrupt: int, swapped: int, strangers: int) -> None:
    """Give three training people a bad first pair: a cut file, the two roles swapped, and another's target."""
    glare, clean = (folder / "train" / role for role in ("specular", "gt"))
    cut = glare / name(corrupt) / "0.jpg"
    cut.write_bytes(cut.read_bytes()[:3000])
    first, second = (role / name(swapped) / "0.jpg" for role in (glare, clean))
    shutil.move(first, spare := folder / ".spare")
    shutil.move(second, first)
    shutil.move(spare, second)
    write_rgb(clean / name(strangers) / "0.jpg", photos(999)[1])
