"""What cannot be made again from the captures: small JSON files that outlive `work/`."""

import json
import os
from pathlib import Path
from typing import Any

from er2net.errors import Er2netError
from er2net.files import atomic

FORMAT = 1
RECORDS = Path("records")
ERASED = RECORDS / "erased.json"


def read_record(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise Er2netError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    if (found := record.pop("format", None)) != FORMAT:
        raise Er2netError(f"{path}: record format {found} needs another release of er2net")
    return record


def write_record(path: Path, record: dict[str, Any]) -> None:
    with atomic(path) as temporary, temporary.open("w") as file:
        json.dump({"format": FORMAT, **record}, file)
        file.flush()
        os.fsync(file.fileno())
