"""A photo that makes a model run all its networks: Grace Hopper's public-domain portrait, which Matplotlib ships."""

from importlib.metadata import distribution
from pathlib import Path

from er2net.photo import Photo
from er2net.remover import GlareRemover

_EYES = [222, 191, 306, 188]


def probe_photo() -> Path:
    # Importing Matplotlib would cost more than the check.
    return Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/sample_data/grace_hopper.jpg")))


def check_remover(remover: GlareRemover) -> None:
    remover.clean(Photo.open(probe_photo()), eyes=_EYES)
