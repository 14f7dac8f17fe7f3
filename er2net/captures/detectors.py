"""The two ways to find the 22 points of a photo's main face. Each imports its network only when it is loaded."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np

from er2net.captures.settings import LandmarkSettings
from er2net.errors import Er2netError
from er2net.eyes import POINT_IDS, eye_centres, face_to_photo, transform
from er2net.files import sha256
from er2net.view import compose, scaling, warp

#: From a photo, and the eye centres if they are known, to the points.
Finder = Callable[[np.ndarray, np.ndarray | None], np.ndarray | None]
#: face-alignment's face detector runs at the size it is given, and needs gigabytes for a large photo.
_FACE_ALIGNMENT_SIDE = 640
#: The box that its face detector would give, in face coordinates.
_FACE_BOX = np.array([(x, y) for x in (-1.1, 1.1) for y in (-1.1, 1.9)])


class Detector:
    """`key` identifies the weights. They are loaded at the first call, so a run with nothing new never loads them."""

    def __init__(self, settings: LandmarkSettings, locator: Path) -> None:
        self._load: Callable[[], Finder]
        if settings.detector == "locator":
            files = sorted(locator.glob("*.onnx"))
            if not files:
                raise Er2netError(f"Some pairs have no listed eye points, and {locator} holds no eye locator.")
            self._load = partial(_load_locator, locator)
        else:
            files = face_alignment_files(settings)
            self._load = partial(_load_face_alignment, *files)
        self.key = [sha256(path) for path in files]
        self._find: Finder | None = None
        self._lock = Lock()

    def __call__(self, photo: np.ndarray, eyes: np.ndarray | None) -> np.ndarray | None:
        """The 22 points of the largest face, or None. Known `eyes` choose the face, and stay its centres."""
        with self._lock:
            self._find = self._find or self._load()
        return self._find(photo, eyes)


def face_alignment_files(settings: LandmarkSettings) -> list[Path]:
    files = {name: Path(getattr(settings, name)).expanduser() for name in ("face_weights", "point_weights")}
    for name, path in files.items():
        if not path.is_file():
            raise Er2netError(
                f"landmarks.{name}: {path} is missing. Put face-alignment's weight file there, "
                "list the 22 points in captures.csv, or set landmarks.detector to locator."
            )
    return list(files.values())


def _load_locator(folder: Path) -> Finder:
    from er2net.locator import Locator, largest

    locator = Locator.load(folder, threads=1)

    def find(photo: np.ndarray, eyes: np.ndarray | None) -> np.ndarray | None:
        faces = locator.find(photo) if eyes is None else [locator.describe(photo, eyes)]
        return largest(faces).points if faces else None

    return find


def _load_face_alignment(face_weights: Path, point_weights: Path) -> Finder:
    import face_alignment
    import torch
    from face_alignment.models import FAN

    class FromFiles(face_alignment.FaceAlignment):
        """The library has no argument for the point network's file, and would download it."""

        def _load_native(self, network_name: str, network_size: int, device: str, dtype: torch.dtype) -> Any:
            network = FAN(network_size)
            network.load_state_dict(torch.load(point_weights, map_location="cpu", weights_only=True))
            return network.to(device, dtype).eval()

    try:
        model = FromFiles(
            face_alignment.LandmarksType.TWO_D,
            device="cuda" if torch.cuda.is_available() else "cpu",
            face_detector_kwargs={"path_to_detector": str(face_weights)},
            compile=False,
        )
    except (RuntimeError, EOFError, TypeError, pickle.UnpicklingError) as error:
        raise Er2netError(
            f"{face_weights} and {point_weights} are not face-alignment's S3FD and 2DFAN4 weights: {str(error)[:200]}"
        ) from error

    lock = Lock()  # One call already uses every core.

    def find(photo: np.ndarray, eyes: np.ndarray | None) -> np.ndarray | None:
        scale = min(1, _FACE_ALIGNMENT_SIDE / max(photo.shape))
        small = warp(photo, scaling(scale, scale), (round(photo.shape[1] * scale), round(photo.shape[0] * scale)))
        with lock:
            if eyes is None:
                boxes = model.face_detector.detect_from_image(small.copy())
            else:
                corners = transform(_FACE_BOX, face_to_photo(eyes)) * scale
                boxes = [np.concatenate([corners.min(0), corners.max(0)])]
            if len(boxes) == 0:
                return None
            largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
            (points,) = model.get_landmarks_from_image(small, detected_faces=[largest])
        points = transform(points[list(POINT_IDS)], scaling(1 / scale, 1 / scale))
        if eyes is None:
            return points
        to_face = cv2.invertAffineTransform(face_to_photo(eye_centres(points)))
        return transform(points, compose(face_to_photo(eyes), to_face))

    return find
