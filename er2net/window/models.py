"""The two exported networks, and what any network must offer to stand in for one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from er2net.model_header import read_header
from er2net.runtime import open_session
from er2net.view import View

SHIPPED_WINDOW = Path(__file__).parent / "weights"
SINGLE, GUIDED = "single", "guided"
PRESENCE = "presence"


@dataclass(frozen=True)
class Model:
    view: View
    #: From (1, C, H, W) planes to the outputs. The first is the picture without its reflection.
    run: Callable[[np.ndarray], Sequence[np.ndarray]]
    #: The most that it may change a photo of whose reflection it is not sure, as a root mean square where white is 1.
    largest_change: float | None = None
    #: Whether its second output is the logit that the photo has a reflection.
    judges: bool = False

    @classmethod
    def load(cls, folder: Path, name: str, threads: int | None = None) -> Model:
        session = open_session(path := folder / f"{name}.onnx", threads)
        header = read_header(session, path, kind_of(name))
        view, judges = View(**header["view"]), any(each.name == PRESENCE for each in session.get_outputs())
        return cls(view, lambda planes: session.run(None, {"image": planes}), header["largest_change"], judges)

    def __call__(self, picture: np.ndarray) -> list[np.ndarray]:
        """Takes (H, W, C) in 0..1, and gives pictures in that order too."""
        outputs = self.run(np.ascontiguousarray(picture.transpose(2, 0, 1)[None]))
        return [np.ascontiguousarray(each[0].transpose(1, 2, 0)) if each.ndim == 4 else each[0] for each in outputs]


def kind_of(name: str) -> str:
    return f"{name} window"
