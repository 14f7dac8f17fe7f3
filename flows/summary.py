"""What an attempt leaves in Prefect. It holds counts, and no name of a person or file."""

from pathlib import Path

import pandas as pd

from flows.gates import Decision
from flows.ledger import Batch
from flows.stages import Step

_INTAKE = ("validate", "landmarks", "color_correct")


def summary(profile: str, outcome: str, batch: Batch, steps: list[Step], decision: Decision | None) -> str:
    lines = [f"# Retraining of {profile}", "", f"{batch.new} new pairs: {outcome}", ""]
    if decision:
        lines += [*(f"- {reason}" for reason in decision.reasons), ""]
    if path := latest_rejects(profile):
        counts = pd.read_csv(path).reason.value_counts()
        rejects = ", ".join(f"{count} {reason}" for reason, count in counts.items()) or "none"
        lines += [f"Rejected, of all captures: {rejects}. `{path}` lists them.", ""]
    lines += ["| stage | MLflow |", "|---|---|"]
    lines += [f"| {step.stage} | {f'[run]({step.link})' if step.link else 'up to date'} |" for step in steps]
    return "\n".join(lines)


def latest_rejects(profile: str) -> Path | None:
    """Each intake stage lists its own rejects with those before it."""
    paths = [path for stage in _INTAKE if (path := Path("work", profile, stage, "rejects.csv")).is_file()]
    return max(paths, key=lambda path: path.stat().st_mtime_ns, default=None)
