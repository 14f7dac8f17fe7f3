"""The `network` section. The two sizes and the paper's ablations are all values of it."""

from dataclasses import dataclass
from typing import Literal

from er2net.errors import Er2netError
from er2net.section import Section


@dataclass(frozen=True)
class DecoderSettings(Section):
    """One entry for each encoder level but the deepest, finest first."""

    widths: list[int]
    blocks: list[int]


@dataclass(frozen=True)
class NetworkSettings(Section):
    #: 2 starts at half the view's size, and ends with a pixel shuffle.
    stem_stride: Literal[1, 2]
    #: The encoder's channels and residual blocks at each level, finest first.
    widths: list[int]
    blocks: list[int]
    #: How many of the deepest levels also see their mirror image, which on an eye strip is the other eye.
    mirrored_levels: int
    #: None leaves a branch out.
    detection: DecoderSettings | None
    elimination: DecoderSettings | None
    inpainting: DecoderSettings | None
    residual_block: bool
    memory_items: int
    #: `partial` is Eq. 6, `convex` blends by the same weight map, and `plain` is one convolution.
    fusion: Literal["partial", "convex", "plain"]
    #: Batch normalisation. Weight files that do not mention it have none.
    normalised: bool = False

    def __post_init__(self) -> None:
        self.require("memory_items", "mirrored_levels", low=0)
        if not 2 <= len(self.widths) <= 6 - self.stem_stride or len(self.blocks) != len(self.widths):
            raise Er2netError(f"widths and blocks need the same number of entries, from 2 to {6 - self.stem_stride}")
        if not (self.elimination or self.inpainting):
            raise Er2netError("the network needs an elimination or an inpainting branch")
        decoders = [each for each in (self.detection, self.elimination, self.inpainting) if each]
        if any(len(values) != len(self.widths) - 1 for each in decoders for values in (each.widths, each.blocks)):
            raise Er2netError(f"each branch needs {len(self.widths) - 1} widths and blocks, one fewer than the encoder")
        if min(*self.widths, *(width for each in decoders for width in each.widths)) < 4:
            raise Er2netError("every width must be at least 4")

    @classmethod
    def from_dict(cls, values: dict) -> NetworkSettings:
        values = dict(values)
        for name in ("detection", "elimination", "inpainting"):
            values[name] = values[name] and DecoderSettings(**values[name])
        return cls(**values)
