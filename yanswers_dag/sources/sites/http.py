"""The one HTTP layer: a polite session that retries, waits when told to and keeps keys secret."""

import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote_plus, urlsplit

import requests
from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt
from urllib3.exceptions import ConnectTimeoutError, InvalidHeader
from urllib3.util import Retry

from yanswers_dag import __version__
from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import (
    CrawlStopped,
    Redirected,
    RequestFailed,
    Throttled,
    TryAgain,
    Unreachable,
)

log = logging.getLogger(__name__)
T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

USER_AGENT = f"yanswers/{__version__} (question routing crawler)"
ATTEMPTS = 5
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_keys: set[str] = set()


def key_from_environment(name: str) -> str | None:
    """The key in this variable, which from now on is blanked out of messages and logs."""
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise YanswersError(f"{name} holds characters that no key has. Copy the key again.")
    if key:
        _keys.update((key, quote_plus(key)))
    return key or None


def without_keys(text: str) -> str:
    for key in _keys:
        text = text.replace(key, "[key]")
    return text


def _blank_out_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_keys(record.getMessage()), ()
    return True


# urllib3 logs whole URLs, and Stack Exchange takes its key in the URL.
for _logger in ("urllib3.connectionpool", "urllib3.connection"):
    logging.getLogger(_logger).addFilter(_blank_out_keys)


class _OneHostSession(requests.Session):
    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        # Called before each redirect. Requests itself would hold back only `Authorization`.
        if self.should_strip_auth(response.request.url, prepared_request.url):
            target = urlsplit(prepared_request.url)
            raise Redirected(
                f"{urlsplit(response.request.url).netloc} redirects to "
                f"{target.scheme}://{target.hostname}{f':{target.port}' if target.port else ''}, "
                "and redirects to another host are not followed. "
                "If the site has moved, name its new address."
            )


class Http:
    """Requests to one site. `headers` and `params` hold its keys, and go with every request."""

    def __init__(
        self,
        base_url: str,
        settings: CrawlSettings,
        requests_per_second: float,
        headers: Mapping[str, Any] | None = None,
        params: Mapping[str, str] | None = None,
    ) -> None:
        self.base_url = web_address(base_url)
        address = urlsplit(self.base_url)
        self.host = address.netloc
        self.keyed = bool(headers or params)
        if self.keyed and address.scheme == "http" and address.hostname not in LOOPBACK:
            raise YanswersError(f"A key is not sent unencrypted. Use https:// for {self.host}.")
        self._settings = settings
        self._interval = 1 / (settings.requests_per_second or requests_per_second)
        self._not_before = 0.0
        self.sent = 0
        self._session = _OneHostSession()
        self._session.params = dict(params or {})
        self._session.headers.update({"User-Agent": USER_AGENT, "Accept": "application/json"})
        self._session.headers.update(headers or {})
        self._session.auth = lambda request: request  # Or a ~/.netrc would replace the token.

    def close(self) -> None:
        self._session.close()

    def pause(self, seconds: float) -> None:
        """Holds the next request back."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def pause_asked_for(self) -> float:
        """The seconds for which the next request is held back, or 0 if only by the usual rate."""
        seconds = self._not_before - time.monotonic()
        return seconds if seconds > self._interval else 0

    def send_once(self, method: str, path: str, **options: Any) -> requests.Response:
        """One request at the polite rate, whatever its status. Safe for writes: never repeated."""
        self._wait()
        self.pause(self._interval)
        self.sent += 1
        try:
            return self._session.request(
                method, self.base_url + path, timeout=self._settings.timeout_seconds, **options
            )
        except requests.RequestException as error:
            cause = getattr(error.args[0], "reason", None) if error.args else None
            failure = Unreachable(
                without_keys(f"Cannot reach {self.host}: {_innermost(error)}."),
                maybe_sent=not isinstance(cause, ConnectTimeoutError),  # Refusals are among these.
            )
        # Raised out here so that the original, which quotes the URL, is not kept as its context.
        raise failure

    def fetch(
        self, method: str, path: str, read: Callable[[requests.Response], T], **options: Any
    ) -> T:
        """What `read` makes of the response. Passing faults are retried, `read`'s own included."""
        retrying = Retrying(
            retry=retry_if_exception_type((TryAgain, Throttled, Unreachable)),
            stop=stop_after_attempt(ATTEMPTS),
            before_sleep=self._back_off,
            reraise=True,
        )
        try:
            return retrying(lambda: read(self.send_once(method, path, **options)))
        except Throttled as error:  # On the last attempt, which no back-off follows.
            self.pause(error.seconds or 0)
            raise
        except Unreachable as error:
            if error.maybe_sent:  # The site is up, and may hang on this one page only.
                raise RequestFailed(str(error)) from None
            raise

    def _back_off(self, state: RetryCallState) -> None:
        assert state.outcome
        error = state.outcome.exception()
        seconds = self._interval * 2**state.attempt_number
        if isinstance(error, Throttled):
            # Limits are counted by the minute, so one that names no time gets longer pauses.
            seconds = 4 * seconds if error.seconds is None else error.seconds
        self.pause(seconds)

    def _wait(self) -> None:
        seconds = self._not_before - time.monotonic()
        if seconds > max(self._settings.max_wait_seconds, self._interval):
            raise CrawlStopped(
                f"{self.host} takes no more requests for {max(1, round(seconds / 60))} min: "
                "its quota or rate limit is spent."
            )
        if seconds > 5:
            log.info("Waiting %.0f s for %s", seconds, self.host)
        time.sleep(max(0, seconds))


def web_address(url: str) -> str:
    """The URL without a query or a last slash."""
    try:
        parts = urlsplit(url.strip())
        is_host = re.fullmatch(r"\w[\w.-]*|[\da-f:]+", parts.hostname or "")
        valid = parts.scheme in ("http", "https") and is_host and parts.port != 0
    except ValueError:
        valid = False
    if "@" in url:
        raise YanswersError("Leave the name and password out of the site's address.")
    if not valid:
        raise YanswersError(f"{url.split('?')[0]!r} is not an address like https://forum.example.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _innermost(error: BaseException) -> BaseException:
    cause = error.__cause__ or error.__context__
    return _innermost(cause) if cause else error


def describe(response: requests.Response, what: str) -> str:
    """A message on this response that leaves out the query, where a key may be."""
    address = urlsplit(response.url)
    return without_keys(f"{address.netloc}{address.path[:80]} {what}")


def retry_after(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return None


def json_of(response: requests.Response) -> dict[str, Any]:
    """The body's JSON object, or an empty one for a proxy's or firewall's page."""
    body = _any_json(response)
    return body if isinstance(body, dict) else {}


def _any_json(response: requests.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return {}


def raise_for_status(response: requests.Response) -> None:
    if response.ok:
        return
    message = describe(response, f"answered HTTP {response.status_code}.")
    seconds = retry_after(response)
    if response.status_code == 429 or seconds is not None:
        raise Throttled(f"{message} It is limiting requests.", seconds)
    raise TryAgain(message) if response.status_code >= 500 else RequestFailed(message)


def parse(model: type[Model], response: requests.Response, content: Any = None) -> Model:
    """The response, or the `content` taken from it, as a `model`."""
    raise_for_status(response)
    try:
        return model.model_validate(_any_json(response) if content is None else content)
    except ValidationError as error:
        fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    raise TryAgain(describe(response, f"did not send the JSON expected ({place}: {fault['msg']})."))
