"""From the names that a browser sends, which may hold anything, to names that are safe to save on any system."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from er2net.batch.names import distinct_names

#: File systems allow 255 bytes, and a number, a format's suffix and a layer's may be added.
_MAX_BYTES, _MAX_SUFFIX = 225, 10
#: What Windows forbids, control characters, and those that reverse the direction of text.
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> Path:
    """Relative, and never leading out of its folder."""
    parts = [safe for part in re.split(r"[/\\]", name) if (safe := _safe_part(part))]
    return Path(*parts or ["photo"])


def archive_names(names: Sequence[str], format: str | None) -> list[Path]:
    """Distinct even where letter case is ignored, and none is also a folder's."""
    safe = [safe_name(name) for name in names]
    folders = {_key(folder) for name in safe for folder in name.parents}
    return distinct_names(safe, format, _key, lambda _index, name, _numbered: _key(name) not in folders)


def _safe_part(part: str) -> str:
    part = _UNSAFE.sub("_", part)
    if len(part.encode()) > _MAX_BYTES:
        suffix = Path(part).suffix[:_MAX_SUFFIX]
        part = part.encode()[: _MAX_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    part = part.rstrip(". ")
    return f"_{part}" if _DEVICE.match(part) else part


def _key(name: Path) -> str:
    return unicodedata.normalize("NFC", name.as_posix()).casefold()
