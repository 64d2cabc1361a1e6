"""Keeping other web sites out of the explorer, and bounding what a request may send."""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]


class OwnPageOnly:
    """Refuses a request that names another host, or that another site's page sent."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self.app
        if scope["type"] == "http" and not _is_own(Headers(scope=scope), scope["path"]):
            app = PlainTextResponse("The explorer answers only its own page, on 127.0.0.1.", 403)
        await app(scope, receive, send_guarded)


async def read_body(request: Request, max_mb: int) -> bytes:
    """The request's body, refused as soon as it is known to be too large."""
    most = max_mb * 10**6
    too_large = HTTPException(413, f"That is larger than the limit of {max_mb} MB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _is_own(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    # Images and links carry no Origin. A link may open the page, but nothing more.
    embedded = path != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    own_origin = headers.get("origin") in (None, f"http://{host}")
    return bool(_LOOPBACK.fullmatch(host)) and own_origin and not embedded
