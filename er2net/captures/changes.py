"""The difference within a matched pair. Glare only brightens, a swap only darkens, and movement does both."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from er2net.captures.colour import largest_channel

#: Differences up to this many levels are noise and compression.
NOISE = 5
#: Less darkening than this sum of squared levels is too faint to call a pair swapped.
_FAINT = 3000
#: Jitter leaves out the most changed cells of a grid. They are the eyes, which the blink check judges.
_GRID, _EYE_CELLS = 16, 16


class Changes(NamedTuple):
    """How much brighter and how much darker the input is at each pixel, in levels."""

    brighter: np.ndarray
    darker: np.ndarray

    @classmethod
    def between(cls, glare: np.ndarray, clean: np.ndarray) -> Self:
        """The border and broad changes of lighting are left out."""
        inner, broad = 1 + min(glare.shape[:2]) // 64, max(glare.shape[:2]) // 4 | 1
        glare, clean = (cv2.GaussianBlur(image[inner:-inner, inner:-inner], (5, 5), 1) for image in (glare, clean))
        changes = (largest_channel(cv2.subtract(more, less)) for more, less in ((glare, clean), (clean, glare)))
        local = (cv2.subtract(change, cv2.blur(change, (broad, broad))).astype(np.float32) for change in changes)
        return cls(*(np.maximum(change - NOISE, 0) for change in local))

    @property
    def jitter(self) -> float:
        """The mean difference that goes both ways."""
        cells = [cv2.resize(change, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for change in self]
        return round(2 * float(np.sort(np.minimum(cells[0], cells[1]), axis=None)[:-_EYE_CELLS].mean()), 4)

    @property
    def darkening(self) -> float:
        """The share of the squared difference in which the input is the darker one."""
        light, dark = (cv2.norm(change, cv2.NORM_L2SQR) for change in self)
        return round(dark / (light + dark + _FAINT), 4)
