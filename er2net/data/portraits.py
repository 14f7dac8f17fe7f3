"""Reads the folder that the `portraits` stage makes."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS
from er2net.files import read_rgb
from er2net.render.lights import Scenery
from er2net.render.pair import Subject

IRIS_COLUMNS = ["iris0_x", "iris0_y", "iris1_x", "iris1_y"]


def read_environment(path: Path) -> np.ndarray:
    """A Radiance panorama as linear float32 RGB."""
    data = np.frombuffer(path.read_bytes(), np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
    if image is None or image.dtype != np.float32:
        raise Er2netError(f"{path}: not a readable Radiance .hdr panorama")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


class Library:
    """Clean faces, environments and backgrounds, each in one split."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        text = {"file": str, "person": str, "source": str}
        #: file, person, source, split, glasses, the 22 points and the iris centres.
        self.faces = pd.read_csv(folder / "faces.csv", dtype=text, keep_default_na=False)
        #: file, kind (`environments` or `backgrounds`) and split.
        self.scenes = pd.read_csv(folder / "scenes.csv", dtype=str, keep_default_na=False)
        self._points = self.faces[POINT_COLUMNS].to_numpy(float).reshape(-1, 22, 2)
        self._irises = self.faces[IRIS_COLUMNS].to_numpy(float).reshape(-1, 2, 2)
        self._lenses = np.load(folder / "lenses.npy")

    def rows(self, split: str) -> list[int]:
        return self.faces.index[self.faces.split == split].tolist()

    def subject(self, row: int) -> Subject:
        rgb = read_rgb(self.folder / "faces" / self.faces.file[row])
        return Subject(
            rgb, self._points[row], self._irises[row], self._lenses[row] if self.faces.glasses[row] else None
        )

    def scenery(self, split: str) -> Scenery:
        def paths(kind: str) -> list[Path]:
            chosen = self.scenes[(self.scenes.kind == kind) & (self.scenes.split == split)]
            return [self.folder / kind / name for name in chosen.file]

        return Scenery(
            [read_environment(p) for p in paths("environments")], [read_rgb(p) for p in paths("backgrounds")]
        )
