"""ASGI middleware for a server on loopback: other sites' pages cannot use it, and no request can flood it."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class Guard:
    """Refuses with `{"error": cause}`: 403 for a foreign `Host`, `Origin` or fetch, and 413 past `max_body` bytes.

    `hosts` holds names without ports, so that a forwarded port works.
    """

    def __init__(self, app: ASGIApp, max_body: int, hosts: Collection[str] = LOOPBACK_NAMES) -> None:
        self._app, self._max_body, self._hosts = app, max_body, [host.lower() for host in hosts]
        self._too_large = _refusal(413, f"the upload is above the limit of {size_in_words(max_body)}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if cause := self._foreign(headers):
            return await _refusal(403, cause)(scope, receive, send)
        if int(headers.get("content-length", 0)) > self._max_body:
            return await self._too_large(scope, receive, send)
        await self._counting(scope, receive, send)

    def _foreign(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host) not in self._hosts:
            return f"the Host header must name this server: {', '.join(self._hosts)}"
        own = f"http://{host}", f"https://{host}"
        if headers.get("origin", own[0]).lower() not in own:
            return "requests from another site's Origin are refused"
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):  # Another port is "same-site".
            return "requests from another site are refused; paste the address into the browser's address bar"
        return None

    async def _counting(self, scope: Scope, receive: Receive, send: Send) -> None:
        """For a body that states no length. Past the limit, the application sees a client that has gone."""
        received, answered, refused = 0, False, False

        async def counted() -> Message:
            nonlocal received, refused
            if not refused:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= self._max_body:
                    return message
                refused = True
                if not answered:
                    await self._too_large(scope, receive, send)
            return {"type": "http.disconnect"}

        async def unless_refused(message: Message) -> None:
            nonlocal answered
            if not refused:
                answered = True
                await send(message)

        try:
            await self._app(scope, counted, unless_refused)
        except Exception:
            if not refused:
                raise


def size_in_words(size: int) -> str:
    unit, scale = next((unit for unit in [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)] if size >= unit[1]), ("bytes", 1))
    return f"{size / scale:.4g} {unit}"


def _refusal(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"error": cause}, status)
