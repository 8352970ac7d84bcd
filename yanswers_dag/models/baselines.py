"""What an engineer would try first, and the expertise scores of the paper's references."""

from abc import abstractmethod

import numpy as np

from yanswers_dag.community.graph import expertise
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer
from yanswers_dag.posts import Post
from yanswers_dag.retrieval.matching import WINDOW

# How many people each baseline names.
DEPTH = 200
# Only this many of a tag's latest questions count, so that a huge tag stays cheap.
LATEST_TAGGED = 600
# A long history is counted in pieces, so that it is never all copied at once.
ANSWERS_A_PIECE = 100_000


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
            self._totals, self._counted = np.full(index.people.size, -np.inf), 0
            self._leaders = Ranked(np.zeros(0, np.int32), np.zeros(0))
        rows = before(index.all_answers.arrays, EVERYONE, index.answers.store, now)
        for start in range(self._counted, len(rows), ANSWERS_A_PIECE):
            new = index.answers.store.take(rows[start : start + ANSWERS_A_PIECE])
            new = new.compress(new["place"] != NOT_COUNTED)
            # Later answers gain weight in place of earlier ones losing it. Logs avoid overflow.
            np.logaddexp2.at(self._totals, new["author"], new["at"] / self.half_life)
            # Totals only rise, so only those who just answered can join the leaders.
            people, _ = np.unique(
                np.append(self._leaders.people, new["author"]), return_counts=True
            )
            self._leaders = Ranked.best(people, self._totals[people], DEPTH)
        self._now, self._counted = now, len(rows)
        return Ranked(self._leaders.people, np.exp2(self._leaders.scores - now / self.half_life))


class ActiveThisWeek(MostAnswers):
    half_life = 7 * DAY


class ActiveThisMonth(MostAnswers):
    half_life = 30 * DAY


class ActiveInTags(Scorer):
    """Recent answers under the question's tags, or else its category. Rare tags count for more."""

    def score(self, request: Request) -> Ranked:
        index, query = request.past.index, request.query
        store, threads, weights = index.questions.store, [], []
        asked = min(len(before(index.all_questions.arrays, EVERYONE, store, query.now)), WINDOW)
        for term in query.terms[query.kinds == TAG].tolist() or [query.category]:
            tagged = before(index.questions_with.arrays, term, store, query.now)
            threads.append(tagged[-LATEST_TAGGED:])
            idf = 1 + max(np.log((asked + 1) / (len(tagged) + 1)), 0)
            weights.append(np.full(len(threads[-1]), idf, np.float32))
        return _answerers_of(request, np.concatenate(threads), np.concatenate(weights), 30 * DAY)


class SimilarText(Scorer):
    """Answers to the questions that share the most rare terms with this one."""

    def score(self, request: Request) -> Ranked:
        matches = request.matches
        return _answerers_of(request, matches.neighbours, matches.similarity, np.inf)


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


def _answerers_of(
    request: Request, threads: np.ndarray, weights: np.ndarray, half_life: float
) -> Ranked:
    index, now = request.past.index, request.query.now
    seats, answers = np.zeros(index.people.size, np.int32), index.answers.store
    votes = _vote(*index.answers_to.arrays, answers, threads, weights, now, half_life, seats)
    return Ranked.best(*votes, DEPTH)


@kernel
def _vote(
    spans: np.ndarray,
    items: np.ndarray,
    answers: np.ndarray,
    threads: np.ndarray,
    weights: np.ndarray,
    now: float,
    half_life: float,
    seats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most = 0
    for thread in threads:
        most += spans[thread].size
    people, scores, seated = np.empty(most, np.int32), np.zeros(most, np.float32), 0
    for i in range(len(threads)):
        span = spans[threads[i]]
        for at in range(span.start, span.start + span.size):
            answer = answers[items[at]]
            if answer.at < now and answer.place != NOT_COUNTED:
                if not seats[answer.author]:
                    people[seated] = answer.author
                    seated += 1
                    seats[answer.author] = seated
                scores[seats[answer.author] - 1] += weights[i] * np.exp2(
                    (answer.at - now) / half_life
                )
    return people[:seated], scores[:seated]
