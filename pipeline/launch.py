"""Run a training stage under torchrun, with the options in ER2NET_TORCHRUN. `join` lends a further host to each."""

import logging
import os
import shlex
import signal
import sys
import tempfile
import threading
import time
from argparse import Namespace

import psutil
from torch.distributed import DistError
from torch.distributed import run as torchrun
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from er2net.errors import Er2netError
from pipeline.command import run_command

#: Time for host 0 to close one stage's meeting point, before another host asks for the next.
_PAUSE_SECONDS = 5


def main() -> None:
    # Each rank reports its own error. torchrun would add a page of tracebacks.
    for part in ("multiprocessing", "agent.server"):
        logging.getLogger(f"torch.distributed.elastic.{part}.api").setLevel(logging.CRITICAL)
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # DDP warns of a setting that only some tasks need.
    joining, options = sys.argv[1:] == ["join"], _options(sys.argv[1:])
    if joining != (options.node_rank > 0):
        raise Er2netError("In ER2NET_TORCHRUN, --node-rank is 0 on the host that runs DVC, and 1 or more for `join`")
    _stay_stoppable()
    try:
        while joining:
            try:
                launch(options)
            except Er2netError as error:
                logging.getLogger("pipeline").warning("%s\nWaiting for the next stage", error)
            time.sleep(_PAUSE_SECONDS)
        launch(options)
    except SignalException:
        raise KeyboardInterrupt from None


def _stay_stoppable() -> None:
    """While torchrun waits for another host it runs no Python, and so no signal handler, for up to ten minutes."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def watch() -> None:
        os.read(reader, 1)
        time.sleep(3)
        while psutil.Process().children():  # torchrun is stopping its ranks.
            time.sleep(3)
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()


def _options(arguments: list[str]) -> Namespace:
    try:
        words = shlex.split(os.environ.get("ER2NET_TORCHRUN", ""))
    except ValueError as error:
        raise Er2netError(f"ER2NET_TORCHRUN: {error}") from error
    options = torchrun.parse_args([*words, "--module", "pipeline.rank", *arguments])
    if options.training_script != "pipeline.rank":
        raise Er2netError(f"ER2NET_TORCHRUN takes torchrun's options, as in '--nproc-per-node 2', not {words}")
    if not _one_host(options) and (options.rdzv_backend != "static" or options.standalone):
        raise Er2netError(
            "ER2NET_TORCHRUN: rank 0 must be on the host that runs DVC, so use --node-rank and --master-addr"
        )
    return options


def _one_host(options: Namespace) -> bool:
    return options.nnodes in ("1", "1:1")


def launch(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="er2net-") as folder:
        os.environ["ER2NET_LAUNCHER"] = str(os.getpid())
        options = Namespace(**vars(options) | {"log_dir": options.log_dir or folder})
        if _one_host(options):
            _keep_off_the_network(options, folder)
        try:
            torchrun.run(options)
        except ChildFailedError as error:
            rank, failure = error.get_first_failure()
            raise Er2netError(f"Training stopped, as rank {rank} ended with status {failure.exitcode}") from error
        except (DistError, ValueError) as error:
            raise Er2netError(f"torchrun: {str(error).splitlines()[0]}") from error


def _keep_off_the_network(options: Namespace, folder: str) -> None:
    """torchrun's meeting point would listen on every interface, without a password. On one host, files do as well."""
    vars(options).update(standalone=False, rdzv_backend="c10d", rdzv_conf="store_type=file", local_addr="127.0.0.1")
    options.rdzv_endpoint = f"{folder}/agent"
    os.environ.update(TORCH_DISABLE_SHARE_RDZV_TCP_STORE="1", ER2NET_MEETING=f"file://{folder}/ranks")
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(name, "lo0" if sys.platform == "darwin" else "lo")


if __name__ == "__main__":
    run_command(main)
