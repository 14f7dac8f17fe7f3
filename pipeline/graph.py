"""The graph in `dvc.yaml`, as it stands for one profile."""

import hashlib
from collections import ChainMap
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any, Literal

from dvc.lock import Lock

from pipeline.given import listings, start_weights, takes_captures
from pipeline.params import Profile, read_yaml

GRAPH, LOCK = Path("dvc.yaml"), Path("dvc.lock")
_REPOSITORY_LOCK = Path(".dvc/tmp/lock")


@dataclass(frozen=True)
class Node:
    name: str
    #: Dotted keys within the profile.
    params: list[str]
    deps: list[str]
    opt_in: bool = False
    #: In `pipeline`, if it is not named as the stage is.
    module: str | None = None


def variables(profile: str, params: Profile) -> dict[str, Any]:
    """The `vars` of `dvc.yaml` that differ from the demo's."""
    values = {f"{name}_listing": path.as_posix() for name, path in listings(profile).items()}
    if start := start_weights(profile, params):
        values["start_from"] = start.as_posix()
    if params.train_locator.training:
        values["locator_from"] = f"work/{profile}/portraits"
    if takes_captures(params):
        values["locator"] = f"work/{profile}/train_locator"
    return {"profiles": [profile], **values}


def read_stages(profile: str, params: Profile) -> dict[str, Node]:
    graph = read_yaml(GRAPH)
    values = graph["vars"][0] | variables(profile, params) | {"item": profile}

    nodes = {}
    for name, entry in graph["stages"].items():
        stage = entry.get("do", entry)
        keys = [key.partition(".")[2] for key in stage.get("params", []) if str(key).startswith("${item}.")]
        nodes[name] = Node(name, keys, [Template(dep).safe_substitute(values) for dep in stage.get("deps", [])])
    released = [f"work/{profile}/{name}" for name in ("train_locator", "train", "export")]
    return nodes | {"release": Node("release", [], released, opt_in=True)}


def locked_stages(profile: str) -> dict[str, dict[str, Any]]:
    """The entries of `dvc.lock`, by stage."""
    if not LOCK.is_file():
        return {}
    _REPOSITORY_LOCK.parent.mkdir(parents=True, exist_ok=True)
    with Lock(_REPOSITORY_LOCK, wait=True):  # Another profile's repro may be rewriting the file.
        entries = read_yaml(LOCK)["stages"]
    return {name.partition("@")[0]: entry for name, entry in entries.items() if name.endswith(f"@{profile}")}


def locked_hashes(profile: str, role: Literal["deps", "outs"]) -> dict[str, dict[str, str]]:
    """What `dvc.lock` records of each stage: the MD5 of its dependencies or outputs, by path."""
    stages = locked_stages(profile)
    return {name: {item["path"]: item["md5"] for item in entry.get(role, [])} for name, entry in stages.items()}


def data_hashes(node: Node, profile: str) -> dict[str, str]:
    """The MD5 of each dependency that is not code, as `dvc.lock` knows it."""
    made = ChainMap(*locked_hashes(profile, "outs").values())
    hashes = {}
    for dep in node.deps:
        if dep in made:
            hashes[dep] = made[dep]
        elif (path := Path(dep)).is_file() and path.suffix != ".py" and path.parts[0] != "pipeline":
            hashes[dep] = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
    return hashes
