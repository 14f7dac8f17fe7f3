"""The HTTP interface: a photo's bytes in, the cleaned photo's bytes out. Nothing touches the disk."""

import asyncio
import io
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from er2net.batch.budget import PIXEL_BUDGET_BYTES, Budget
from er2net.batch.job import Options, clean_bytes
from er2net.errors import Er2netError
from er2net.photo import formats
from er2net.photo.reading import inspect
from er2net.web.guard import Guard
from flows.serve_model import Follower

MAX_BODY_BYTES = 500_000_000
#: Requests that are read and cleaned at one time, and those that may wait, unread, behind them.
AT_WORK, WAITING = 4, 60
UPLOAD_SECONDS = 60


def make_app(follower: Follower) -> ASGIApp:
    service = _Service(follower)
    routes = [Route("/clean", service.clean, methods=["POST"]), Route("/health", service.health)]
    return Guard(Starlette(routes=routes, exception_handlers={HTTPException: _refusal}), MAX_BODY_BYTES)


class _Service:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._admitted = follower, 0
        self._slots, self._budget = asyncio.Semaphore(AT_WORK), Budget(PIXEL_BUDGET_BYTES)

    async def health(self, request: Request) -> Response:
        follower = self._follower
        return JSONResponse({"model": follower.name, "version": follower.current.version, "problem": follower.problem})

    async def clean(self, request: Request) -> Response:
        if self._admitted >= AT_WORK + WAITING:
            raise HTTPException(429, f"{self._admitted} requests are in progress; try again", {"Retry-After": "1"})
        self._admitted += 1
        try:
            options = _options(request.query_params)
            async with self._slots:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    data = await request.body()
                return await run_in_threadpool(self._clean, data, options)
        except Er2netError as error:
            raise HTTPException(400, str(error)) from error
        except (TimeoutError, ClientDisconnect) as error:
            raise HTTPException(408, f"the photo did not arrive within {UPLOAD_SECONDS} seconds") from error
        finally:
            self._admitted -= 1

    def _clean(self, data: bytes, options: Options) -> Response:
        if not data:
            raise Er2netError("the request is empty; send the photo's bytes as its body")
        own, size = inspect(io.BytesIO(data), PurePath())
        format = formats.named(options.format) if options.format else own
        with self._budget.holding(size.width * size.height * size.bytes_per_pixel):
            served = self._follower.current
            cleaned, report = clean_bytes(served.remover, data, options)
        headers = {"Er2net-Version": served.version, "Er2net-Status": report["status"], "Cache-Control": "no-store"}
        for name in ("review", "notes"):
            if report[name]:
                headers[f"Er2net-{name}"] = "; ".join(report[name])[:2000].encode("unicode_escape").decode()
        return Response(cleaned, headers=headers, media_type=f"image/{format.name.lower()}")


def _options(query: QueryParams) -> Options:
    if unknown := sorted(set(query) - {"strength", "format"}):
        raise Er2netError(f"unknown option {unknown[0]!r}; there are strength and format")
    try:
        return Options(float(query.get("strength", 1)), query.get("format"))
    except ValueError:
        raise Er2netError(f"strength must be from 0 to 1, not {query['strength']!r}") from None


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    hint = ": POST a photo to /clean, or GET /health" if error.status_code in (404, 405) else ""
    return JSONResponse({"error": error.detail + hint}, error.status_code, error.headers)
