"""The page's HTTP interface. Its addresses are relative to the key of `er2net.web.access`."""

import asyncio
import json
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from er2net.batch.names import extra_name, with_format
from er2net.errors import Er2netError
from er2net.web import uploads
from er2net.web.album import Missing
from er2net.web.archive import chunks
from er2net.web.guard import Guard
from er2net.web.names import safe_name
from er2net.web.studio import Studio

STATIC = Path(__file__).parent / "static"
#: Not from `mimetypes`, which on Windows reads a registry that often has scripts wrong.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PREVIEW_TYPES = {".jpg": "image/jpeg", ".png": "image/png"}
MAX_JSON_BYTES, MAX_MARKS = 100_000, 200


def application(studio: Studio) -> Starlette:
    small = [Middleware(Guard, max_body=MAX_JSON_BYTES)]
    routes = [
        Route("/", _page),
        Route("/static/{file}", _page),
        Route("/offers", _offer, methods=["POST"], middleware=small),
        Route("/photos", _changes),
        Route("/photos", _upload, methods=["POST"]),
        Route("/photos", _remove, methods=["DELETE"], middleware=small),
        Route("/photos.zip", _archive),
        Route("/photos/{id:int}/choices", _choose, methods=["PUT"], middleware=small),
        Route("/photos/{id:int}/eyes", _mark, methods=["PUT"], middleware=small),
        Route("/photos/{id:int}/result", _result),
        Route("/photos/{id:int}/{study}/{file}", _preview),
    ]
    app = Starlette(routes=routes, exception_handlers={Er2netError: _refusal})
    app.state.studio = studio
    return app


async def _page(request: Request) -> Response:
    return _file(STATIC, request.path_params.get("file", "index.html"), _PAGE_TYPES)


async def _preview(request: Request) -> Response:
    study = _studio(request).album[request.path_params["id"]].ready_study()
    return _file(study, request.path_params["file"], _PREVIEW_TYPES)


async def _changes(request: Request) -> Response:
    with _parsing():
        version = int(request.query_params.get("since", -1))
    return JSONResponse(_studio(request).album.since(version))


async def _offer(request: Request) -> Response:
    with _parsing():
        offer = await request.json()
        head = None if offer["head"] is None else bytes(list(offer["head"]))
        size, in_folder = int(offer["size"]), bool(offer["in_folder"])
    return JSONResponse({"answer": uploads.consider(_studio(request), _name(request), size, head, in_folder)})


async def _upload(request: Request) -> Response:
    return JSONResponse((await uploads.receive(_studio(request), _name(request), request)).as_json())


async def _remove(request: Request) -> Response:
    with _parsing():
        ids = [int(id) for id in (await request.json())["ids"]]
    await run_in_threadpool(_studio(request).remove, ids)
    return JSONResponse({})


async def _choose(request: Request) -> Response:
    with _parsing():
        choices = await request.json()
        strength, faces = float(choices["strength"]), choices["chosen"]
        faces = None if faces is None else sorted({int(number) for number in faces})
    return JSONResponse(_studio(request).choose(request.path_params["id"], strength, faces).as_json())


async def _mark(request: Request) -> Response:
    with _parsing():
        eyes = [[int(x1), int(y1), int(x2), int(y2)] for x1, y1, x2, y2 in (await request.json())["eyes"]]
    if len(eyes) > MAX_MARKS:
        raise Er2netError(f"at most {MAX_MARKS} faces can be marked in one photo")
    return JSONResponse((await _soon(request, _studio(request).mark, request.path_params["id"], eyes)).as_json())


async def _result(request: Request) -> Response:
    item, format = _studio(request).album[request.path_params["id"]], _format(request)
    layer, name = "layer" in request.query_params, with_format(safe_name(item.name), format)
    file, notes = await _soon(request, _studio(request).write, item, format, layer)
    return _Download(
        _closing_chunks(file), extra_name(name, "layer") if layer else name, {"X-Notes": json.dumps(notes)}
    )


async def _archive(request: Request) -> Response:
    return _Download(_studio(request).archive(_format(request)), Path("cleaned.zip"), {})


class _Download(StreamingResponse):
    """Stops the work behind it when the browser gives up."""

    def __init__(self, content: Generator[bytes], name: Path, headers: dict[str, str]) -> None:
        headers = {**headers, "Content-Disposition": f"attachment; filename*=utf-8''{quote(name.name)}"}
        super().__init__(content, headers=headers, media_type="application/octet-stream")
        self._content = content

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await run_in_threadpool(self._content.close)


def _closing_chunks(file: BinaryIO) -> Generator[bytes]:
    with file:
        yield from chunks(file)


def _studio(request: Request) -> Studio:
    return request.app.state.studio


async def _soon(request: Request, work: Callable[..., Any], *arguments: Any) -> Any:
    return await asyncio.wrap_future(_studio(request).foreground.submit(work, *arguments))


def _file(folder: Path, name: str, types: dict[str, str]) -> Response:
    """The name is looked up in the folder's listing, so it cannot lead elsewhere."""
    for path in folder.glob("*"):
        if path.name == name and path.suffix in types:
            return Response(path.read_bytes(), media_type=types[path.suffix])
    raise Missing("there is no such file")


def _name(request: Request) -> str:
    name = request.query_params.get("name", "photo")
    if len(name) > uploads.MAX_NAME_LENGTH:
        raise Er2netError(f"a name may have at most {uploads.MAX_NAME_LENGTH} characters")
    return name


def _format(request: Request) -> str | None:
    if (format := request.query_params.get("format") or None) not in (None, "png", "jpg", "tif"):
        raise Er2netError(f"unknown format {format!r}; choose png, jpg or tif")
    return format


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise Er2netError(f"a malformed request ({error!r})") from error


async def _refusal(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, Missing) else 400)
