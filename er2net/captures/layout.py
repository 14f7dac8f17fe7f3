"""Finding the pairs in a folder: `[train|val|test/]{specular,gt}/<name>` or `{input,target}/<name>`."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from er2net.data.splits import SPLITS
from er2net.errors import Er2netError
from er2net.files import PICTURE_SUFFIXES

LAYOUTS = "[train|val|test/]{specular,gt}/<same name> or {input,target}/<same name>"
LISTING = "captures.csv"
MAX_FILES = 1_000_000
SPLIT_NAMES = {**{split: split for split in SPLITS}, "training": "train", "valid": "val", "validation": "val"}
_INPUTS, _TARGETS = ("specular", "input"), ("gt", "target")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


@dataclass(frozen=True)
class Found:
    """Paths are relative to the root, and `subfolder` is inside the input or target folder. Any may be empty."""

    input: str
    target: str
    split: str
    subfolder: str

    @property
    def file(self) -> str:
        return self.input or self.target


def find_pairs(root: Path, required: bool) -> list[Found]:
    """Every input with its target, and every picture that lacks a partner, sorted by path."""
    groups: dict[str, tuple[list[PurePosixPath], list[PurePosixPath]]] = defaultdict(lambda: ([], []))
    strays = []
    for count, path in enumerate(visible_files(root)):
        if count >= MAX_FILES:
            raise Er2netError(f"{root.resolve()} holds more than {MAX_FILES:,} files")
        role = _role_index(path)
        if role is not None and path.suffix.lower() in PICTURE_SUFFIXES:
            groups[pair_key(path)][path.parts[role].lower() in _TARGETS].append(path)
        elif path.name.lower() not in (LISTING, "thumbs.db", "desktop.ini"):
            strays.append(path)
    if required and not any(inputs for inputs, _ in groups.values()):
        raise Er2netError(f"{root.resolve()} holds no pairs. They go in {LAYOUTS}.")
    if strays:
        message = "Ignored %d files that are not pictures in an input or target folder, such as %s"
        logging.getLogger(__name__).warning(message, len(strays), strays[0])
    found = [pair for inputs, targets in groups.values() for pair in _match(inputs, targets)]
    return sorted(found, key=lambda pair: pair.file)


def fold(text: str) -> str:
    """Text without the differences of case, spacing and encoding that file systems and typists bring."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def pair_key(path: PurePosixPath) -> str:
    """What an input and its target have in common: the path without the role's folder and the picture suffix."""
    role = _role_index(path)
    parts = [part for index, part in enumerate(path.parts) if index != role]
    if path.suffix.lower() in PICTURE_SUFFIXES:
        parts[-1] = path.stem
    return fold("/".join(parts))


def _role_index(path: PurePosixPath) -> int | None:
    roles = [index for index, part in enumerate(path.parts[:-1]) if part.lower() in _INPUTS + _TARGETS]
    return roles[-1] if roles else None


def visible_files(root: Path) -> Iterator[PurePosixPath]:
    """Sorted paths relative to `root`."""
    return _walk(root, PurePosixPath(), frozenset())


def _walk(root: Path, folder: PurePosixPath, above: frozenset[Path]) -> Iterator[PurePosixPath]:
    """Visible files. Links are followed, except into a folder that contains them."""
    if (real := (root / folder).resolve()) in above:
        return
    try:
        entries = sorted(os.scandir(real), key=lambda entry: entry.name)
    except OSError as error:
        raise Er2netError(f"{real}: {error.strerror}") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if (shown := os.fsencode(entry.name).decode(errors="replace")) != entry.name:
            raise Er2netError(f"{real / shown}: the name is not valid UTF-8. Rename it.")
        if entry.is_dir():
            yield from _walk(root, folder / entry.name, above | {real})
        else:
            yield folder / entry.name


def _match(inputs: list[PurePosixPath], targets: list[PurePosixPath]) -> Iterator[Found]:
    """Pair files whose names differ at most in case and suffix. The very same name wins."""
    unused = set(targets)
    for path in inputs:
        candidates = [target for target in targets if target.name == path.name] or targets
        unused -= set(candidates[:1])
        yield Found(str(path), str(candidates[0]) if candidates else "", *_place(path))
    for path in unused:
        yield Found("", str(path), *_place(path))


def _place(path: PurePosixPath) -> tuple[str, str]:
    folders = path.parts[:-1]
    splits = [SPLIT_NAMES[part.lower()] for part in folders if part.lower() in SPLIT_NAMES]
    inside = [part for part in folders[(_role_index(path) or 0) + 1 :] if part.lower() not in SPLIT_NAMES]
    return splits[0] if splits else "", inside[0] if inside else ""
