"""Users' folders. Stages reach them through links, and DVC sees only a listing, so it never touches their files."""

import hashlib
import json
import os
import re
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from er2net.captures.layout import visible_files
from er2net.files import atomic, sha256
from pipeline.records import ERASED
from pipeline.settings import Kind

if TYPE_CHECKING:
    from pipeline.params import AnyProfile, Profile

KINDS: tuple[str, ...] = get_args(Kind)
#: The folders behind each listing. One stage depends on each.
LISTINGS = {
    "library": ("portraits", "environments", "backgrounds", "transmissions", "reflections"),
    "captures": ("captures",),
    "pairs": ("pairs",),
}
FROM_CHAMPION = "champion"


def start_weights(profile: str, params: Profile) -> Path | None:
    """The file that `train.start_from` stands for."""
    if params.train.start_from == FROM_CHAMPION:
        return _home(profile) / "start.safetensors"
    return Path(params.train.start_from) if params.train.start_from else None


def takes_captures(params: AnyProfile) -> bool:
    return "captures" in params.folders.taken


def linked(profile: str) -> dict[str, Path]:
    """The folders of the profile's last repro."""
    return {kind: path.readlink() for kind in KINDS if (path := _home(profile) / kind).is_symlink()}


def link(profile: str, folders: dict[str, Path]) -> None:
    """Make `folders` the profile's only ones."""
    for kind in KINDS:
        if kind in folders:
            _keep_from_git(folders[kind].resolve())
            with atomic(_home(profile) / kind) as temporary:
                temporary.symlink_to(folders[kind].resolve(), target_is_directory=True)
        else:
            (_home(profile) / kind).unlink(missing_ok=True)


def _keep_from_git(folder: Path) -> None:
    """A folder inside the checkout is added to this clone's own ignore list."""
    if not (folder.is_relative_to(root := Path.cwd()) and Path(".git").is_dir()):
        return
    pattern = "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", folder.relative_to(root).as_posix()) + "/"
    (excluded := Path(".git/info/exclude")).parent.mkdir(exist_ok=True)
    with excluded.open("a+") as file:
        file.seek(0)
        if pattern not in file.read().splitlines():
            file.write(f"\n{pattern}\n")


def listings(profile: str) -> dict[str, Path]:
    """The path of each listing that has a folder behind it."""
    kinds = set(linked(profile))
    return {name: _home(profile) / f"{name}.jsonl" for name, members in LISTINGS.items() if kinds & set(members)}


def write_listings(profile: str, only: Container[str] | None = None) -> None:
    """Record each file's size and times under a hash of its name. `only` limits the captures."""
    folders, paths = linked(profile), listings(profile)
    for name, members in LISTINGS.items():
        if name not in paths:
            (_home(profile) / f"{name}.jsonl").unlink(missing_ok=True)
            continue
        with atomic(paths[name]) as temporary, temporary.open("w") as listing:
            for kind in filter(folders.__contains__, members):
                for file in visible_files(folders[kind]):
                    if kind != "captures" or only is None or str(file) in only:
                        print(json.dumps([kind, name_key(str(file)), *signature(folders[kind] / file)]), file=listing)
            if name == "captures" and ERASED.is_file():
                print(json.dumps(["erased", sha256(ERASED)]), file=listing)


def listed_captures(profile: str) -> set[str] | None:
    """The `name_key` of each capture that the run was started on. Later arrivals wait for the next."""
    if not (path := _home(profile) / "captures.jsonl").is_file():
        return None
    return {json.loads(line)[1] for line in path.read_text().splitlines()}


def name_key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]


def signature(path: Path | str) -> tuple[int, ...]:
    """The size, and the times of modification and change. The last also moves when a tool restores the other."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # A broken link. The stage that reads it says so.
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _home(profile: str) -> Path:
    return Path("work", profile, "given")
