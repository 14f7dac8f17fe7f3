"""What `validate` measures on one pair of files. It judges nothing: the limits are applied to the manifest."""

import hashlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from er2net.captures.align import estimate_motion, move, shift_share, thumbnail, to_photo
from er2net.captures.colour import apply_transfer, fit_transfer, largest_channel
from er2net.errors import Er2netError
from er2net.files import read_rgb

MIN_SIDE = 32
#: The values of a pair that could not be measured. They pass every limit, so it is rejected for its real fault.
UNMEASURED: dict[str, Any] = {
    "read_error": "",
    "input_size": "",
    "target_size": "",
    "input_pixels": "",
    "target_pixels": "",
    "shift": 0.0,
    "jitter": 0.0,
    "darkening": 0.0,
    "motion": [],
}
#: Differences up to this many levels are noise and compression.
_NOISE = 5
#: Less darkening than this mean over the picture, in levels, is too faint to call a pair swapped.
_FAINT = 0.002


def measure_pair(paths: dict[str, Path], max_megapixels: float) -> dict[str, Any]:
    """Decode `paths["input"]` and `paths["target"]`, and return the keys of `UNMEASURED`."""
    values, small = dict(UNMEASURED), {}
    for role, path in paths.items():
        try:
            photo = _read(path, max_megapixels)
        except Er2netError as error:
            cause = str(error).replace(f"{path}: ", "").replace(f" {str(path)!r}", "")
            return {**UNMEASURED, "read_error": f"{role}: {cause}"}
        small[role], matrix = thumbnail(photo)
        values[f"{role}_size"] = f"{photo.shape[1]}x{photo.shape[0]}"
        values[f"{role}_pixels"] = hashlib.sha256(small[role].tobytes()).hexdigest()[:16]
    if values["input_size"] != values["target_size"]:
        return values
    motion = estimate_motion(small["input"], small["target"])
    brighter, darker = _changes(small["input"], move(small["target"], motion))
    return values | {
        "shift": round(shift_share(motion, small["input"].shape), 5),
        "jitter": round(2 * min(brighter, darker), 4),
        "darkening": round(darker / (brighter + darker + _FAINT), 4),
        "motion": to_photo(motion, matrix).tolist(),
    }


def _read(path: Path, max_megapixels: float) -> np.ndarray:
    try:
        with Image.open(path) as header:
            width, height = header.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Er2netError(f"not a readable picture ({error})") from error
    if width * height > max_megapixels * 1e6 or min(width, height) < MIN_SIDE:
        raise Er2netError(f"{width}x{height} is outside the limits of {MIN_SIDE} px a side and {max_megapixels:g} MP")
    return read_rgb(path)


def _changes(glare: np.ndarray, clean: np.ndarray) -> tuple[float, float]:
    """How much brighter and how much darker the input is than its aligned target, as means in levels.

    Glare only brightens, a swapped pair only darkens, and movement does both. Broad changes of lighting are left out.
    """
    clean = apply_transfer(clean, fit_transfer(glare, clean, 2 * _NOISE)[0])
    difference = cv2.GaussianBlur(glare.astype(np.float32) - clean, (5, 5), 1)
    border, reach = max(2, min(glare.shape[:2]) // 32), max(glare.shape[:2]) // 4 | 1
    means = []
    for sign in (1, -1):
        change = largest_channel(sign * difference[border:-border, border:-border])
        lighting = np.maximum(cv2.blur(change, (reach, reach)), 0)
        means.append(float(np.maximum(change - lighting - _NOISE, 0).mean()))
    return means[0], means[1]
