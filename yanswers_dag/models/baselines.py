"""What an engineer would try first, and the expertise scores of the paper's references."""

from abc import abstractmethod

import numpy as np

from yanswers_dag.community.graph import expertise
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, Posts
from yanswers_dag.index.records import NOBODY, NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer
from yanswers_dag.posts import Post
from yanswers_dag.retrieval.matching import WINDOW

# How many people each baseline names.
DEPTH = 200
# Only this many of a tag's latest questions count, so that a huge tag stays cheap.
LATEST_TAGGED = 600


class MostAnswers(Scorer):
    """Counts each person's answers, each of which loses half its weight in `half_life`."""

    half_life = np.inf
    _now = np.inf  # The totals below are as of this moment. They only ever move forward.

    def fit(self, past: Past) -> None:
        pass

    def observe(self, post: Post) -> None:
        self._now = np.inf  # The post may be an old one, so the count starts again.

    def score(self, request: Request) -> Ranked:
        index, now = request.past.index, request.query.now
        if now < self._now:
            # The last total is nobody's, who fills the leaders' empty places.
            self._totals, self._counted = np.full(index.people.size + 1, -np.inf), 0
            self._leaders = np.full(DEPTH, NOBODY, np.int32)
        tally = self._totals, self._leaders, self._counted, self.half_life
        self._counted, self._now = _count(index.posts, now, *tally), now
        leaders = self._leaders[self._leaders != NOBODY]
        return Ranked(leaders, np.exp2(self._totals[leaders] - now / self.half_life))


class ActiveThisWeek(MostAnswers):
    half_life = 7 * DAY


class ActiveThisMonth(MostAnswers):
    half_life = 30 * DAY


class _ByThreads(Scorer):
    """Some threads each give a weighted vote to those who answered them."""

    _seats = np.zeros(0, np.int32)  # A 0 for everyone, which the kernel borrows.

    def _answerers_of(
        self, request: Request, threads: np.ndarray, weights: np.ndarray, half_life: float
    ) -> Ranked:
        index, now = request.past.index, request.query.now
        if len(self._seats) < index.people.size:
            self._seats = np.zeros(len(index.people.store), np.int32)
        return Ranked.best(
            *_vote(index.posts, threads, weights, now, half_life, self._seats), DEPTH
        )


class ActiveInTags(_ByThreads):
    """Recent answers under the question's tags, or else its category. Rare tags count for more."""

    def score(self, request: Request) -> Ranked:
        index, query = request.past.index, request.query
        tags = query.terms[query.kinds == TAG]
        labels = tags if len(tags) else np.array([query.category], np.int32)
        return self._answerers_of(request, *_labelled(index.posts, labels, query.now), 30 * DAY)


class SimilarText(_ByThreads):
    """Answers to the questions that share the most rare terms with this one."""

    def score(self, request: Request) -> Ranked:
        found = request.usual
        return self._answerers_of(request, found.neighbours, found.similarity, np.inf)


class Expertise(Scorer):
    """One list for every question, from who had answered whom at the time of the fit."""

    def fit(self, past: Past) -> None:
        questions, answers = past.index.questions.rows, past.index.answers.rows
        known = (answers["at"] < past.until) & (answers["place"] != NOT_COUNTED)
        askers, answerers = questions["author"][answers["thread"][known]], answers["author"][known]
        size = past.index.people.size
        asked = np.bincount(questions["author"][questions["at"] < past.until] + 1, None, size + 1)
        people = np.flatnonzero(np.bincount(answerers))
        scores = self.standing(askers, answerers, asked[1:])
        self._best = Ranked.best(people, scores[people], DEPTH)

    @abstractmethod
    def standing(self, askers: np.ndarray, answerers: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """Everyone's score, from a pair for each answer and each person's number of questions."""

    def score(self, request: Request) -> Ranked:
        return self._best


class ZScore(Expertise):
    def standing(self, askers: np.ndarray, answerers: np.ndarray, asked: np.ndarray) -> np.ndarray:
        answered = np.bincount(answerers, minlength=len(asked))
        return (answered - asked) / np.sqrt(np.maximum(answered + asked, 1))


class Hits(Expertise):
    def standing(self, askers: np.ndarray, answerers: np.ndarray, asked: np.ndarray) -> np.ndarray:
        return expertise(askers, answerers, len(asked))[0]


class ExpertiseRank(Expertise):
    def standing(self, askers: np.ndarray, answerers: np.ndarray, asked: np.ndarray) -> np.ndarray:
        ranks = expertise(askers, answerers, len(asked))[1]
        return ranks / ranks.max(initial=0)  # Or the scale would tell how many people come later.


@kernel
def _count(
    posts: Posts, now: float, totals: np.ndarray, leaders: np.ndarray, done: int, half_life: float
) -> int:
    """Adds the answers after the first `done`, and returns how many are done then."""
    rows = before(posts.all_answers, EVERYONE, posts.answers, now)
    for row in rows[done:]:
        answer = posts.answers[row]
        if answer.place == NOT_COUNTED:
            continue
        # Later answers gain weight in place of earlier ones losing it. Logs avoid overflow.
        total = totals[answer.author] = np.logaddexp2(totals[answer.author], answer.at / half_life)
        if total > totals[leaders[-1]] or answer.author == leaders[-1]:
            at = 0
            while at < DEPTH - 1 and leaders[at] != answer.author:
                at += 1
            while at and totals[leaders[at - 1]] < total:
                leaders[at] = leaders[at - 1]
                at -= 1
            leaders[at] = answer.author
    return len(rows)


@kernel
def _labelled(posts: Posts, labels: np.ndarray, now: float) -> tuple[np.ndarray, np.ndarray]:
    """The latest questions with each label, and its idf for each."""
    asked = min(len(before(posts.all_questions, EVERYONE, posts.questions, now)), WINDOW)
    threads, used = np.empty(len(labels) * LATEST_TAGGED, np.int32), 0
    weights = np.empty(len(threads), np.float32)
    for label in labels:
        tagged = before(posts.questions_with, label, posts.questions, now)
        idf = 1 + max(np.log((asked + 1) / (len(tagged) + 1)), 0)
        for thread in tagged[-LATEST_TAGGED:]:
            threads[used], weights[used] = thread, idf
            used += 1
    return threads[:used], weights[:used]


@kernel
def _vote(
    posts: Posts,
    threads: np.ndarray,
    weights: np.ndarray,
    now: float,
    half_life: float,
    seats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    (spans, items), most = posts.answers_to, 0
    for thread in threads:
        most += spans[thread].size
    people, scores, seated = np.empty(most, np.int32), np.zeros(most), 0
    for i in range(len(threads)):
        span = spans[threads[i]]
        for at in range(span.start, span.start + span.size):
            answer = posts.answers[items[at]]
            if answer.at < now and answer.place != NOT_COUNTED:
                if not seats[answer.author]:
                    people[seated] = answer.author
                    seated += 1
                    seats[answer.author] = seated
                faded = np.exp2(np.float32((answer.at - now) / half_life))
                scores[seats[answer.author] - 1] += weights[i] * faded
    for person in people[:seated]:
        seats[person] = 0
    return people[:seated], scores[:seated]
