"""Serve a profile's champion on loopback, and follow its promotions and rollbacks."""

import argparse
import os
import socket
import threading

import uvicorn

from er2net.errors import Er2netError
from flows.serve_app import make_app
from flows.serve_model import Follower
from pipeline.command import run_command
from pipeline.params import load_profile

#: The next poll is the retry. MLflow's own would notice an outage, and its end, minutes late.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m flows.serve", description=__doc__)
    parser.add_argument("--profile", default="captures")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    name = load_profile(arguments.profile).register.name
    os.environ.update(_IMPATIENT)
    try:
        listener = socket.create_server(("127.0.0.1", arguments.port))
    except (OSError, OverflowError) as error:
        raise Er2netError(f"Cannot listen on port {arguments.port}: {error}") from error
    # A listener that is handed over keeps Nagle's algorithm, which holds each small answer back by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    follower, stop = Follower(name), threading.Event()
    threading.Thread(target=follower.follow, args=(stop,), daemon=True).start()
    print(f"POST photos to http://127.0.0.1:{listener.getsockname()[1]}/clean", flush=True)
    config = uvicorn.Config(make_app(follower), log_level="warning", ws="none", timeout_graceful_shutdown=30)
    try:
        uvicorn.Server(config).run([listener])
    finally:
        stop.set()


if __name__ == "__main__":
    run_command(main)
