"""Any user of a machine can reach a loopback port, so every address starts with a secret key.

A cookie would not do: browsers send it to the other ports too.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",  # Else the browser's cache would outlast the server's copies.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "This address is wrong or out of date. Open the one that `er2net web` printed in its terminal.\n"


class Access:
    """`key` is for printing, and `ticket` for starting a browser, whose command line other users can read.

    The ticket leads once to a key of its own. If it comes twice, one of the two was a stranger, so that key ends.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.key, self.ticket = secrets.token_urlsafe(16), secrets.token_urlsafe(16)
        self._app, self._keys, self._ticket_used = app, [self.key], False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        given = scope["path"].removeprefix("/").partition("/")[0]
        app = self._answerer(given.encode(errors="replace"))
        await app({**scope, "root_path": f"/{given}"}, receive, with_headers)

    def _answerer(self, given: bytes) -> ASGIApp:
        if any(secrets.compare_digest(given, key.encode()) for key in self._keys):
            return self._app
        if secrets.compare_digest(given, self.ticket.encode()):
            if not self._ticket_used:
                self._ticket_used, self._keys = True, [self.key, secrets.token_urlsafe(16)]
                return RedirectResponse(f"/{self._keys[1]}/", 303)
            self._keys = [self.key]
        return PlainTextResponse(_REFUSAL, 403)
