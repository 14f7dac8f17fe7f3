"""What can be known to be wrong with a folder of captures before any picture is decoded."""

from pathlib import Path

from er2net.captures.detectors import face_alignment_files
from er2net.captures.layout import find_pairs
from er2net.captures.listing import read_listing
from er2net.captures.settings import LandmarkSettings


def check_captures(folder: Path, settings: LandmarkSettings) -> None:
    """Raise for a missing or empty folder, a bad `captures.csv`, or missing weights that its pairs would need."""
    found = find_pairs(folder, required=True)
    listing = read_listing(folder, [pair.file for pair in found])
    complete = [bool(pair.input and pair.target) for pair in found]
    if settings.detector == "face_alignment" and not listing.points_known[complete].all():
        face_alignment_files(settings)
