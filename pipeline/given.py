"""Users' folders. Stages reach them through links, and DVC sees only a listing, so it never touches their files."""

import json
from pathlib import Path
from typing import get_args

from er2net.captures.layout import visible_files
from er2net.files import atomic
from pipeline.settings import Kind

KINDS: tuple[str, ...] = get_args(Kind)
#: The folders behind each listing. One stage depends on each.
LISTINGS = {"library": ("portraits", "environments", "backgrounds"), "captures": ("captures",)}


def linked(profile: str) -> dict[str, Path]:
    """The folders of the profile's last repro."""
    return {kind: path.readlink() for kind in KINDS if (path := _home(profile) / kind).is_symlink()}


def link(profile: str, folders: dict[str, Path]) -> None:
    """Make `folders` the profile's only ones."""
    for kind in KINDS:
        if kind in folders:
            with atomic(_home(profile) / kind) as temporary:
                temporary.symlink_to(folders[kind].resolve(), target_is_directory=True)
        else:
            (_home(profile) / kind).unlink(missing_ok=True)


def listings(profile: str) -> dict[str, Path]:
    """The path of each listing that has a folder behind it."""
    kinds = set(linked(profile))
    return {name: _home(profile) / f"{name}.jsonl" for name, members in LISTINGS.items() if kinds & set(members)}


def write_listings(profile: str) -> None:
    """Record each file's name, size and times. The change time also moves when a tool restores the other."""
    folders, paths = linked(profile), listings(profile)
    for name, members in LISTINGS.items():
        if name not in paths:
            (_home(profile) / f"{name}.jsonl").unlink(missing_ok=True)
            continue
        with atomic(paths[name]) as temporary, temporary.open("w") as listing:
            for kind in filter(folders.__contains__, members):
                for file in visible_files(folders[kind]):
                    print(json.dumps([kind, str(file), *_signature(folders[kind] / file)]), file=listing)


def _signature(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:  # A broken link. The stage that reads it says so.
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _home(profile: str) -> Path:
    return Path("work", profile, "given")
