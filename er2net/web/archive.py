"""A zip that is sent while it is made, with only one of its files on disk and none in memory."""

import io
import shutil
import stat
import time
import zipfile
from collections.abc import Generator, Iterable, Iterator
from typing import BinaryIO, cast

CHUNK_BYTES = 1 << 20


def chunks(file: BinaryIO) -> Generator[bytes]:
    file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        yield chunk


def zipped(files: Iterable[tuple[str, BinaryIO]], scratch: BinaryIO) -> Generator[bytes]:
    """Closes each file. Photos are compressed already, so they are stored as they are."""
    tail = _Tail(scratch)
    with zipfile.ZipFile(cast(BinaryIO, tail), "w") as archive:
        for name, file in files:
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.file_size, entry.external_attr = file.seek(0, io.SEEK_END), (stat.S_IFREG | 0o644) << 16
            file.seek(0)
            with file, archive.open(entry, "w") as copy:
                shutil.copyfileobj(file, copy, CHUNK_BYTES)
            yield from tail.drain()
    yield from tail.drain()


class _Tail:
    """The unsent end of a file. If `zipfile` cannot seek, it puts sizes after the data, which some readers refuse."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._sent = file, 0
        self.write, self.flush = file.write, file.flush

    def tell(self) -> int:
        return self._sent + self._file.tell()

    def seek(self, position: int) -> int:
        return self._sent + self._file.seek(position - self._sent)

    def drain(self) -> Iterator[bytes]:
        self._sent = self.tell()
        try:
            yield from chunks(self._file)
        finally:
            self._file.seek(0)
            self._file.truncate()
