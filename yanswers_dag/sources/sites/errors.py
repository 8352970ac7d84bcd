"""The ways in which a site can fail, by how much of a crawl each one ends."""

from yanswers_dag.errors import YanswersError


class Redirected(YanswersError):
    """The site sent us to another host."""


class RequestFailed(YanswersError):
    """One list or thread cannot be read. The others may be fine."""


class CrawlStopped(YanswersError):
    """Nothing more can be read for now. The next crawl carries on."""


class Unreachable(CrawlStopped):
    """No answer came. Unless `maybe_sent`, the site certainly did not get the request."""

    def __init__(self, message: str, maybe_sent: bool = True) -> None:
        super().__init__(message)
        self.maybe_sent = maybe_sent


class TryAgain(RequestFailed):
    """A fault that may pass."""


class Throttled(CrawlStopped):
    """The site wants a pause, of `seconds` if it said how long."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds
