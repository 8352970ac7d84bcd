"""Turns what someone typed into a question, and says what of it cannot be used."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from yanswers_dag.errors import YanswersError
from yanswers_dag.index.text import CATEGORY, MAX_TAGS, TAG
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.posts import Question
from yanswers_dag.router import Router

HAS_LABEL = {CATEGORY: "is in the category", TAG: "has the tag"}


def typed_question(
    router: Router,
    title: str,
    body: str | None = None,
    category: str | None = None,
    tags: Sequence[str] = (),
    asker: str | None = None,
) -> tuple[Question, list[str]]:
    """The question, asked now, and notes on it."""
    tags, category = [tag for tag in map(str.strip, tags) if tag], (category or "").strip()
    if not (title.strip() or (body or "").strip() or category or tags):
        raise YanswersError("The title is blank. Say what the question is.")
    question = Question(
        question_id="new",
        asked_at=router.present(),
        title=title,
        body=body,
        category=category or None,
        tags=tags,
        asker_id=asker,
    )
    labels = [(category, CATEGORY)] * bool(category) + [(tag, TAG) for tag in tags[:MAX_TAGS]]
    by_key = {_key_of(*label): label for label in labels}
    rows = router.past.index.term_rows.find(np.array(list(by_key), np.uint64)).tolist()
    notes = [
        f"No question {HAS_LABEL[kind]} “{label}”, so it was not used."
        for (label, kind), row in zip(by_key.values(), rows, strict=True)
        if row < 0
    ]
    if not title.strip():
        notes.append("The title is blank, so only the rest was used.")
    return question, notes


@lru_cache(maxsize=10_000)  # The same labels come with request after request.
def _key_of(label: str, kind: int) -> int:
    question = Question(question_id="new", asked_at=datetime.now(UTC), category=label, tags=[label])
    terms = Tokenised.of(question).terms
    return int(terms["key"][terms["kind"] == kind][0])
