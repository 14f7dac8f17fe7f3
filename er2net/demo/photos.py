"""Public-domain portraits that Matplotlib and scikit-image ship: Grace Hopper (US Navy) and Eileen Collins (NASA)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import cbook
from skimage import data

from er2net.data.library_writer import Picture, Portrait
from er2net.eyes import typical_points
from er2net.files import read_rgb


def shipped_portraits() -> Iterator[Portrait]:
    hopper = read_rgb(Path(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))))
    # The eye centres are model-labelled.
    for name, rgb, glasses, centres in (
        ("grace-hopper", hopper, True, [(222, 191), (306, 188)]),
        ("eileen-collins", data.astronaut(), False, [(203.5, 101), (246.5, 103.5)]),
    ):
        eyes = np.array(centres, float)
        yield Portrait(Picture(f"{name}.jpg", rgb), name, "public-domain", glasses, typical_points(eyes), eyes)
