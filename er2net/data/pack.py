"""Aligned, colour-matched pairs, packed for training. Three files: the pixels, a table, and a header."""

import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from er2net.captures.align import fill_unseen, move
from er2net.captures.colour import apply_transfer
from er2net.captures.photos import Originals
from er2net.data.tables import load_frame, save_frame
from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS, eye_centres, transform
from er2net.view import View

FORMAT_VERSION = 1
HEADER, TABLE, PIXELS = "pack.json", "table.json", "pixels.u8"
COLUMNS = [
    *("file", "person", "person_known", "split", "origin", "light", "glasses", "points_known", "input", "target"),
    *POINT_COLUMNS,
    *("input_sha256", "target_sha256", "input_size", "motion", "transfer", "error_before", "error_after"),
]


class Pack:
    """`table` has one row per pair. Only `full_pair` needs the original photos."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        if not (self.folder / HEADER).is_file():
            raise Er2netError(f"{folder} holds no packed pairs. The color_correct stage makes them.")
        header = json.loads((self.folder / HEADER).read_text())
        if header["format"] != FORMAT_VERSION:
            raise Er2netError(f"{folder} has pack format {header['format']}, not {FORMAT_VERSION}. Pack it again.")
        self.view = View(**header["view"])
        self.table = load_frame(self.folder / TABLE)
        for role in ("input", "target"):  # Stored relative to the pack's parent, so that the project can move.
            self.table[role] = [str(self.folder.parent / path) for path in self.table[role]]
        self._points = self.table[POINT_COLUMNS].to_numpy(float).reshape(-1, 22, 2)
        self._sizes = self.table.input_size.tolist()
        self._shape = len(self.table), 2, self.view.height, self.view.width, 3
        if (self.folder / PIXELS).stat().st_size != np.prod(self._shape):
            raise Er2netError(f"{self.folder / PIXELS} does not hold {len(self)} pairs. Copy or pack it again.")

    def __len__(self) -> int:
        return len(self.table)

    def __getstate__(self) -> dict[str, Any]:
        """A worker process maps the file again instead of receiving a copy of it."""
        return {name: value for name, value in vars(self).items() if name != "_pixels"}

    @cached_property
    def _pixels(self) -> np.ndarray:
        return np.asarray(np.memmap(self.folder / PIXELS, np.uint8, "r", shape=self._shape))

    def pair(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The input and the target as read-only (H, W, 3) uint8 RGB, at the view's size."""
        return self._pixels[index, 0], self._pixels[index, 1]

    def points(self, index: int) -> np.ndarray:
        """The 22 points in pixels of the view."""
        points = self._points[index]
        width, height = map(int, self._sizes[index].split("x"))
        return transform(points, self.view.matrix(eye_centres(points), (height, width)))

    def full_pair(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The input and the aligned, colour-matched target at the photos' own size."""
        row = self.table.iloc[index]
        glare, clean = (photo.rgb for photo in Originals.of(row).read())
        motion = np.array(row.motion)
        target = apply_transfer(move(clean, motion, glare.shape), np.array(row.transfer), glare)
        return glare, fill_unseen(target, glare, motion, clean.shape)


def finish_pack(folder: Path, table: pd.DataFrame, view: View) -> None:
    """Describe the `PIXELS` file in `folder`: for each row of `table`, the input's bytes and then the target's."""
    save_frame(table, folder / TABLE)
    (folder / HEADER).write_text(json.dumps({"format": FORMAT_VERSION, "view": asdict(view)}) + "\n")
