"""What is the same for every candidate. It tells the ranker how far to trust the rest."""

import numpy as np

from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel, subkernel
from yanswers_dag.index.post_index import EVERYONE, Posts
from yanswers_dag.index.query import Query, days_waited
from yanswers_dag.index.records import HORIZON, NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.matching import Matches

CONTEXT = Columns(
    words=1.0,
    tags=1.0,
    asker_questions=1.0,
    asker_answers=1.0,
    nearest=0.05,
    category_share=1e-3,
    hour=(AS_IS,) * 2,
    wait=0.01,
    answers_so_far=1.0,
    asker_replies_so_far=1.0,
    repeat_answer_rate=1e-3,
)
# The repeat-answer rate is read from this many of the community's latest answers.
LATEST = 500


@subkernel
def context(
    posts: Posts, query: Query, matches: Matches, marks: np.ndarray, out: np.ndarray
) -> None:
    tags = own = others = 0
    for kind in query.kinds:
        tags += kind == TAG
    for reply in before(posts.answers_to, query.row, posts.answers, query.now):
        by_asker = query.asker >= 0 and posts.answers[reply].author == query.asker
        own, others = own + by_asker, others + (not by_asker)
    asked = len(before(posts.questions_by, query.asker, posts.questions, query.asked_at))
    answered = len(before(posts.answers_by, query.asker, posts.answers, query.asked_at))
    angle, rate = 2 * np.pi * query.now / DAY, repeat_answer_rate(posts, query.now, marks)
    sine, cosine, wait = np.sin(angle), np.cos(angle), days_waited(query)
    for row in out:
        row.words, row.tags = query.words, tags
        row.asker_questions, row.asker_answers = asked, answered
        row.nearest = matches.similarity[0] if len(matches.similarity) else 0
        row.category_share = matches.frequency[0] / (matches.searched + 1)
        row.hour[0], row.hour[1] = sine, cosine
        row.wait, row.answers_so_far, row.asker_replies_so_far = wait, others, own
        row.repeat_answer_rate = rate


@kernel
def repeat_answer_rate(posts: Posts, now: float, marks: np.ndarray) -> float:
    """Among the latest answers: those by someone who gave an earlier one, per answered question.

    It falls when questions draw fewer answers or more newcomers, and so do everyone's chances.
    `marks` has a 0 for everyone, and is left so.
    """
    answers = posts.answers
    latest, repeats, threads = before(posts.all_answers, EVERYONE, answers, now)[-LATEST:], 0, 0
    for row in latest:
        answer = answers[row]
        if answer.place != NOT_COUNTED and answer.delay <= HORIZON:
            repeats, threads = repeats + marks[answer.author], threads + (answer.place == 0)
            marks[answer.author] = 1
    for row in latest:
        marks[answers[row].author] = 0
    return (repeats + 1) / (threads + 1)
