"""The graph in `dvc.yaml`, as it stands for one profile."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.given import listings
from pipeline.params import Profile, read_yaml

GRAPH, LOCK = Path("dvc.yaml"), Path("dvc.lock")


@dataclass(frozen=True)
class Node:
    name: str
    #: Dotted keys within the profile.
    params: list[str]
    deps: list[str]
    opt_in: bool = False


def variables(profile: str, params: Profile) -> dict[str, Any]:
    """The `vars` of `dvc.yaml` that differ from the demo's."""
    values = {f"{name}_listing": path.as_posix() for name, path in listings(profile).items()}
    if params.train.start_from:
        values["start_from"] = params.train.start_from
    if params.train_locator.training:
        values["locator_from"] = f"work/{profile}/portraits"
    return {"profiles": [profile], **values}


def read_stages(profile: str, params: Profile) -> dict[str, Node]:
    graph = read_yaml(GRAPH)
    values = graph["vars"][0] | variables(profile, params) | {"item": profile}

    def fill(text: str) -> str:
        return text.replace("${", "{").format_map(values)

    nodes = {
        name: Node(
            name, [key.partition(".")[2] for key in each["do"].get("params", [])], [*map(fill, each["do"]["deps"])]
        )
        for name, each in graph["stages"].items()
    }
    released = [f"work/{profile}/{name}" for name in ("train_locator", "train", "export")]
    return nodes | {"release": Node("release", [], released, opt_in=True)}


def data_hashes(node: Node, profile: str) -> dict[str, str]:
    """The MD5 of each dependency that is not code, as `dvc.lock` knows it."""
    entries = read_yaml(LOCK)["stages"] if LOCK.is_file() else {}
    made = {
        out["path"]: out["md5"]
        for name, entry in entries.items()
        if name.endswith(f"@{profile}")
        for out in entry["outs"]
    }
    hashes = {}
    for dep in node.deps:
        if dep in made:
            hashes[dep] = made[dep]
        elif (path := Path(dep)).is_file() and path.suffix != ".py" and path.parts[0] != "pipeline":
            hashes[dep] = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
    return hashes
