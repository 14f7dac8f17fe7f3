"""Where a head lies in a picture."""

import numpy as np

from er2net.eyes import eye_distance
from er2net.view import Window, footprint, shift

_EYE_LINE = 0.42


def head_window(eyes: np.ndarray, span: float, shape: tuple[int, ...]) -> Window:
    """An upright square of `span` eye distances around the eyes, as far as a picture of `shape` reaches."""
    side = round(span * eye_distance(eyes))
    return footprint(shift(*(side * np.array([0.5, _EYE_LINE]) - eyes.mean(0))), (side, side), shape)
