"""The pictures in a user's folder of portraits, environments or backgrounds."""

from pathlib import Path, PurePosixPath

from er2net.captures.layout import visible_files
from er2net.errors import Er2netError
from er2net.files import PICTURE_SUFFIXES


def find_pictures(kind: str, folder: Path) -> list[PurePosixPath]:
    suffixes = {".hdr"} if kind == "environments" else PICTURE_SUFFIXES
    if pictures := [path for path in visible_files(folder) if path.suffix.lower() in suffixes]:
        return pictures
    raise Er2netError(f"{folder.resolve()} holds no {kind}: no file ends in {', '.join(sorted(suffixes))}")
