"""Replays the test questions, and notes where each method ranked the people who answered."""

from dataclasses import dataclass

import numpy as np

from yanswers_dag.embeddings.space import embed_questions
from yanswers_dag.embeddings.space_fitting import fit_space
from yanswers_dag.evaluation.split import Split
from yanswers_dag.features.extractor import FeatureExtractor
from yanswers_dag.features.replay import replay
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.models import baselines
from yanswers_dag.models.ranker import Ranker, Ranking
from yanswers_dag.retrieval.candidates import CANDIDATES

# How far down the ranker's list is followed.
DEPTH = 1000


@dataclass
class Replayed:
    ranks: dict[str, np.ndarray]  # By method, for each of the split's answerers.
    rankings: list[Ranking]  # The ranker's, for each scored question.


def replay_split(index: PostIndex, split: Split, ranker: Ranker) -> Replayed:
    questions = index.questions.store[split.scored]
    place_of = dict(zip(split.scored.tolist(), range(len(questions)), strict=True))
    answerers = np.split(split.answerers, np.flatnonzero(np.diff(split.lists)) + 1)
    leaders = {
        name: list(baselines.most_active(index, half_life, questions["at"]))
        for name, half_life in baselines.HALF_LIVES.items()
    }
    embeddings = embed_questions(index, fit_space(index, split.cut))
    experts = baselines.experts(index, split.cut)

    def ask(extractor: FeatureExtractor, question: int) -> tuple[Ranking, dict[str, np.ndarray]]:
        query, place = Query.of_stored(index, question), place_of[question]
        people, votes = extractor.candidates(query, DEPTH)
        ranking = ranker.rank(
            extractor.extract(query, people[:CANDIDATES], votes[:CANDIDATES]).features
        )
        people[:CANDIDATES] = people[ranking.order]
        named = {
            "ranker": people,
            **{name: each[place] for name, each in leaders.items()},
            **baselines.by_topic(index, query, extractor.matcher),
            **experts,
        }
        return ranking, {
            name: _ranks(each, query.asker, answerers[place]) for name, each in named.items()
        }

    rankings, ranks = zip(*replay(embeddings, split.scored, ask), strict=True)
    return Replayed(
        {name: np.concatenate([each[name] for each in ranks]) for name in ranks[0]}, list(rankings)
    )


@kernel
def _ranks(named: np.ndarray, asker: int, answerers: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(answerers))
    for i in range(len(answerers)):
        ranks[i], rank = np.inf, 0
        for person in named:
            rank += person != asker
            if person == answerers[i]:
                ranks[i] = rank
                break
    return ranks
