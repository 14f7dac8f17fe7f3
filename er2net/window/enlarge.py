"""Carries a change from the network's small view to a photo's own pixels, band by band."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from er2net.photo import Patch, Photo
from er2net.render.canvas import blur, scaled
from er2net.upsample import detail_gain
from er2net.view import Window, compose, scaling, shift
from er2net.window.estimate import Estimate
from er2net.window.sphere import Glass, covered_windows, places_in_view

_BAND_PIXELS = 500_000
#: The change is enlarged this many times with cubic filters, after which linear ones leave no facets.
_SMOOTH = 3
#: The photo's own detail is never scaled by less or more than this.
_CONTRAST = (0.7, 1.6)
#: The change fades out over this share of the way from the glass's edge to its middle.
_FEATHER = 0.08


@dataclass(frozen=True)
class Retouch:
    """The change as a gain and an offset at each place. Taking a veil away then also restores fine contrast."""

    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, estimate: Estimate) -> Retouch:
        gain = blur(detail_gain(estimate.seen, estimate.change).clip(_CONTRAST[0] - 1, _CONTRAST[1] - 1), 1)
        gain, seen, change = (
            cv2.resize(each, None, fx=_SMOOTH, fy=_SMOOTH, interpolation=cv2.INTER_CUBIC)
            for each in (gain, estimate.seen, estimate.change)
        )
        return cls(gain, change - gain * seen)

    def on_photo(self, photo: Photo, strength: float) -> Iterator[Patch]:
        (height, width), band = photo.shape, _band(photo)
        enlarging = scaling(width / self.gain.shape[1], height / self.gain.shape[0])
        for top in range(0, height, band):
            rows, matrix = slice(top, min(top + band, height)), compose(shift(0, -top), enlarging)
            size, window = (width, rows.stop - top), (rows, slice(0, width))
            sample = partial(cv2.warpAffine, M=matrix, dsize=size, borderMode=cv2.BORDER_REPLICATE)
            yield photo.patch(window, self._delta(photo, window, sample), strength)

    def on_panorama(self, photo: Photo, glass: Glass, strength: float) -> Iterator[Patch]:
        height, width = self.gain.shape[:2]
        for window in covered_windows(glass, photo.shape, _band(photo)):
            right, down = (each.clip(-1, 1) for each in places_in_view(glass, photo.shape, window))
            x, y = (right + 1) * (width / 2) - 0.5, (down + 1) * (height / 2) - 0.5
            sample = partial(cv2.remap, map1=x, map2=y, interpolation=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            inside = np.minimum((1 - np.maximum(np.abs(right), np.abs(down))) / _FEATHER, 1)
            delta = scaled(self._delta(photo, window, sample), inside * inside * (3 - 2 * inside))
            yield photo.patch(window, delta, strength)

    def _delta(self, photo: Photo, window: Window, sample: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return cv2.accumulateProduct(sample(self.gain), photo.read(window), sample(self.offset))


def _band(photo: Photo) -> int:
    return max(1, _BAND_PIXELS // photo.shape[1])
