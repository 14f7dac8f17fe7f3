"""What `validate` measures on one pair of files. It judges nothing: the limits are applied to the manifest."""

import hashlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from er2net.captures.align import IDENTITY, estimate_motion, fill_unseen, half, move, shift_share, to_photo
from er2net.captures.colour import apply_transfer, fit_transfer, largest_channel
from er2net.captures.photos import Reduced, read_reduced, stored_size
from er2net.errors import Er2netError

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
#: Pairs are compared at this length, or up to twice it.
_THUMBNAIL = 200
#: Differences up to this many levels are noise and compression.
_NOISE = 5
#: Less darkening than this sum of squared levels is too faint to call a pair swapped.
_FAINT = 3000
#: Jitter leaves out the most changed cells of a grid. They are the eyes, and `landmarks` judges those.
_GRID, _EYE_CELLS = 16, 16


def measure_pair(paths: dict[str, Path], max_megapixels: float, exact: bool) -> dict[str, Any]:
    """Decode `paths["input"]` and `paths["target"]`, and return the keys of `UNMEASURED`.

    An `exact` pair is known to differ by glare alone, so only its files are checked.
    """
    values, small = dict(UNMEASURED), {}
    for role, path in paths.items():
        try:
            small[role] = _thumbnail(path, max_megapixels)
        except Er2netError as error:
            cause = str(error).replace(f"{path}: ", "").replace(f" {str(path)!r}", "")
            return {**UNMEASURED, "read_error": f"{role}: {cause}"}
        values[f"{role}_size"] = "{}x{}".format(*small[role].size)
        values[f"{role}_pixels"] = hashlib.sha256(small[role].rgb.tobytes()).hexdigest()[:16]
    if exact or values["input_size"] != values["target_size"]:
        return values | {"motion": IDENTITY.tolist()}
    glare, clean = small["input"].rgb, small["target"].rgb
    motion = estimate_motion(glare, clean)
    clean = move(clean, motion, glare.shape)
    clean = apply_transfer(clean, fit_transfer(half(glare), half(clean), 2 * _NOISE), glare)
    brighter, darker = _changes(glare, fill_unseen(clean, glare, motion, glare.shape))
    cells = [cv2.resize(change, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for change in (brighter, darker)]
    both = np.sort(np.minimum(*cells), axis=None)[:-_EYE_CELLS]
    light, dark = (cv2.norm(change, cv2.NORM_L2SQR) for change in (brighter, darker))
    return values | {
        "shift": round(shift_share(motion, glare.shape), 5),
        "jitter": round(2 * float(both.mean()), 4),
        "darkening": round(dark / (light + dark + _FAINT), 4),
        "motion": to_photo(motion, small["input"].matrix).tolist(),
    }


def _thumbnail(path: Path, max_megapixels: float) -> Reduced:
    if not path.is_file():
        raise Er2netError("a broken link, or not an ordinary file")
    width, height = stored_size(path)
    if width * height > max_megapixels * 1e6 or min(width, height) < MIN_SIDE:
        raise Er2netError(f"{width}x{height} is outside the limits of {MIN_SIDE} px a side and {max_megapixels:g} MP")
    return read_reduced(path, max(width, height) / _THUMBNAIL)


def _changes(glare: np.ndarray, clean: np.ndarray) -> list[np.ndarray]:
    """How much brighter and how much darker the input is than its matched target, in levels.

    Glare only brightens, a swapped pair only darkens, and movement does both. Broad changes of lighting are left out.
    """
    border = 1 + min(glare.shape[:2]) // 64
    glare, clean = glare[border:-border, border:-border], clean[border:-border, border:-border]
    glare, clean = cv2.GaussianBlur(glare, (5, 5), 1), cv2.GaussianBlur(clean, (5, 5), 1)
    broad = max(glare.shape[:2]) // 4 | 1
    changes = []
    for more, less in ((glare, clean), (clean, glare)):
        change = largest_channel(cv2.subtract(more, less))
        local = cv2.subtract(change, cv2.blur(change, (broad, broad))).astype(np.float32)
        changes.append(np.maximum(local - _NOISE, 0))
    return changes
