"""Times calls in Python. Each function imports its own libraries, to count only their memory."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from yanswers_dag import Answer, Question

WARM_UP_CALLS = 10
NEIGHBOURS = 100


def _seconds(call: Callable[[Any], object], argument: object) -> float:
    start = time.perf_counter()
    call(argument)
    return time.perf_counter() - start


def _each(call: Callable[[Any], object], arguments: Iterable[object]) -> list[float]:
    return [_seconds(call, argument) for argument in arguments][WARM_UP_CALLS:]


def _texts(home: Path) -> list[str]:
    from benchmarks.inputs import tables_of

    questions = tables_of(home)[0].select("title", "body").collect()
    return (questions["title"] + " " + questions["body"]).to_list()


def tfidf(home: Path) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return _seconds(TfidfVectorizer().fit_transform, _texts(home))


def bm25(home: Path, questions: list[Question]) -> list[float]:
    """The look-up alone: unlike a route, it gets its query already tokenised."""
    import bm25s

    texts, index = _texts(home), bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    asked = [f"{question.title} {question.body}" for question in questions]
    queries = bm25s.tokenize(asked, return_ids=False, show_progress=False)
    k = min(NEIGHBOURS, len(texts))
    return _each(lambda query: index.retrieve([query], k=k, show_progress=False), queries)


def answer_to(question: Question, user_id: str | None) -> Answer:
    return Answer(
        answer_id=f"to-{question.question_id}",
        question_id=question.question_id,
        user_id=user_id,
        answered_at=question.asked_at,
        body=question.body,
    )


def routes(home: Path, questions: list[Question]) -> dict[str, list[float]]:
    from yanswers_dag import Router

    router = Router.load(home)
    answerer = router.route(questions[0])[0].user_id
    return {
        "ranker": _each(lambda question: router.route(question, k=5), questions),
        "cascade": _each(lambda question: router.route(question, k=5, method="cascade"), questions),
        "all at once": [_seconds(partial(router.route_all, explain=False), questions)],
        "a question": _each(router.observe, questions),
        "an answer": _each(router.observe, [answer_to(each, answerer) for each in questions]),
    }


def are_routable(home: Path, question_ids: list[str]) -> bool:
    from yanswers_dag import Router

    return all(map(Router.load(home).knows, question_ids))


def read_through(path: Path) -> float:
    from yanswers_dag.settings.files import FileSettings
    from yanswers_dag.sources.files.read import read_files

    return _seconds(lambda batches: sum(1 for _ in batches), read_files(path, FileSettings()))
