"""The project's own Prefect server, on loopback."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from filelock import FileLock, Timeout

from er2net.errors import Er2netError
from flows import HOME
from flows.processes import Family

DEFAULT_PORT, START_SECONDS, MAX_REQUEST_BYTES = 4200, 180, 16 * 2**20
_API, _PORT, _FAMILY = "PREFECT_API_URL", HOME / "port.txt", Family("server")


def app() -> Any:
    """Whoever can reach Prefect's API can run commands, and by default any web page can. The guard refuses them."""
    from prefect.server.api.server import create_app

    from er2net.web.guard import Guard

    return Guard(create_app(), MAX_REQUEST_BYTES)


@contextmanager
def prefect_server(port: int) -> Iterator[Callable[[], None]]:
    """Point Prefect at `PREFECT_API_URL`, at the project's running server, or at a new one on `port` (0 for any).

    Enter this before importing Prefect. It yields a function that restarts the server if it has died.
    """
    if address := os.environ.get(_API):
        _wait(address, None, seconds=5)
        yield lambda: None
        return
    lock, process = FileLock(HOME / "server.lock"), None

    def revive() -> None:
        """A server that another command started is taken over when that command ends."""
        nonlocal process, port
        if not lock.is_locked:
            try:
                lock.acquire(timeout=0)
            except Timeout:
                if _API not in os.environ:
                    time.sleep(1)  # Its owner may only now be writing the port.
                    _wait(_point_at(port := int(_PORT.read_text())), None, START_SECONDS)
                return
            _FAMILY.stop()  # One whose owner was killed.
        if not process or process.poll() is not None:
            _PORT.write_text(str(port := _claim(port)))
            process = _start(port)

    try:
        revive()
        yield revive
    finally:
        if lock.is_locked:
            _FAMILY.stop()
            lock.release()


def _claim(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise Er2netError(f"Prefect cannot listen on port {port} ({error}). Choose another with PORT=n.") from error


def _point_at(port: int) -> str:
    os.environ[_API] = f"http://127.0.0.1:{port}/api"
    return os.environ[_API]


def _start(port: int) -> subprocess.Popen[str]:
    options = ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning", "--timeout-graceful-shutdown", "3"]
    address = _point_at(port)
    process = _FAMILY.start("-m", "uvicorn", "--factory", "flows.server:app", *options)
    _wait(address, process, START_SECONDS)
    return process


def _wait(address: str, process: subprocess.Popen[str] | None, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not (process and process.poll() is not None):
        try:
            httpx.get(f"{address}/health", trust_env=process is None)
            return
        except httpx.TransportError:
            time.sleep(0.3)
    raise Er2netError(f"No Prefect server answers at {address}")
