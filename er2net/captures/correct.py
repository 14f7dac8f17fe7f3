"""Cutting each pair's view, with the target aligned and colour-matched to the input, into a pack."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from er2net.captures.align import FACE_SIZE, IDENTITY, face_matrix, fill_unseen, move
from er2net.captures.cache import Cache, Job, Result
from er2net.captures.colour import NO_TRANSFER, apply_transfer, fit_transfer, outside_glare
from er2net.captures.intake import Intake
from er2net.captures.listing import EXTRA
from er2net.captures.manifest import RENDERED
from er2net.captures.photos import Originals
from er2net.captures.settings import ColorSettings
from er2net.data.pack import COLUMNS, PIXELS, Pack, finish_pack
from er2net.eyes import POINT_COLUMNS, eye_centres, face_to_photo, transform
from er2net.files import atomic
from er2net.view import View, compose, footprint, scaling, shift, warp

#: Where lenses can be, in face coordinates. A faint veil there would pass for a change of exposure.
_LENSES = np.array([(-1.05, -0.4), (1.05, -0.4), (1.05, 0.55), (-1.05, 0.55)])
#: The colour statistics come from this many samples across and down.
_SAMPLES = (128, 128)


def correct_and_pack(
    intake: Intake, work: Path, view: View, settings: ColorSettings, cache: Cache, folder: Path
) -> Intake:
    """Write the pack to `folder`, one pair in memory at a time."""
    points = intake.pairs[POINT_COLUMNS].to_numpy(float).reshape(-1, 22, 2)
    jobs = []
    for row, eyes in zip(intake.pairs.itertuples(), map(eye_centres, points), strict=True):
        originals, exact = Originals.of(row, work), row.origin == RENDERED
        key = [originals.hashes, eyes.tolist(), row.motion, asdict(view), settings.glare_threshold, exact]
        compute = partial(_correct, originals, eyes, np.array(row.motion), view, settings.glare_threshold, exact)
        jobs.append(Job(key, compute))
    rows, faults = [], {}
    with atomic(folder / PIXELS) as temporary, temporary.open("wb") as file:
        for index, (values, pixels) in enumerate(cache.run(jobs)):
            rows.append(values)
            if values["error_after"] > settings.max_error and intake.pairs.origin[index] != RENDERED:
                detail = f"an MSE of {values['error_after']:.0f} is left outside the glare, after aligning the face"
                faults[index] = "jitter", detail
            else:
                file.write(pixels)
    intake = intake.with_pairs(intake.pairs.join(pd.DataFrame(rows))).reject("color_correct", faults)
    extras = {name: name.removeprefix(EXTRA) for name in intake.pairs.columns if name.startswith(EXTRA)}
    table = intake.pairs[[*COLUMNS, *extras]]
    finish_pack(folder, table.rename(columns={old: new for old, new in extras.items() if new not in COLUMNS}), view)
    return intake


def error_summary(pack: Pack) -> pd.DataFrame:
    """Per origin, the MSE outside the glare in 8-bit levels, before and after the colour transfer."""
    errors = pack.table.groupby("origin").agg(
        pairs=("file", "size"),
        mse_before=("error_before", "mean"),
        mse_after=("error_after", "mean"),
        mse_after_deviation=("error_after", lambda values: values.std(ddof=0)),
    )
    return errors.round(3).reset_index()


def worst_pairs(pack: Pack, count: int = 8) -> np.ndarray:
    """A sheet of the pairs with the most error left: input, target, and their difference times four."""
    pairs = map(pack.pair, pack.table.error_after.nlargest(count).index)
    return np.vstack([np.hstack([*pair, cv2.convertScaleAbs(cv2.absdiff(*pair), alpha=4)]) for pair in pairs])


def _correct(
    originals: Originals, eyes: np.ndarray, motion: np.ndarray, view: View, threshold: float, exact: bool
) -> Result:
    matrix = view.matrix(eyes, originals.size[::-1])
    # Twice the view's detail is kept, so that moving the target does not soften it.
    photos = originals.read(1 if exact else 0.5 / np.linalg.norm(matrix[:, :2], axis=0).max())
    reduce, enlarge = photos[0].matrix, cv2.invertAffineTransform(photos[0].matrix)
    matrix, motion = compose(matrix, enlarge), compose(reduce, compose(motion, enlarge))
    eyes = transform(eyes, reduce)
    glare, clean = _cut(photos[0].rgb, photos[1].rgb, motion, matrix, view.size)
    transfer = NO_TRANSFER if exact else _fit(photos[0].rgb, photos[1].rgb, motion, eyes, view, threshold)
    matched = apply_transfer(clean, transfer, glare)
    if not np.array_equal(motion, IDENTITY):
        matched = fill_unseen(matched, glare, compose(matrix, motion), photos[1].rgb.shape)
    mask = outside_glare(glare, matched, threshold)
    count = 3 * max(1, cv2.countNonZero(mask))
    before, after = (cv2.norm(glare, image, cv2.NORM_L2SQR, mask) / count for image in (clean, matched))
    values = {"transfer": transfer.tolist(), "error_before": round(before, 4), "error_after": round(after, 4)}
    return Result(values, glare.tobytes() + matched.tobytes())


def _cut(
    glare: np.ndarray, clean: np.ndarray, motion: np.ndarray, matrix: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Both views. The target is moved before it is shrunk, so that one filter treats the two alike."""
    if not np.array_equal(motion, IDENTITY):
        rows, columns = footprint(matrix, size, glare.shape, margin=8)
        glare, matrix = glare[rows, columns], compose(matrix, shift(columns.start, rows.start))
        clean = move(clean, compose(shift(-columns.start, -rows.start), motion), glare.shape)
    return warp(glare, matrix, size), warp(clean, matrix, size)


def _fit(
    glare: np.ndarray, clean: np.ndarray, motion: np.ndarray, eyes: np.ndarray, view: View, threshold: float
) -> np.ndarray:
    """The lenses fill a strip, so its statistics come from the face round it."""
    if view.kind == "strip":
        matrix = compose(scaling(*np.divide(_SAMPLES, FACE_SIZE)), face_matrix(eyes))
    else:
        matrix = scaling(*np.divide(_SAMPLES, glare.shape[1::-1]))
    # Beyond its edge a photo is white, and so counts as clipped.
    glare, clean = (
        cv2.warpAffine(photo, to_samples, _SAMPLES, borderValue=(255, 255, 255))
        for photo, to_samples in ((glare, matrix), (clean, compose(matrix, motion)))
    )
    allowed = np.full(glare.shape[:2], 255, np.uint8)
    cv2.fillConvexPoly(allowed, transform(_LENSES, compose(matrix, face_to_photo(eyes))).round().astype(np.int32), 0)
    return fit_transfer(glare, clean, threshold, allowed)
