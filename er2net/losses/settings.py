"""The `train.losses` section: the weights of Eq. 14, and what its terms leave open."""

from dataclasses import dataclass
from typing import Literal

from er2net.section import Section


@dataclass(frozen=True)
class Threshold(Section):
    """Glare above `share` of the picture's largest difference, and above `floor`, where white is 1."""

    share: float
    floor: float

    def __post_init__(self) -> None:
        self.require("share", "floor", low=0, high=1)


@dataclass(frozen=True)
class LossSettings(Section):
    #: λ1 to λ6. A term with weight 0 is not computed.
    reconstruction: float
    perception: float
    focal: float
    weight: float
    flow: float
    eye: float
    #: The share of the run after which the symmetry loss counts.
    eye_start: float
    #: `squared` is Eq. 11. `robust` adds each picture's mean absolute and root mean square errors.
    #: `root` is the latter alone, which spreads a correction over the places where it may be needed.
    #: `decibels` is the negative PSNR, in which a faint reflection counts as much as a strong one.
    distance: Literal["squared", "robust", "root", "decibels"]
    #: How much each branch's own picture counts, beside the final result.
    branches: float
    difference: Literal["grey", "largest"]
    detection_threshold: Threshold
    strong_threshold: Threshold
    focal_alpha: float
    focal_gamma: float
    #: A Hugging Face model or a .safetensors file with VGG-16 or VGG-19, and λl for each of its first blocks.
    vgg: str
    vgg_blocks: list[float]

    def __post_init__(self) -> None:
        self.require("reconstruction", "perception", "focal", "weight", "flow", "eye", "branches", "focal_gamma", low=0)
        self.require("eye_start", "focal_alpha", low=0, high=1)
