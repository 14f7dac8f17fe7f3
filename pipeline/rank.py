"""One of torchrun's processes. Rank 0 is the stage as DVC knows it, and the others only help it train."""

import importlib
import io
import os
import signal
import sys
import threading
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from er2net.training import ranks
from pipeline.__main__ import main as run_stage
from pipeline.command import run_command
from pipeline.params import load_profile
from pipeline.stage import Stage

_GRACE_SECONDS = 20


class _Silent:
    def metrics(self, values: dict[str, float], step: int = 0) -> None: ...

    def artifact(self, path: Path) -> None: ...


def main() -> None:
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    with ranks.joined(os.environ.get("ER2NET_MEETING", "env://")):
        name, profile = ranks.from_first(sys.argv[1:])
        if ranks.rank() == 0:
            print(f"Training on {ranks.count()} ranks", flush=True)
            run_stage()
        else:
            with redirect_stdout(io.StringIO()), suppress(SystemExit):
                importlib.import_module(f"pipeline.{name}").run(Stage(name, profile, load_profile(profile), _Silent()))


def _end_with_launcher() -> None:
    """torchrun gives each rank its own session, so after `kill -9` nothing else would stop it."""
    while os.getppid() == int(os.environ["ER2NET_LAUNCHER"]):
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    run_command(main)
