"""`er2net web`, once its arguments are parsed."""

import errno
import logging
import signal
import socket
import threading
import webbrowser
from contextlib import closing, suppress
from types import FrameType

import cv2
import uvicorn

from er2net.batch.job import load_remover
from er2net.batch.workers import MAX_WORKERS, usable_cores
from er2net.errors import Er2netError
from er2net.photo.formats import MAX_FILE_BYTES
from er2net.web.access import Access
from er2net.web.app import application
from er2net.web.folder import private_folder
from er2net.web.guard import Guard
from er2net.web.studio import Studio

HOST = "127.0.0.1"
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, it does not raise the signal again, which would skip the cleaning up."""
        self.should_exit = True
        logging.getLogger("uvicorn.error").disabled = True  # It would print each transfer that is cut short.


def serve(port: int, model: str | None, open_browser: bool) -> None:
    """Until a signal stops it."""
    cv2.setNumThreads(1)
    with _listen(port) as listener:
        remover, workers = load_remover(model), min(usable_cores(), MAX_WORKERS)
        with private_folder() as folder, closing(Studio(remover, folder, workers)) as studio:
            access = Access(application(studio))
            config = uvicorn.Config(
                Guard(access, MAX_FILE_BYTES),
                log_level="error",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=1,
            )
            server, root = _Server(config), f"http://{HOST}:{listener.getsockname()[1]}"
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                    signal.signal(number, server.handle_exit)
            print(f"The page is at {root}/{access.key}/", flush=True)
            print("Download your results before you stop it with Ctrl-C, which deletes its copies.", flush=True)
            if open_browser:  # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[f"{root}/{access.ticket}"], daemon=True).start()
            server.run([listener])
            _say("Deleting the copies of your photos...")
    _say("Stopped.")


def _say(text: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        print(text, flush=True)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise Er2netError(f"port {port} {cause}; choose another, or leave out --port to take any free one") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else each small answer waits 40 ms.
    return listener
