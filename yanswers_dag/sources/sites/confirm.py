"""Asks a site how some questions stand at this moment."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.site import THREAD_ID, Category, Site, in_groups
from yanswers_dag.sources.thread import LeftOut, WholeThread


@dataclass(frozen=True)
class Confirmation:
    """Only an "open" question is there, public and open. "gone" includes hidden from our key."""

    state: Literal["open", "closed", "restricted", "gone", "unconfirmed"]
    # With its answers, if the site showed it.
    thread: WholeThread | None = None
    # Why it is unconfirmed.
    reason: str = ""


def confirm(site: Site, question_ids: Iterable[str]) -> dict[str, Confirmation]:
    """Reads each question again. A fault of the site or the key leaves questions unconfirmed."""
    ids = list(dict.fromkeys(question_ids))
    found = {i: Confirmation("gone") for i in ids if not re.fullmatch(THREAD_ID, i)}
    to_read = [i for i in ids if i not in found]
    try:
        categories = site.categories() if to_read else None
        for group in in_groups(to_read, site.threads_per_read):
            found |= _confirm_group(site, group, categories)
    except YanswersError as error:
        return dict.fromkeys(ids, Confirmation("unconfirmed", reason=str(error))) | found
    return found


def _confirm_group(
    site: Site, ids: list[str], categories: list[Category] | None
) -> dict[str, Confirmation]:
    try:
        threads = site.read(ids)
        if not threads:
            site.prove_readable()
    except RequestFailed as error:
        return dict.fromkeys(ids, Confirmation("unconfirmed", reason=str(error)))
    return {i: _judge(site, threads.get(i), categories) for i in ids}


def _judge(
    site: Site, thread: WholeThread | LeftOut | None, categories: list[Category] | None
) -> Confirmation:
    if not isinstance(thread, WholeThread):
        return Confirmation("gone")
    public = {category.id for category in categories or [] if not category.restricted}
    if site.private or (categories is not None and thread.category_id not in public):
        return Confirmation("restricted", thread)
    return Confirmation("closed" if thread.question.closed else "open", thread)
