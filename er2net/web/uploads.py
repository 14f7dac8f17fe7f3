"""Taking files in. The page first offers each one, so that a video or a RAW file is never copied."""

import shutil

from starlette.requests import ClientDisconnect, Request

from er2net.errors import Er2netError
from er2net.photo.formats import identify, is_meant_as_photo
from er2net.photo.reading import check_length
from er2net.web.album import Item
from er2net.web.names import safe_name
from er2net.web.studio import ORIGINAL, Studio, discard

MAX_NAME_LENGTH = 2000
#: Uploads stop at this much free space, so that the photos already taken can still be written.
SPARE_DISK_BYTES = 200_000_000


def consider(studio: Studio, name: str, size: int, head: bytes | None, in_folder: bool) -> str:
    """`wanted`, `ignored` or `refused`, which lists it with the cause. `head` is None if the file is unreadable."""
    studio.album.check_room()
    if in_folder and not is_meant_as_photo(head or b"", safe_name(name)):
        return "ignored"
    try:
        if head is None:
            raise Er2netError("the browser could not read this file")
        identify(head, safe_name(name))
        check_length(size)
        if shutil.disk_usage(studio.folder).free < size + SPARE_DISK_BYTES:
            raise Er2netError("the disk for temporary files is full; remove some photos, or set TMPDIR to a larger one")
    except Er2netError as error:
        studio.refuse(name, str(error))
        return "refused"
    return "wanted"


async def receive(studio: Studio, name: str, request: Request) -> Item:
    upload = studio.new_upload()
    try:
        upload.mkdir()
        with (upload / ORIGINAL).open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return studio.add(name, upload)
    except (ClientDisconnect, OSError, Er2netError) as error:
        discard(upload)
        return studio.refuse(name, getattr(error, "strerror", None) or "it did not arrive whole; add it again")
