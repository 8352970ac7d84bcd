"""Turns a request away before its body is read."""

import hmac
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

TOKEN_VARIABLE = "YANSWERS_TOKEN"
MAX_REQUEST_BYTES = 4_000_000


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    """With a token, only its holders get data. Without one, only this machine's own programs do.

    A web page open in a local browser can reach loopback too: from its own origin, or by pointing
    its own host name at 127.0.0.1. The Origin and Host headers give it away.
    """

    def __init__(self, app: ASGIApp, token: str | None, data_paths: Collection[str]) -> None:
        self._app, self._token, self._data_paths = app, token, data_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._token is None and not _is_local(headers):
            return _refuse(
                403,
                "Without a token, the service answers only as localhost and only to its own page. "
                f"Start it with {TOKEN_VARIABLE} set to reach it any other way.",
            )
        if self._token and scope["path"] in self._data_paths and not _bears(headers, self._token):
            detail = "Send the service's token as 'Authorization: Bearer TOKEN'."
            return _refuse(401, detail, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _refuse(413, f"A request may hold at most {MAX_REQUEST_BYTES:,} bytes.")
        if scope["method"] == "POST" and "json" not in headers.get("content-type", "").lower():
            return _refuse(415, "Send JSON, with the header 'Content-Type: application/json'.")
        return None


def _is_local(headers: Headers) -> bool:
    own_origin = f"http://{headers.get('host', '')}"
    try:
        host = urlsplit(own_origin).hostname
    except ValueError:
        return False
    return is_loopback(host) and headers.get("origin", own_origin) == own_origin


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
