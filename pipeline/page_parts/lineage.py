"""Where the page's figures come from. It names no machine and no folder outside the project."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Run

from er2net.files import sha256
from pipeline.page_parts.work import Work, hashes

#: These may run after the page, so their entries would be of the run before.
_LATER = ("page", "register")


def lineage(work: Work) -> dict[str, Any]:
    own, stages, params, read = mlflow.active_run(), [], dict[str, Any](), dict[str, str]()
    made = {path for entry in work.locked.values() for path in hashes(entry, "outs")}
    for name, entry in work.locked.items():
        outs = hashes(entry, "outs")
        if name in _LATER or not all(Path(path).exists() for path in outs):
            continue
        run = _latest_run(own, work, name) if own else None
        stages.append(
            {"name": name, "md5": next(iter(outs.values())), "outdated": name in work.outdated, **_about(run)}
        )
        if name not in work.outdated:
            params |= run.data.params if run else {}  # The lock names only some of a study's.
            params |= _flat(entry.get("params", {}).get("params.yaml", {}), work.profile)
            read |= {path: md5 for path, md5 in hashes(entry, "deps").items() if path not in made and _is_data(path)}
    weights = [work.file("train", "er2net.safetensors"), work.file("export", "er2net.onnx")]
    sections: dict[str, dict[str, str]] = {}
    for key, value in sorted(params.items()):
        sections.setdefault(key.partition(".")[0], {})[key] = private(str(value))
    return {
        "page": _about(own),
        "stages": stages,
        "params": sections,
        "files": [(private(path), "MD5", md5) for path, md5 in sorted(read.items())]
        + [(path.as_posix(), "SHA-256", sha256(path)) for path in weights if path],
    }


def private(value: str) -> str:
    """A path that leads out of the project keeps only its last name."""
    return f"…/{Path(value).name}" if re.match(r"/|~|\.\./", value) else value


def _is_data(path: str) -> bool:
    return not re.match(r"er2net/(?!weights\b)|pipeline/|work/[^/]+/given/study/", path)


def _flat(params: dict[str, Any], profile: str) -> dict[str, Any]:
    flat = pd.json_normalize(params).to_dict("records")
    return {key.removeprefix(f"{profile}."): value for line in flat for key, value in line.items()}


def _latest_run(own: Run, work: Work, stage: str) -> Run | None:
    """DVC may have restored older weights, so their hash has to match."""
    same = [f"tags.stage = '{stage}'", "status = 'FINISHED'"]
    same += [f"tags.`sha256.{path.stem}` = '{sha256(path)}'" for path in (work.folder / stage).glob("*.safetensors")]
    return next(
        iter(mlflow.MlflowClient().search_runs([own.info.experiment_id], " and ".join(same), max_results=1)), None
    )


def _about(run: Run | None) -> dict[str, Any]:
    if run is None:
        return {"run": "", "commit": "", "dirty": False, "time": ""}
    return {
        "run": run.info.run_id,
        "commit": run.data.tags.get("mlflow.source.git.commit", "")[:10],
        "dirty": run.data.tags.get("git.dirty") == "true",
        "time": datetime.fromtimestamp(run.info.start_time / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC"),
    }
