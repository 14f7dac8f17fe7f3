"""Eye points for every pair, the exact alignment of the face, and the blink check."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from er2net.captures.align import FACE_SIZE, IDENTITY, estimate_motion, face_matrix, move, to_photo
from er2net.captures.blink import eye_change
from er2net.captures.cache import Cache, Job, Result
from er2net.captures.colour import apply_transfer, fit_transfer
from er2net.captures.detectors import Detector
from er2net.captures.intake import Intake
from er2net.captures.settings import LandmarkSettings
from er2net.eyes import POINT_COLUMNS, eye_centres, eye_distance, transform
from er2net.files import read_rgb
from er2net.view import compose, warp

MIN_EYE_DISTANCE = 12


def add_landmarks(intake: Intake, work: Path, settings: LandmarkSettings, locator: Path, cache: Cache) -> Intake:
    """Listed points win. The others are found on the target, where no glare hides the eyes."""
    pairs = intake.pairs.copy()
    points = pairs[POINT_COLUMNS].to_numpy(float, copy=True).reshape(-1, 22, 2)
    unlisted = np.isnan(points[:, 0, 0])
    detector = Detector(settings, locator) if unlisted.any() else None
    jobs = []
    for row, listed, missing in zip(pairs.itertuples(), points, unlisted, strict=True):
        source, source_key = (detector, detector.key) if detector and missing else (listed, listed.tolist())
        compute = partial(_examine, work / row.input, work / row.target, np.array(row.motion), source)
        jobs.append(Job([row.input_sha256, row.target_sha256, source_key], compute))
    results = [result.values for result in cache.run(jobs)]
    faults = {}
    for index, values in enumerate(results):
        if "fault" in values:
            faults[index] = tuple(values["fault"])
            continue
        points[index] = values["points"]
        if values["eye_change"] > settings.max_eye_change:
            share = f"{values['eye_change']:.0%}"
            faults[index] = "blink", f"{share} of an eye differs in a way that glare cannot: a blink or a glance"
    pairs[POINT_COLUMNS] = points.reshape(-1, 44)
    pairs["points_known"] |= unlisted
    for column in ("motion", "eye_change"):
        pairs[column] = [values.get(column) for values in results]
    return intake.with_pairs(pairs).reject("landmarks", faults)


def _examine(glare_path: Path, clean_path: Path, motion: np.ndarray, source: np.ndarray | Detector) -> Result:
    glare, clean = read_rgb(glare_path), read_rgb(clean_path)
    if isinstance(source, np.ndarray):
        points = source
    elif (found := source(clean)) is not None:
        points = transform(found, motion).round(2)
    else:
        return Result({"fault": ["no_face", "no face was found in the target; list its eyes in captures.csv"]})
    eyes = eye_centres(points)
    if eye_distance(eyes) < MIN_EYE_DISTANCE or (eyes < 0).any() or (eyes >= glare.shape[1::-1]).any():
        where = " and ".join(f"({x:.1f}, {y:.1f})" for x, y in eyes)
        detail = f"the eyes at {where} are outside the picture or less than {MIN_EYE_DISTANCE} px apart"
        return Result({"fault": ["bad_points", detail]})
    # The head may have moved against the background, so the face is aligned again, at a finer scale.
    matrix = face_matrix(eyes)
    glare, clean = warp(glare, matrix, FACE_SIZE), warp(clean, compose(matrix, motion), FACE_SIZE)
    rest = estimate_motion(glare, clean)
    clean = move(clean, rest)
    clean = apply_transfer(clean, fit_transfer(glare, clean, threshold=10)[0])
    motion = compose(to_photo(rest, matrix), motion)
    return Result(
        {"points": points.tolist(), "motion": motion.tolist(), "eye_change": round(eye_change(glare, clean), 4)}
    )
