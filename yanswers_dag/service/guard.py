"""Turns a request away before its body is read."""

import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from yanswers_dag.service.rendering import render

TOKEN_VARIABLE = "YANSWERS_TOKEN"
MAX_REQUEST_BYTES = 4_000_000
# Every other path gives or changes data.
OPEN_PATHS = ("/docs", "/openapi.json", "/sign-in")
OPEN_FOLDERS = ("/static/", "/static-offline-docs/")
# These take a page's form. Every other POST takes JSON, which no other site's page can send.
FORM_PATHS = ("/sign-in", "/act")


@lru_cache
def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_token(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


def session_cookie(token: str) -> tuple[str, str]:
    """Its name and value. Neither gives the token away, and both end when the token changes."""
    digest = hmac.new(token.encode(), b"desk session", "sha256").hexdigest()
    return f"yanswers-{digest[:8]}", digest[8:]


class Guard:
    """With a token, only its holders get data. Without one, only this machine's own programs do.

    A web page open in a local browser can reach loopback too: from its own origin, or by pointing
    its own host name at 127.0.0.1. The Origin and Host headers give it away.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        headers, path, is_post = request.headers, request.scope["path"], request.method == "POST"
        if self._token is None and not _is_local(request):
            return _refuse(
                403,
                "Without a token, the service answers only as localhost and only to its own page. "
                f"Start it with {TOKEN_VARIABLE} set to reach it any other way.",
            )
        if not (self._token and _bears(request, self._token)):
            # A browser sends its cookie whoever wrote the page that makes the request.
            is_open = path in OPEN_PATHS or path.startswith(OPEN_FOLDERS)
            if self._token and not is_open and not _is_signed_in(request, self._token):
                return _ask_for_token(request)
            if is_post and _is_from_another_site(request):
                return _refuse(403, "Only the desk's own pages can change anything.")
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _refuse(413, f"A request may hold at most {MAX_REQUEST_BYTES:,} bytes.")
        is_json = "json" in headers.get("content-type", "").lower()
        if is_post and not is_json and path not in FORM_PATHS:
            return _refuse(415, "Send JSON, with the header 'Content-Type: application/json'.")
        return None


def _is_local(request: Request) -> bool:
    own_origin = f"http://{request.headers.get('host', '')}"
    try:
        host = urlsplit(own_origin).hostname
    except ValueError:
        return False
    return is_loopback(host) and request.headers.get("origin", own_origin) == own_origin


def _is_from_another_site(request: Request) -> bool:
    """Browsers send one of these headers with every POST. What sends neither is no page."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _bears(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and is_token(given, token)


def _is_signed_in(request: Request, token: str) -> bool:
    name, value = session_cookie(token)
    return is_token(request.cookies.get(name, ""), value)


def _ask_for_token(request: Request) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        wanted = f"{request.scope['path'][1:]}?{request.scope['query_string'].decode('latin-1')}"
        back = wanted if request.method == "GET" else ""
        response: Response = render("sign_in.html", {"back": back, "fault": None}, 401)
    else:
        response = _refuse(401, "Send the service's token as 'Authorization: Bearer TOKEN'.")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
