"""Print the lengths at which each row of the comparison trains for the same time on this machine."""

import argparse
import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.study.runs import Run, study_data
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import fit
from pipeline.command import run_command
from pipeline.params import load_profile
from pipeline.study_fit import starter


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pipeline.study_lengths", description=__doc__)
    parser.add_argument("profile")
    parser.add_argument("seconds", type=float, help="of CPU time for each row")
    parser.add_argument("rows", nargs="*", help="all by default")
    parser.add_argument("--steps", type=int, default=50, help="that are timed")
    arguments = parser.parse_args()
    params, work = load_profile(arguments.profile), Path("work", arguments.profile)
    study = params.study
    lengths = {name: (study.rivals.get(name) or study.own[name]).length for name in (*study.rivals, *study.own)}
    if not set(arguments.rows) <= set(lengths) or not (arguments.steps > 0 and 0 < arguments.seconds < 1e9):
        parser.error(f"seconds and steps must be above 0, and the rows are {', '.join(lengths)}")
    data = study_data(Pack(work / "color_correct"), Library(work / "portraits"), params.render, study.training)
    rate = study.learning_rates[0]
    for row in arguments.rows or lengths:
        start = starter(params, row, data)
        share = arguments.steps / start(1, rate).task.schedule.steps(data.examples)
        seconds = [_seconds(start(share, rate)) for _ in range(2)][-1]  # The first run also loads the portraits.
        print(f"{row}: length {lengths[row] * share * arguments.seconds / seconds:.5g}", flush=True)


def _seconds(run: Run) -> float:
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        for name, (task, schedule) in run.phases.items():
            fit(task, schedule, Checkpoint(Path(folder, name), ""), lambda *_: None)
    return time.process_time() - began


if __name__ == "__main__":
    run_command(main)
