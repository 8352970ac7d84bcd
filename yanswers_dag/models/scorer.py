"""The interface of every routing method: the ranker, the cascade, the baselines and your own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings, embed_questions
from yanswers_dag.features import paper
from yanswers_dag.features.extractor import BLOCK, Extracted, FeatureExtractor
from yanswers_dag.index.parallel import map_ahead
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.posts import Post, Question
from yanswers_dag.retrieval.candidates import CANDIDATES
from yanswers_dag.retrieval.top import top

if TYPE_CHECKING:
    import polars as pl

    from yanswers_dag.features.examples import Examples
    from yanswers_dag.settings import Settings

Tables = tuple["pl.LazyFrame", "pl.LazyFrame"]  # Questions and answers.


@dataclass
class Past:
    """What a scorer learns from: the posts before `until`. Each part is made when first used.

    Our own scorers share an index that goes on past `until`, and read it only as of a moment.
    A scorer from outside gets a `Past` that holds no later post at all (see `outside.py`).
    """

    index: PostIndex
    until: float
    read_tables: Callable[[], Tables]
    read_settings: Callable[[], "Settings"]

    @property
    def questions(self) -> "pl.DataFrame":
        return self.read_tables()[0].collect()

    @property
    def answers(self) -> "pl.DataFrame":
        return self.read_tables()[1].collect()

    @cached_property
    def examples(self) -> "Examples":
        """The ranker's training set."""
        from yanswers_dag.features.examples import examples_of  # A cold route fits nothing.

        return examples_of(self.index, self.until)

    @cached_property
    def embeddings(self) -> QuestionEmbeddings:
        from yanswers_dag.embeddings.space_fitting import fit_space

        return embed_questions(self.index, fit_space(self.index, self.until))

    @cached_property
    def paper_features(self) -> np.ndarray:
        """A row for each question of the index, as of the moment before that question."""
        return paper.of_all_questions(self.index)

    @cached_property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.embeddings)

    def follow(self, added: Tokenised) -> None:
        """Keeps the embeddings in step with posts that were just added to the index."""
        if "embeddings" in vars(self) and len(added.questions):
            self.embeddings.embed(self.index.question_rows.find(added.questions["key"]))


@dataclass
class Request:
    """A question to route, and the moment as of which it is routed."""

    past: Past
    question: Question
    query: Query
    k: int = 0  # At least this many people are wanted, if the method has them.
    # Marks who may be named among some people, and rules out `most_barred` at the most.
    may_name: Callable[[np.ndarray], np.ndarray] = lambda people: np.ones(len(people), bool)
    most_barred: int = 0
    # The evaluation gives only the id and time of a stored question, as the index has the rest,
    # and wants this many people listed, scored or not.
    is_stored: bool = False
    depth: int = 0

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.query.now, UTC)

    @cached_property
    def tokenised(self) -> Tokenised:
        return Tokenised.of(self.question)

    @property
    def listed(self) -> int:
        """How many candidates it takes."""
        return max(self.k + self.most_barred, self.depth, CANDIDATES)

    @cached_property
    def usual(self) -> Extracted:
        """The candidates, with the features of the usual number of them."""
        return self.past.extractor.extract(self.query, depth=self.listed)

    @cached_property
    def allowed(self) -> np.ndarray:
        return self.may_name(self.usual.candidates)

    @cached_property
    def extracted(self) -> Extracted:
        """With the features of more candidates than usual, if it takes more to name `k`."""
        size = min(int(self.allowed.cumsum().searchsorted(self.k)) + 1, len(self.allowed))
        if size <= CANDIDATES:
            return self.usual
        return self.past.extractor.extract(self.query, size, self.listed)

    @property
    def features(self) -> tuple[list[str], np.ndarray]:
        """The candidates' user ids, and a row of the ranker's features for each."""
        return self.past.index.ids_of(self.extracted.people), self.extracted.features


def extracted_ahead(requests: Iterable[Request]) -> Iterator[Request]:
    """The same requests, whose features other threads work out while the caller uses them."""

    def blocks() -> Iterator[tuple[FeatureExtractor, list[Request]]]:
        for extractor, alike in groupby(requests, lambda request: request.past.extractor):
            while block := list(islice(alike, BLOCK)):
                yield extractor, block

    def extract(work: tuple[FeatureExtractor, list[Request]]) -> list[Request]:
        extractor, block = work
        queries, depth = [each.query for each in block], max(each.listed for each in block)
        places = np.ones((len(block), CANDIDATES), bool)
        for each, usual in zip(block, extractor.extract_all(queries, places, depth), strict=True):
            each.usual = usual._replace(candidates=usual.candidates[: each.listed])
        return block

    return chain.from_iterable(map_ahead(extract, blocks()))


class Ranked(NamedTuple):
    """Scores as arrays, best first, which is much quicker than a dictionary of user ids."""

    people: np.ndarray  # Rows in the index.
    scores: np.ndarray
    # Gives the reasons for the people at these places in the list.
    explain: Callable[[np.ndarray], list[list[str]]] | None = None
    # The chances that the first one, two, three... include an answerer.
    pool_chances: np.ndarray | None = None

    @classmethod
    def best(cls, people: np.ndarray, scores: np.ndarray, size: int) -> "Ranked":
        chosen = top(scores, size)
        return cls(people[chosen], scores[chosen])

    @property
    def shares(self) -> np.ndarray:
        """Each score's share of them all, counting from the lowest if any is negative."""
        above = self.scores - self.scores.min(initial=0)
        return above / (above.sum() or 1)


class Scorer(ABC):
    """A way to route questions. It is fitted once, and then follows the posts as they come."""

    scores_are_chances = False

    def fit(self, past: Past) -> None:
        """Learns from earlier posts. By default, it observes each of them in time order."""
        if type(self).observe is not Scorer.observe:
            from yanswers_dag.models.timeline import posts_in_order  # It needs Polars.

            for post in posts_in_order(*past.read_tables()):
                self.observe(post)

    def observe(self, post: Post) -> None:  # noqa: B027
        """Is shown each later post. An answer is shown a second time when it is accepted."""

    @abstractmethod
    def score(self, request: Request) -> Mapping[str, float] | Ranked:
        """Scores by user id, the higher the likelier to answer. Those left out are not named."""

    def notes(self) -> list[str]:
        """What a reader of its suggestions should know."""
        if self.scores_are_chances:
            return []
        return ["This method gives no chances, so each figure is a share of its scores."]

    def rank(self, request: Request) -> Ranked:
        """The scores in order. The caller skips the asker, and any who may not be named."""
        scores = self.score(request)
        if isinstance(scores, Ranked):
            return scores
        if not hasattr(scores, "items"):
            raise TypeError(f"score() must give scores by user id, not a {type(scores).__name__}.")
        scores = dict(scores.items())  # A pandas Series will do too.
        ids = ["" if user_id is None else str(user_id) for user_id in scores]
        people = request.past.index.person_rows.find(keys_of(ids))
        values = np.fromiter(scores.values(), float, len(ids))
        known = (people >= 0) & np.isfinite(values)
        return Ranked.best(people[known], values[known], len(ids))
