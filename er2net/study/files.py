"""What a row's stages leave for the tables and the page. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from PIL import Image

from er2net.data.tables import load_frame

FACTS, PAIRS, STRIPS = "facts.json", "pairs.json", "strips.zip"


def read_facts(work: Path, row: str) -> dict[str, Any]:
    """How a row was trained. Empty for one that was not."""
    path = work / f"fit_{row}" / FACTS
    return json.loads(path.read_bytes()) if path.is_file() else {}


def read_pairs(work: Path, row: str) -> pd.DataFrame:
    return load_frame(work / f"score_{row}" / PAIRS)


def read_strip(work: Path, row: str, pair: int) -> np.ndarray:
    """A row's result on the eye strip of that pair of the pack, as uint8 RGB."""
    with ZipFile(work / f"score_{row}" / STRIPS) as strips, strips.open(f"{pair}.jpg") as file:
        return np.asarray(Image.open(file))
