import asyncio
import json

import pytest
from starlette.requests import Request
from starlette.responses import Response

from er2net.web.guard import Guard


async def echo(scope, receive, send):
    await Response(await Request(scope, receive).body())(scope, receive, send)


def call(headers, chunks=(b"photo",)):
    """The status, the body and the number of chunks that were never read."""
    waiting, sent = list(chunks), []

    async def receive():
        return {"type": "http.request", "body": waiting.pop(0), "more_body": bool(waiting)}

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in {"host": "127.0.0.1:80", **headers}.items()]
    asyncio.run(Guard(echo, max_body=1000)({"type": "http", "method": "POST", "headers": pairs}, receive, send))
    start, body = sent
    return start["status"], body["body"], len(waiting)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"host": "LOCALHOST"},
        {"host": "[::1]:9", "origin": "http://[::1]:9", "sec-fetch-site": "same-origin"},
        {"sec-fetch-site": "none"},
    ],
)
def test_own_requests_pass(headers):
    assert call(headers) == (200, b"photo", 0)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("host", "example.test", "Host"),
        ("host", "localhost.example.test:80", "Host"),
        ("host", "", "Host"),
        ("origin", "http://example.test", "Origin"),
        ("origin", "http://127.0.0.1:81", "Origin"),
        ("origin", "null", "Origin"),
        ("sec-fetch-site", "cross-site", "another site"),
        ("sec-fetch-site", "same-site", "another site"),
    ],
)
def test_foreign_requests_are_refused_unread(name, value, cause):
    status, body, unread = call({name: value})
    assert (status, unread) == (403, 1) and cause in json.loads(body)["error"]


def test_stated_size_past_the_limit_is_refused_unread():
    status, body, unread = call({"content-length": "1001"})
    assert (status, unread) == (413, 1) and b"limit of 1 kB" in body


def test_unstated_size_is_refused_as_it_passes_the_limit():
    assert call({}, [b"x" * 500] * 2)[0] == 200
    status, _, unread = call({}, [b"x" * 500] * 9)
    assert (status, unread) == (413, 6)
