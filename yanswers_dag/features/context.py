"""What is the same for every candidate. It tells the ranker how far to trust the rest."""

import numpy as np

from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import is_timely
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.matching import Matcher

CONTEXT = Columns(
    words=1.0,
    tags=1.0,
    asker_questions=1.0,
    asker_answers=1.0,
    nearest=0.05,
    category_share=1e-3,
    hour=(AS_IS,) * 2,
    repeat_answer_rate=1e-3,
)
# The repeat-answer rate is read from this many of the community's latest answers.
LATEST = 500


def context(index: PostIndex, query: Query, matcher: Matcher) -> list[float]:
    asker, hour = query.asker, 2 * np.pi * query.now / DAY
    return [
        query.words,
        int(np.count_nonzero(query.kinds == TAG)),
        len(before(index.questions_by.arrays, asker, index.questions.store, query.asked_at)),
        len(before(index.answers_by.arrays, asker, index.answers.store, query.asked_at)),
        matcher.similarity[:1].sum(),
        matcher.frequency[0] / (matcher.searched + 1),
        np.sin(hour),
        np.cos(hour),
        repeat_answer_rate(index, query.now),
    ]


def repeat_answer_rate(index: PostIndex, now: float) -> float:
    """Among the latest answers: those by someone who gave an earlier one, per answered question.

    It falls when questions draw fewer answers or more newcomers, and so do everyone's chances.
    """
    rows = before(index.all_answers.arrays, EVERYONE, index.answers.store, now)[-LATEST:]
    answers = index.answers.store.take(rows)
    timely = is_timely(answers)
    authors = np.sort(answers["author"][timely])
    repeats = np.count_nonzero(authors[1:] == authors[:-1])
    return float((repeats + 1) / (np.count_nonzero(timely & (answers["place"] == 0)) + 1))
