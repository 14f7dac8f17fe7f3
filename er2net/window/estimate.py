"""From a photo, with or without the reflected scene, to its two layers at the network's size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.errors import Er2netError
from er2net.render.canvas import GAMMA
from er2net.upsample import keeping_grey
from er2net.window.align import SCALES, Search, laid
from er2net.window.models import Model

#: Below the first root mean square change, where white is 1, a photo is left alone. From the second it gets all of it.
UNSURE_CHANGE = (0.005, 0.008)
#: By the chance, in the network's eyes, that a photo has a reflection: below the first it is left alone, and below the
#: second its change is limited. The second is just above what clean validation pictures reached.
POSSIBLE, SURE = 0.5, 0.645
#: The least chance, in the network's eyes, at which a scene counts as the reflected one. One wrong scene in a hundred
#: reaches it on validation pairs.
MATCHING = 0.98
#: How many of the search's best windows the network judges.
_CANDIDATES = 3


@dataclass(frozen=True)
class Estimate:
    """float32 RGB, where white is 1."""

    seen: np.ndarray
    change: np.ndarray
    reflection: np.ndarray
    #: The network saw more to remove, but was not sure that it is a reflection.
    limited: bool = False
    #: The chance, in the network's eyes, that there is a reflection, if it judges that.
    presence: float | None = None

    def reflection_at(self, shape: tuple[int, ...]) -> np.ndarray:
        """As uint8 RGB."""
        return cv2.resize(cv2.convertScaleAbs(self.reflection, alpha=255), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def from_photo(model: Model, photo: np.ndarray) -> Estimate:
    """`photo` is uint8 RGB of any size."""
    seen = _seen(model, photo)
    if model.judges:
        clean, logit = _both_ways(model, seen)
        change, chance = _change(seen, clean), _chance(logit)
    else:
        change, chance = _agreed(model, seen), None
    absent, sure = chance is not None and chance < POSSIBLE, chance is not None and chance >= SURE
    size = float(np.sqrt(np.square(change).mean())) + 1e-9
    wanted = 0 if absent else float(np.interp(size, UNSURE_CHANGE, (0, 1)))
    allowed = model.largest_change / size if model.largest_change and not sure else 1
    change *= np.float32(min(wanted, allowed))
    lost = np.maximum(seen**GAMMA - (seen + change).clip(0) ** GAMMA, 0)
    return Estimate(seen, change, lost ** (1 / GAMMA), allowed < wanted, chance)


def from_scenes(
    model: Model, photo: np.ndarray, scenes: Sequence[np.ndarray], aspect: float, scales: Sequence[float] = SCALES
) -> tuple[Estimate, float]:
    """With the likeliest part of the mirrored `scenes`, and the chance that the photo really reflects that part."""
    searches = [Search(photo, scene, aspect) for scene in scenes]
    found = [(match, index) for index, search in enumerate(searches) for match in search.windows(scales)]
    best = sorted(found, key=lambda each: -each[0].score)[:_CANDIDATES]
    tries = (with_scene(model, photo, scenes[index], searches[index].warped(match).corners) for match, index in best)
    return max(tries, key=lambda each: each[1])


def faces_the_glass(photo: np.ndarray, scene: np.ndarray, aspect: float) -> bool:
    """Whether a mirrored scene fits far better as it was shot. The network can be misled by its symmetric parts."""
    mirrored, as_shot = (Search(photo, each, aspect).windows()[0].score for each in (scene, cv2.flip(scene, 1)))
    return as_shot > 2 * mirrored


def with_scene(model: Model, photo: np.ndarray, scene: np.ndarray, corners: np.ndarray) -> tuple[Estimate, float]:
    seen = _seen(model, photo)
    planes = np.dstack([seen, laid(scene, corners, model.view.size) * np.float32(1 / 255)])
    clean, reflection, match = _both_ways(model, planes)
    return Estimate(seen, _change(seen, clean), reflection.clip(0, 1)), _chance(match)


def _both_ways(model: Model, planes: np.ndarray) -> list[np.ndarray]:
    """The network's errors on a picture and on its mirror image partly cancel."""
    outputs = zip(model(planes), model(planes[:, ::-1]), strict=True)
    return [(one + (other[:, ::-1] if other.ndim else other)) / 2 for one, other in outputs]


def _agreed(model: Model, seen: np.ndarray) -> np.ndarray:
    """For a model that does not judge whether there is a reflection, such as a rival.

    A reflection is found however the picture is turned, and a false one seldom is. So the least change counts.
    """
    changes = [_change(seen, np.rot90(model(np.rot90(seen, turns))[0], -turns)) for turns in range(4)]
    return keeping_grey(seen, np.max(changes, 0).clip(max=0) + np.min(changes, 0).clip(0))


def _chance(logit: np.ndarray) -> float:
    return float(0.5 + np.tanh(logit / 2) / 2)


def _seen(model: Model, photo: np.ndarray) -> np.ndarray:
    return cv2.resize(photo, model.view.size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _change(seen: np.ndarray, clean: np.ndarray) -> np.ndarray:
    if not np.isfinite(clean).all():
        raise Er2netError("the model gave values that are not finite")
    return keeping_grey(seen, clean.clip(0, 1) - seen)
