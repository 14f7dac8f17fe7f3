"""The eye locator's accuracy, on real photos and on rendered scenes of unseen people, and its speed."""

import argparse
import io
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import skimage.data
from PIL import Image

from er2net.data.portraits import Library
from er2net.data.tables import numbers, read_table
from er2net.errors import Er2netError
from er2net.eyes import eye_distance, face_to_photo, transform
from er2net.files import read_rgb
from er2net.locator import Locator
from er2net.locator.pool import build_pool
from er2net.locator.scenes import backdrop, compose_scene
from er2net.locator.spoil import spoil
from er2net.render.canvas import Rng, log_uniform, to_bytes, to_linear
from er2net.runtime import SHIPPED
from er2net.view import compose, scaling, shift, warp

EYE_COLUMNS = ["eye0_x", "eye0_y", "eye1_x", "eye1_y"]
#: A find is a listed face if both of its eyes lie within this share of the eye distance.
MATCH = 0.25


@dataclass(frozen=True)
class Case:
    rgb: np.ndarray
    #: (N, 2, 2), and the group of each face, by which the glasses flag is counted.
    eyes: np.ndarray
    groups: list[str]

    def warped(self, matrix: np.ndarray, size: Iterable[float]) -> Case:
        """Faces whose eyes leave the picture are no longer listed."""
        width, height = map(round, size)
        eyes = transform(self.eyes, matrix)
        inside = ((eyes >= 0) & (eyes < (width, height))).all((1, 2))
        return Case(warp(self.rgb, matrix, (width, height)), eyes[inside], np.array(self.groups)[inside].tolist())


def tilted(case: Case, rng: Rng) -> Case:
    size = case.rgb.shape[1::-1]
    return case.warped(
        cv2.getRotationMatrix2D(case.eyes[0].mean(0), rng.choice([-1, 1]) * rng.uniform(25, 45), 1), size
    )


def close_up(case: Case, rng: Rng) -> Case:
    """A frame about two eye distances wide, from the brows to the nose or mouth."""
    width, height, scale = rng.uniform(1.9, 2.4), rng.uniform(1.0, 2.0), 300
    to_frame = scale * shift(width / 2, 0.4 * height)
    matrix = compose(to_frame, cv2.invertAffineTransform(face_to_photo(case.eyes[0])))
    return case.warped(matrix, (width * scale, height * scale))


def resized(case: Case, distance: float) -> Case:
    scale = distance / min(map(eye_distance, case.eyes))
    return case.warped(scaling(scale, scale), np.array(case.rgb.shape[1::-1]) * scale)


def dark_webcam(case: Case, rng: Rng) -> Case:
    """Eyes 40 px apart, 4 to 5 stops too dark, with a cast, noise and hard compression."""
    small = resized(case, 40)
    light = cv2.GaussianBlur(to_linear(small.rgb), (0, 0), 0.7) * rng.uniform(0.03, 0.06, 3).astype(np.float32)
    noisy = (to_bytes(light) + rng.normal(0, 4, light.shape)).clip(0, 255).astype(np.uint8)
    return Case(_decode(_encode(noisy, 60)), small.eyes, small.groups)


def crowd(cases: list[Case]) -> Case:
    """Up to 30 photos side by side, with their eyes 24 px apart."""
    rgb = np.zeros((5 * 160, 6 * 128, 3), np.uint8)
    eyes: list[np.ndarray] = []
    groups: list[str] = []
    for index, case in enumerate(cases):
        scale, corner = 24 / eye_distance(case.eyes[0]), np.array([index % 6 * 128, index // 6 * 160])
        matrix = compose(shift(*((64, 56) - case.eyes[0].mean(0) * scale)), scaling(scale, scale))
        cell = case.warped(matrix, (128, 160))
        rgb[corner[1] : corner[1] + 160, corner[0] : corner[0] + 128] = cell.rgb
        eyes, groups = [*eyes, *(cell.eyes + corner)], groups + cell.groups
    return Case(rgb, np.array(eyes), groups)


def read_photos(folder: Path) -> list[Case]:
    """`eyes.csv` has a row for each face. A photo's subfolder is its group."""
    path = folder / "eyes.csv"
    table = read_table(path, ["file", *EYE_COLUMNS])
    if table.empty:
        raise Er2netError(f"{path} lists no face")
    eyes = numbers(table, EYE_COLUMNS, path).to_numpy().reshape(-1, 2, 2)
    for line, file, pair in zip(table.index, table.file, eyes, strict=True):
        if not (file and eye_distance(pair) >= 1):
            raise Er2netError(f"{path}, line {line}: give a file and two different eye centres")
    return [
        Case(read_rgb(folder / file), eyes[rows], [Path(file).parent.name or "all"] * len(rows))
        for file, rows in table.groupby("file").indices.items()
    ]


def real_sets(photos: list[Case]) -> Iterator[tuple[str, Iterable[Case]]]:
    rng = np.random.default_rng(0)
    yield "as they are", photos
    yield "tilted 25 to 45°", (tilted(case, rng) for case in photos)
    yield "close-up", (close_up(case, rng) for case in photos)
    yield "dark webcam", (dark_webcam(case, rng) for case in photos)
    yield "eyes 16 px apart", (resized(case, 16) for case in photos)
    yield "30 to a picture", (crowd(photos[start : start + 30]) for start in range(0, len(photos), 30))


def rendered_sets(library: Library, count: int) -> Iterator[tuple[str, Iterable[Case]]]:
    rng = np.random.default_rng(0)
    pool, size = build_pool(library, "test", 5 * count, count // 5, rng), (512, 384)

    def scene(distances: list[float], spoiled: bool = False) -> Case:
        rgb, heads = compose_scene(pool, rng, size, distances)
        groups = ["glasses" if sprite.glasses else "bare" for _, sprite in heads]
        return Case(spoil(rgb, rng, 2) if spoiled else rgb, np.array([eyes for eyes, _ in heads]), groups)

    yield "one face", (scene([log_uniform(rng, 40, 200)]) for _ in range(count))
    yield "groups", (scene([log_uniform(rng, 16, 45) for _ in range(16)]) for _ in range(count))
    yield "bad light and camera", (scene([log_uniform(rng, 25, 70) for _ in range(6)], True) for _ in range(count))
    yield "no face", (Case(backdrop(pool, rng, size), np.zeros((0, 2, 2)), []) for _ in range(count))


def score(locator: Locator, cases: Iterable[Case]) -> dict[str, object]:
    errors, false = [], []
    flags: dict[str, list[bool]] = {}
    for case in cases:
        faces = locator.find(case.rgb)
        for eyes, group in zip(case.eyes, case.groups, strict=True):
            offsets = [np.linalg.norm(face.eyes - eyes, axis=1) / eye_distance(eyes) for face in faces]
            match = next((index for index, offset in enumerate(offsets) if offset.max() <= MATCH), None)
            errors.append(math.nan if match is None else offsets[match].mean())
            flags.setdefault(group, []).append(match is not None and faces.pop(match).wears_glasses)
        false += [face.wears_glasses for face in faces]
    error = pd.Series(errors, dtype=float)
    return {
        "found": f"{error.count()} of {len(error)}",
        "false finds": len(false),
        "false, flagged": sum(false),
        "eye error": f"{error.mean():.1%}" if error.count() else "",
        "95th percentile": f"{error.quantile(0.95):.1%}" if error.count() else "",
    } | {f"flagged: {group}": f"{sum(values)} of {len(values)}" for group, values in sorted(flags.items())}


def accuracy(locator: Locator, title: str, sets: Iterable[tuple[str, Iterable[Case]]]) -> str:
    return (
        pd.DataFrame([{title: name} | score(locator, cases) for name, cases in sets])
        .fillna("")
        .to_markdown(index=False)
    )


def speed(folder: Path) -> str:
    """CPU time on one thread, against decoding the same photo with Pillow."""
    locator, astronaut, rows = Locator.load(folder, threads=1), skimage.data.astronaut(), []
    grain = np.random.default_rng(0).integers(0, 8, (3000, 4000, 3), np.uint8)
    for name, scene, target in (
        ("12 MP, one face", astronaut[:384], "below 1"),
        ("12 MP, 30 faces", np.tile(astronaut[:288, 70:390], (5, 6, 1)), ""),
    ):
        jpeg = _encode(cv2.add(cv2.resize(scene, (4000, 3000), interpolation=cv2.INTER_CUBIC), grain), 92)
        decoding, finding = _seconds(_decode, jpeg), _seconds(locator.find, _decode(jpeg))
        rows.append((name, len(locator.find(_decode(jpeg))), finding * 1e3, decoding * 1e3, finding / decoding, target))
    columns = ["photo", "faces found", "find, ms", "decode, ms", "ratio", "target"]
    table = pd.DataFrame(rows, columns=columns).to_markdown(index=False, floatfmt=".2f")
    return f"{table}\n\nLoading the three networks takes {_seconds(Locator.load, folder, 1) * 1e3:.0f} ms."


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    def once() -> float:
        start = time.process_time()
        function(*arguments)
        return time.process_time() - start

    return float(np.median([once() for _ in range(7)]))


def _encode(rgb: np.ndarray, quality: int) -> bytes:
    Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def _decode(jpeg: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(jpeg)))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help=f"a folder whose eyes.csv has: file, {', '.join(EYE_COLUMNS)}")
    parser.add_argument("--portraits", type=Path, help="the output of the portraits stage; its test split is used")
    parser.add_argument("--scenes", type=int, default=100, help="rendered scenes of each kind")
    parser.add_argument("--locator", type=Path, default=SHIPPED, help="a folder with the three ONNX files")
    options = parser.parse_args(argv)
    cv2.setNumThreads(1)
    try:
        locator = Locator.load(options.locator, threads=1)
        if options.photos:
            print(accuracy(locator, "real photos", real_sets(read_photos(options.photos))), end="\n\n")
        if options.portraits:
            sets = rendered_sets(Library(options.portraits), options.scenes)
            print(accuracy(locator, "rendered scenes", sets), end="\n\n")
        if options.photos or options.portraits:
            print("Targets: at least 97% of faces found, and false finds at most 10% of their number.")
        else:
            print(speed(options.locator))
    except (Er2netError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
