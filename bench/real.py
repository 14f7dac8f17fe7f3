"""Cleans a folder of real photos as a user would, and measures how much each eye strip changed.

The folder holds `eyes.csv`, with `file` and the main face's `eye0_x`, `eye0_y`, `eye1_x` and `eye1_y`. Its subfolders
are reported apart. The listed centres only place the strip: the faces are found by the locator.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from er2net.captures.listing import CENTRE_COLUMNS
from er2net.data.tables import numbers, read_table
from er2net.files import read_rgb, write_rgb
from er2net.remover import GlareRemover
from er2net.scoring.metrics import psnr
from er2net.view import EYE_STRIP, warp

_PER_LINE = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--grey", action="store_true", help="remove the photos' colour first")
    parser.add_argument("--sheets", type=Path, help="write each subfolder's strips here, before above after")
    arguments = parser.parse_args()
    remover, listing = GlareRemover.load(arguments.model), arguments.folder / "eyes.csv"
    table = read_table(listing, ["file", *CENTRE_COLUMNS])
    lines = []
    for file, eyes in zip(table.file, numbers(table, CENTRE_COLUMNS, listing).to_numpy(), strict=True):
        before = read_rgb(arguments.folder / file)
        if arguments.grey:
            before = cv2.cvtColor(cv2.cvtColor(before, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        result = remover.clean(before)
        matrix = EYE_STRIP.matrix(eyes.reshape(2, 2), before.shape)
        strips = [warp(each, matrix, EYE_STRIP.size) for each in (before, result.photo.rgb())]
        lines.append(
            (Path(file).parent.name, not result.mask.any(), bool(result.review), psnr(*strips), np.vstack(strips))
        )
    groups = pd.DataFrame(lines, columns=["folder", "identical", "review", "psnr", "strips"]).groupby("folder")
    summary = groups.agg(
        photos=("psnr", "size"),
        identical=("identical", "sum"),
        flagged=("review", "sum"),
        lowest_strip_psnr=("psnr", "min"),
    )
    print(summary.to_markdown(tablefmt="github", floatfmt=".4g"))
    for name, group in groups if arguments.sheets else []:
        tiles = [*group.strips, *[np.zeros_like(group.strips.iloc[0])] * (-len(group) % _PER_LINE)]
        sheet = np.vstack([np.hstack(tiles[i : i + _PER_LINE]) for i in range(0, len(tiles), _PER_LINE)])
        write_rgb(arguments.sheets / f"{name}.png", sheet)


if __name__ == "__main__":
    main()
