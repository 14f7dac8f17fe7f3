"""The `evaluate` section."""

from dataclasses import dataclass
from typing import Literal

from er2net.section import Section


@dataclass(frozen=True)
class EvaluateSettings(Section):
    split: Literal["val", "test"]
    #: The trunk of LPIPS: a Hugging Face model or a .safetensors file with VGG-16.
    vgg: str
    #: LPIPS costs far more than all else, so it is taken on this many pairs, evenly spread. None takes all.
    lpips_pairs: int | None

    def __post_init__(self) -> None:
        if self.lpips_pairs is not None:
            self.require("lpips_pairs", low=0)
