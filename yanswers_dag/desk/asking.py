"""Turns what someone typed into a question, and says what of it cannot be used."""

from collections.abc import Sequence

from yanswers_dag.errors import YanswersError
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.posts import Question
from yanswers_dag.router import Router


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
    terms = Tokenised.of(question).terms
    unknown = terms[(terms["kind"] <= TAG) & (router.past.index.term_rows.find(terms["key"]) < 0)]
    notes = [
        f"No question has the tag “{tags[place - 1]}”, so it was not used."
        if place
        else f"No question is in the category “{category}”, so it was not used."
        for place in unknown["place"].tolist()
        if place or category
    ]
    return question, notes + ["The title is blank, so only the rest was used."] * (
        not title.strip()
    )
