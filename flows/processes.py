"""Starting a process so that it and all its descendants can be found and stopped, even after their parent's death."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

GRACE_SECONDS = 15


@dataclass(frozen=True)
class Family:
    """Its members carry a mark in their environment, which children inherit."""

    role: str
    profile: str = ""

    @property
    def _mark(self) -> tuple[str, str]:
        return f"ER2NET_{self.role.upper()}_OF", f"{Path.cwd()}:{self.profile}"

    def start(self, *arguments: str, env: dict[str, str] | None = None, **options: Any) -> subprocess.Popen[str]:
        """Run Python, in a session of its own: Ctrl-C reaches only the starter, which stops things in order."""
        environment = os.environ | dict([self._mark]) | (env or {})
        options |= {"stdin": subprocess.DEVNULL, "start_new_session": True, "text": True, "errors": "replace"}
        return subprocess.Popen([sys.executable, *arguments], env=environment, **options)

    def stop(self) -> None:
        for send in (psutil.Process.terminate, psutil.Process.kill):
            for member in (members := self._members()):
                with suppress(psutil.NoSuchProcess):
                    send(member)
            for _ in range(4 * GRACE_SECONDS):
                if not psutil.wait_procs(members, timeout=0.25)[1] or not self._members():
                    break

    def _members(self) -> list[psutil.Process]:
        """Oldest first. A zombie has no environment, so it is not one."""
        name, value = self._mark
        found = [each for each in psutil.process_iter(["environ"]) if (each.info["environ"] or {}).get(name) == value]
        return sorted(found, key=psutil.Process.create_time)
