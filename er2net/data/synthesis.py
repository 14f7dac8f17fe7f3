"""Rendered pairs on disk, in the layout of captured ones."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from er2net.data.heads import head_window
from er2net.data.portraits import Library
from er2net.data.settings import SynthesisSettings
from er2net.data.splits import name_hash
from er2net.eyes import POINT_COLUMNS, eye_centres
from er2net.files import write_rgb
from er2net.render.lights import Scenery
from er2net.render.pair import RenderSettings, Subject, render_pair

COLUMNS = ["file", "person", "light", "glasses", *POINT_COLUMNS, "colour", "strength", "area", "source"]
_THREADS = 2


def synthesize(library: Library, settings: SynthesisSettings, render: RenderSettings, folder: Path) -> pd.DataFrame:
    """Write the pairs and their `captures.csv`, which is returned. A face's pairs do not depend on the other faces."""

    def render_face(split: str, count: int, scenery: Scenery, row: int) -> list[list[object]]:
        face, subject = library.faces.loc[row], _around_eyes(library.subject(row), settings.span)
        rows = []
        for number in range(count):
            rng = np.random.default_rng([settings.seed, name_hash(face.file), number])
            pair = render_pair(rng, subject, scenery, render.for_split(split))
            name = f"{Path(face.file).stem}-{number}.jpg"
            write_rgb(folder / split / "specular" / name, pair.input, settings.jpeg_quality)
            write_rgb(folder / split / "gt" / name, pair.target, settings.jpeg_quality)
            what = [f"{split}/specular/{name}", face.person, pair.light, int(pair.glasses)]
            rows.append([*what, *subject.points.flat, pair.colour, pair.strength, pair.area, face.source])
        return rows

    pairs = []
    with ThreadPoolExecutor(_THREADS) as pool:
        for split, count in asdict(settings.pairs_per_face).items():
            if count and (faces := library.rows(split)):
                done = pool.map(partial(render_face, split, count, library.scenery(split)), faces)
                for rows in tqdm(done, f"rendering {split}", len(faces), leave=False, unit="face", disable=None):
                    pairs += rows
    table = pd.DataFrame(pairs, columns=COLUMNS).round(4)
    table.to_csv(folder / "captures.csv", index=False)
    return table


def _around_eyes(subject: Subject, span: float) -> Subject:
    rows, columns = head_window(eye_centres(subject.points), span, subject.rgb.shape)
    corner = columns.start, rows.start
    return Subject(subject.rgb[rows, columns].copy(), subject.points - corner, subject.irises - corner, subject.lenses)
