"""The folder of scenes that the `scenes` stage makes: each picture once, with its roles and its split."""

import hashlib
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from er2net.data.library_writer import LONGEST_SIDE, Picture, at_most, save_picture
from er2net.data.sources import download, read_scene, scene_kind
from er2net.data.splits import SPLITS, split_scenes
from er2net.data.tables import load_frame, save_frame
from er2net.errors import Er2netError
from er2net.window.scenes import Scene, Scenes
from er2net.window.settings import SynthesisSettings
from er2net.window.synthesis import Synthesis

ROLES = ("transmissions", "reflections")
_INDEX, _SMALLEST_SIDE = "scenes.json", 32
_EXTRAS, _EXTRA_SIDE = "extras", 384


def write_library(
    folder: Path, groups: Iterable[tuple[Iterable[Picture], Sequence[str]]], extras: Iterable[Picture] = ()
) -> pd.DataFrame:
    """Each group of pictures has its roles, and is split 8:1:1. A picture in two groups keeps its first split.

    `extras` serve in both roles, and for training only.
    """
    lines: dict[str, dict] = {}
    for pictures, roles in groups:
        new = {}
        for picture in pictures:
            if min(picture.rgb.shape[:2]) < _SMALLEST_SIDE:
                raise Er2netError(f"{picture.file}: a scene needs sides of at least {_SMALLEST_SIDE} pixels")
            if (key := hashlib.sha256(picture.rgb.tobytes()).hexdigest()[:16]) not in lines:
                kind = scene_kind(Path(picture.file))
                named = replace(picture, file=key + Path(picture.file).suffix.lower())
                file = save_picture(folder, at_most(named, LONGEST_SIDE[kind]))
                lines[key] = new[picture.file] = {"file": file, "name": picture.file} | dict.fromkeys(ROLES, False)
            lines[key] |= dict.fromkeys(roles, True)
        for name, split in split_scenes(new).items():
            new[name]["split"] = split
    table = pd.DataFrame(lines.values())
    for role in ROLES:
        if set(table.split[table[role]]) != set(SPLITS):
            raise Er2netError(f"There are {table[role].sum()} {role}. Train, val and test need at least one each.")
    save_frame(table, folder / _INDEX)
    for picture in extras:
        save_picture(folder / _EXTRAS, at_most(picture, _EXTRA_SIDE))
    return table


def read_synthesis(folder: Path, split: str, settings: SynthesisSettings) -> Synthesis:
    table = read_index(folder).query("split == @split")
    scenes = ([Scene(line.name, folder / line.file) for line in table[table[role]].itertuples()] for role in ROLES)
    extras = read_extras(folder) if split == "train" else []
    behind, opposite = (Scenes(each, extras, settings.extra_share) for each in scenes)
    return Synthesis(behind, opposite, settings)


def read_extras(folder: Path) -> list[Scene]:
    return [Scene(path.name, path) for path in sorted(folder.glob(f"{_EXTRAS}/*"))]


def read_index(folder: Path) -> pd.DataFrame:
    """Each scene's `file` in the folder, the `name` that it came under, its `split`, and a flag for each role."""
    return load_frame(folder / _INDEX)


def fetch_archived(listed: pd.DataFrame, downloads: Path) -> Iterator[Picture]:
    """The listed members of public tar archives."""
    download(listed, downloads, "scenes", remedy="TRANSMISSIONS=dir and REFLECTIONS=dir")
    for digest, rows in listed.groupby("source_sha256"):
        files = dict(zip(rows.member, rows.file, strict=True))
        with tarfile.open(downloads / str(digest), "r|*") as archive, tempfile.NamedTemporaryFile() as copy:
            for member in archive:
                if member.name in files and (content := archive.extractfile(member)):
                    Path(copy.name).write_bytes(content.read())
                    rgb = read_scene(scene_kind(Path(member.name)), Path(copy.name)).rgb
                    yield Picture(files.pop(member.name), rgb)
        if files:
            raise Er2netError(f"{rows.archive.iloc[0]} holds no file {min(files)}")
