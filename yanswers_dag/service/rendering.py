"""Turns a template and its values into a page of the desk."""

import logging
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from starlette.responses import HTMLResponse

from yanswers_dag.community.barred import WishesUnreadable
from yanswers_dag.desk.person import UnknownPerson
from yanswers_dag.errors import YanswersError
from yanswers_dag.models.reasons import ago
from yanswers_dag.reports.templating import templates_of

logger = logging.getLogger(__name__)

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    # What was typed is in the address, and is none of the linked site's business.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _web_link(url: str | None) -> str | None:
    """A source's link can be anything, such as `javascript:`."""
    try:
        return url if url and urlsplit(url).scheme in ("http", "https") else None
    except ValueError:
        return None


_TEMPLATES = templates_of(__package__)
_TEMPLATES.globals.update(ago=lambda then, now: ago((now - then) / timedelta(days=1)))
_TEMPLATES.filters.update(web_link=_web_link)


def render(template: str, values: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS)


def fault_of(error: YanswersError) -> tuple[int, str]:
    """The status of a refusal, and what to say."""
    if isinstance(error, WishesUnreadable):
        logger.error("%s", error)  # It may quote the file, which holds email addresses.
        return (
            503,
            "Nobody is named until people.csv and the settings can be read. The log says why.",
        )
    return 404 if isinstance(error, UnknownPerson) else 422, str(error)
