"""Draws the README's picture: each photo's eyes, before and after cleaning with the shipped model."""

import argparse
from pathlib import Path

import numpy as np

from er2net.files import read_rgb, write_rgb
from er2net.locator import largest
from er2net.remover import GlareRemover
from er2net.view import View, warp

_VIEW = View("strip", 368, 160)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/before-after.jpg"))
    arguments = parser.parse_args()
    remover, columns = GlareRemover.load(), []
    for before in map(read_rgb, arguments.photos):
        matrix = _VIEW.matrix(largest(remover.locator.find(before)).eyes, before.shape)
        columns.append(
            np.vstack([warp(each, matrix, _VIEW.size) for each in (before, remover.clean(before).photo.rgb())])
        )
    write_rgb(arguments.output, np.hstack(columns), 90)


if __name__ == "__main__":
    main()
