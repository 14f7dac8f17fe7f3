"""What `validate` measures on one pair of files. It judges nothing: the limits are applied to the manifest."""

import hashlib
from pathlib import Path
from typing import Any

from er2net.captures.align import IDENTITY, estimate_motion, fill_unseen, half, move, shift_share, to_photo
from er2net.captures.changes import NOISE, Changes
from er2net.captures.colour import apply_transfer, fit_transfer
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
    clean = apply_transfer(clean, fit_transfer(half(glare), half(clean), 2 * NOISE), glare)
    changes = Changes.between(glare, fill_unseen(clean, glare, motion, glare.shape))
    return values | {
        "shift": round(shift_share(motion, glare.shape), 5),
        "jitter": changes.jitter,
        "darkening": changes.darkening,
        "motion": to_photo(motion, small["input"].matrix).tolist(),
    }


def _thumbnail(path: Path, max_megapixels: float) -> Reduced:
    if not path.is_file():
        raise Er2netError("a broken link, or not an ordinary file")
    width, height = stored_size(path)
    if width * height > max_megapixels * 1e6 or min(width, height) < MIN_SIDE:
        raise Er2netError(f"{width}x{height} is outside the limits of {MIN_SIDE} px a side and {max_megapixels:g} MP")
    return read_reduced(path, max(width, height) / _THUMBNAIL)
