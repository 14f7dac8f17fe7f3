"""Eye points for every pair, the exact alignment of the face, and the checks that need the face."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from er2net.captures.align import FACE_SIZE, FACE_TO_CROP, estimate_motion, face_matrix, half, move, to_photo
from er2net.captures.blink import EYE_BAND, eye_change, eyes_shut
from er2net.captures.cache import Cache, Job, Result
from er2net.captures.changes import NOISE, Changes
from er2net.captures.colour import apply_transfer, fit_transfer
from er2net.captures.detectors import Detector
from er2net.captures.intake import Intake
from er2net.captures.manifest import RENDERED
from er2net.captures.photos import Originals, Reduced
from er2net.captures.settings import LandmarkSettings
from er2net.eyes import POINT_COLUMNS, eye_centres, eye_distance, transform
from er2net.view import compose, warp

MIN_EYE_DISTANCE = 12
#: A face is searched for at this length, or up to twice it.
_SEARCH_SIDE = 512
#: A blink leaves less jitter than this on the rest of the face. It only chooses the reason for a reject.
_STILL_FACE = 0.02


def add_landmarks(intake: Intake, work: Path, settings: LandmarkSettings, locator: Path, cache: Cache) -> Intake:
    """Listed points win. The others are found on the target, where no glare hides the eyes."""
    pairs = intake.pairs.copy()
    points = pairs[POINT_COLUMNS].to_numpy(float, copy=True).reshape(-1, 22, 2)
    detector = None if pairs.points_known.all() else Detector(settings, locator)
    jobs = []
    for row, listed in zip(pairs.itertuples(), points, strict=True):
        originals, finder, exact = (
            Originals.of(row, work),
            None if row.points_known else detector,
            row.origin == RENDERED,
        )
        key = [originals.hashes, listed.tolist(), finder and finder.key, exact]
        jobs.append(Job(key, partial(_examine, originals, np.array(row.motion), listed, finder, exact)))
    faults, motions, changes = {}, pairs.motion.tolist(), np.zeros(len(pairs))
    for index, (values, _) in enumerate(cache.run(jobs)):
        if "fault" in values:
            faults[index] = tuple(values["fault"])
            continue
        points[index], motions[index], changes[index] = values["points"], values["motion"], values["eye_change"]
        if fault := _fault(values, intake, settings):
            faults[index] = fault
    pairs[POINT_COLUMNS] = points.reshape(-1, 44)
    return intake.with_pairs(pairs.assign(motion=motions, eye_change=changes)).reject("landmarks", faults)


def _fault(values: dict[str, float], intake: Intake, settings: LandmarkSettings) -> tuple[str, str] | None:
    if values["eye_change"] > settings.max_eye_change:
        if values["jitter"] > _STILL_FACE:
            return "jitter", "the eyes and the face round them differ in a way that glare cannot: the head turned"
        return "blink", f"{values['eye_change']:.0%} of the eyes differs in a way that glare cannot: a blink or glance"
    if values["darkening"] > intake.max_darkening:  # A small face can be lost in the whole picture's changes.
        return "swapped", f"the target is the brighter one in {values['darkening']:.0%} of the difference on the face"
    return None


def _examine(
    originals: Originals,
    motion: np.ndarray,
    points: np.ndarray,
    detector: Detector | None,
    exact: bool,
) -> Result:
    """`points` are in pixels of the input. With a `detector` they are NaN, or stand only for their centres."""
    eyes = None if np.isnan(points).any() else eye_centres(points)
    size, photos = np.array(originals.size), None
    if detector and (eyes is None or _plausible(eyes, size)):
        photos = originals.read(size.max() / _SEARCH_SIDE if eyes is None else _reduction(eyes))
        to_target = compose(photos[1].matrix, cv2.invertAffineTransform(motion))
        found = detector(photos[1].rgb, None if eyes is None else transform(eyes, to_target))
        if found is None:
            return Result({"fault": ["no_face", "no face was found in the target; list its eyes in captures.csv"]})
        points = transform(found, cv2.invertAffineTransform(to_target)).round(2)
    eyes = eye_centres(points)
    if not _plausible(eyes, size):
        where = " and ".join(f"({x:.1f}, {y:.1f})" for x, y in eyes)
        detail = f"the eyes at {where} are outside the picture or less than {MIN_EYE_DISTANCE} px apart"
        return Result({"fault": ["bad_points", detail]})
    measures = {"eye_change": 0.0, "jitter": 0.0, "darkening": 0.0}
    if not exact:
        if eyes_shut(points):
            return Result({"fault": ["blink", "the eye points show both eyes shut"]})
        if photos is None or photos[0].factor > max(1, _reduction(eyes)):
            photos = originals.read(_reduction(eyes))
        motion, measures = _compare_faces(photos[0], photos[1], motion, eyes)
    return Result({"points": points.tolist(), "motion": motion.tolist(), **measures})


def _compare_faces(
    glare: Reduced, clean: Reduced, motion: np.ndarray, eyes: np.ndarray
) -> tuple[np.ndarray, dict[str, float]]:
    """Align the face again at a finer scale, since a head moves against its background. Then measure what differs."""
    matrix, enlarge = face_matrix(eyes), cv2.invertAffineTransform(glare.matrix)
    face = warp(glare.rgb, compose(matrix, enlarge), FACE_SIZE)
    target = warp(clean.rgb, compose(matrix, compose(motion, enlarge)), FACE_SIZE)
    rest = estimate_motion(face, target)
    target = move(target, rest, face.shape)
    small_face, small_target = half(face), half(target)
    transfer = fit_transfer(small_face, small_target, 2 * NOISE)
    change = eye_change(face[EYE_BAND], apply_transfer(target[EYE_BAND], transfer, face[EYE_BAND]))
    changes = Changes.between(small_face, apply_transfer(small_target, transfer, small_face))
    measures = {"eye_change": round(change, 4), "jitter": changes.jitter, "darkening": changes.darkening}
    return compose(to_photo(rest, matrix), motion), measures


def _plausible(eyes: np.ndarray, size: np.ndarray) -> bool:
    return bool(eye_distance(eyes) >= MIN_EYE_DISTANCE and (eyes >= 0).all() and (eyes < size).all())


def _reduction(eyes: np.ndarray) -> float:
    """How much a photo can shrink and still hold about the detail of the face crop."""
    return eye_distance(eyes) / (0.85 * FACE_TO_CROP[0, 0])
