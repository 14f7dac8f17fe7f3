"""Cutting each pair's view, with the target aligned and colour-matched to the input, into a pack."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from er2net.captures.cache import Cache, Job, Result
from er2net.captures.colour import apply_transfer, fit_transfer
from er2net.captures.intake import Intake
from er2net.captures.listing import EXTRA
from er2net.captures.settings import ColorSettings
from er2net.data.pack import COLUMNS, PIXELS, Pack, finish_pack
from er2net.eyes import POINT_COLUMNS, eye_centres, face_to_photo, transform
from er2net.files import atomic, read_rgb
from er2net.view import View, compose, warp

#: Where lenses can be, in face coordinates. A faint veil there would pass for a change of exposure.
_LENSES = np.array([(-1.05, -0.4), (1.05, -0.4), (1.05, 0.55), (-1.05, 0.55)])


def correct_and_pack(
    intake: Intake, work: Path, view: View, settings: ColorSettings, cache: Cache, folder: Path
) -> Intake:
    """Write the pack to `folder`, one pair in memory at a time."""
    points = intake.pairs[POINT_COLUMNS].to_numpy(float).reshape(-1, 22, 2)
    jobs = []
    for row, eyes in zip(intake.pairs.itertuples(), map(eye_centres, points), strict=True):
        key = [row.input_sha256, row.target_sha256, eyes.tolist(), row.motion, asdict(view), settings.glare_threshold]
        paths = work / row.input, work / row.target
        jobs.append(Job(key, partial(_correct, *paths, eyes, np.array(row.motion), view, settings.glare_threshold)))
    rows, faults = [], {}
    with atomic(folder / PIXELS) as temporary, temporary.open("wb") as file:
        for index, (values, pixels) in enumerate(cache.run(jobs)):
            rows.append(values)
            if values["error_after"] > settings.max_error:
                detail = f"an MSE of {values['error_after']:.0f} is left outside the glare, after matching the colours"
                faults[index] = "mismatch", detail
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
    glare_path: Path, clean_path: Path, eyes: np.ndarray, motion: np.ndarray, view: View, threshold: float
) -> Result:
    photos = read_rgb(glare_path), read_rgb(clean_path)
    matrix = view.matrix(eyes, photos[0].shape)
    glare, clean = warp(photos[0], matrix, view.size), warp(photos[1], compose(matrix, motion), view.size)
    lenses = np.zeros(glare.shape[:2], np.uint8)
    cv2.fillConvexPoly(lenses, transform(_LENSES, compose(matrix, face_to_photo(eyes))).round().astype(np.int32), 1)
    transfer, outside = fit_transfer(glare, clean, threshold, allowed=lenses == 0)
    matched = apply_transfer(clean, transfer)
    mask = (outside if outside.any() else ~outside).view(np.uint8)
    before, after = (cv2.norm(glare, image, cv2.NORM_L2SQR, mask) / (3 * int(mask.sum())) for image in (clean, matched))
    values = {"transfer": transfer.tolist(), "error_before": round(before, 4), "error_after": round(after, 4)}
    return Result(values, glare.tobytes() + matched.tobytes())
