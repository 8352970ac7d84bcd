"""Yahoo! Answers: saved API responses, and the Webscope L6 file."""

import json
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from yanswers_dag.sources.files.cleaning.cleaner import Cleaner
from yanswers_dag.sources.files.cleaning.rows import DELETED
from yanswers_dag.sources.files.cleaning.threads import Post, posts_frame, split
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FAULT, FILE, LINE, in_batches
from yanswers_dag.sources.files.parsers.xml_records import Element, records, text_of
from yanswers_dag.sources.text import html_to_text
from yanswers_dag.tables import Batch

# A response saved before an answer was chosen does not unchoose it.
_LACKS = frozenset({"accepted", "restricted", "pinned"})


def read_responses(files: Iterable[InputFile]) -> Iterator[Batch]:
    """A crawl is thousands of small files, so they share batches."""
    return _batches(files, ("Question", "Error"), _api_thread, html=False)


def read_webscope(files: Iterable[InputFile]) -> Iterator[Batch]:
    for batch in _batches(files, ("document",), _webscope_thread, html=True):
        batch.questions = batch.questions.with_columns(html_to_text(pl.col("title")))
        yield batch


def _batches(
    files: Iterable[InputFile],
    record_names: tuple[str, ...],
    posts_of: Callable[[Element], list[Post]],
    html: bool,
) -> Iterator[Batch]:
    cleaner = Cleaner(ValueParser("Yahoo! Answers", unit="record"), html=html, lacks=_LACKS)
    threads = (
        (size, [post | {FILE: file.name, LINE: number} for post in posts_of(record)])
        for file in files
        for size, number, record in records(file, *record_names)
    )
    for group in in_batches(threads):
        yield cleaner.batch(*split(posts_frame([post for thread in group for post in thread])))


def _api_thread(record: Element) -> list[Post]:
    if record.tag.endswith("Error"):
        return [{FAULT: "an error response, with no question"}]
    if record.get("type") == "Deleted":
        return [{FAULT: DELETED}]
    question_id = record.get("id", "").strip()
    question = {
        "opens": True,
        "thread_id": question_id,
        "posted_at": text_of(record, "Timestamp"),
        "user_id": text_of(record, "UserId"),
        "user_name": text_of(record, "UserNick"),
        "category": text_of(record, "Category"),
        "title": text_of(record, "Subject"),
        "body": text_of(record, "Content"),
        "url": text_of(record, "Link"),
        "closed": record.get("type") in ("Answered", "Voting"),
    }
    return [question, *_api_answers(record, question_id)]


def _api_answers(record: Element, question_id: str) -> list[Post]:
    def answer(element: Element, user: str, name: str, time: str, body: str) -> Post:
        user_id, answered_at = text_of(element, user), text_of(element, time)
        return {
            # The API gives answers no id. This one is the same in a list and in a whole thread.
            "post_id": f"{question_id}-{user_id or ''}-{answered_at}",
            "thread_id": question_id,
            "user_id": user_id,
            "user_name": text_of(element, name),
            "posted_at": answered_at,
            "body": text_of(element, body),
        }

    answers = {}
    for element in record.iterfind("{*}Answers/{*}Answer"):
        post = answer(element, "UserId", "UserNick", "Timestamp", "Content")
        answers[post["post_id"]] = post
    chosen = answer(
        record, "ChosenAnswererId", "ChosenAnswererNick", "ChosenAnswerTimestamp", "ChosenAnswer"
    )
    if chosen["posted_at"] or chosen["user_id"]:
        answers.setdefault(chosen["post_id"], chosen).update(
            accepted=True, accepted_at=text_of(record, "ChosenAnswerAwardTimestamp")
        )
    return list(answers.values())


def _webscope_thread(record: Element) -> list[Post]:
    question_id, asked_at = text_of(record, "uri"), text_of(record, "date")
    levels = dict.fromkeys(filter(None, (text_of(record, n) for n in ("cat", "subcat", "maincat"))))
    question = {
        "opens": True,
        "thread_id": question_id,
        "posted_at": asked_at,
        "user_id": text_of(record, "id"),
        "tags": json.dumps(list(levels)),
        "title": text_of(record, "subject"),
        "body": text_of(record, "content"),
    }
    # Answers have no time of their own. The earliest moment by which all of them existed stands
    # in, so that none is known before it was written.
    voted, resolved, last = (
        time if (time := _seconds(record, name)) >= _seconds(record, "date") > 0 else None
        for name in ("vot_date", "res_date", "lastanswerts")
    )
    answered_at = str(min(filter(None, (voted, resolved, last)), default=asked_at or ""))
    common: Post = {"thread_id": question_id, "posted_at": answered_at}
    texts = [(item.text or "").strip() for item in record.iterfind("nbestanswers/answer_item")]
    answers: list[Post] = []
    if best := text_of(record, "bestanswer"):
        if best in texts:
            texts.remove(best)
        chosen = {"user_id": text_of(record, "best_id"), "accepted_at": str(resolved or "")}
        answers.append(chosen | {"post_id": f"{question_id}-0", "body": best, "accepted": True})
    answers += [{"post_id": f"{question_id}-{n}", "body": t} for n, t in enumerate(texts, 1)]
    return [question, *(common | answer for answer in answers)]


def _seconds(record: Element, name: str) -> int:
    text = text_of(record, name) or ""
    return int(text) if text.isdecimal() and len(text) < 12 else 0
