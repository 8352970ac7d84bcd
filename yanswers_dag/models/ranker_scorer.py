"""The ranker as a scorer."""

import logging
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings, TermSpace
from yanswers_dag.models.layout import RANKER_FILE, SPACE_FILE
from yanswers_dag.models.ranker import Ranker
from yanswers_dag.models.reasons import reasons_for
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer

log = logging.getLogger(__name__)


class RankerScorer(Scorer):
    scores_are_chances = True

    def fit(self, past: Past) -> None:
        from yanswers_dag.models.training import train_ranker  # A cold route fits nothing.

        log.info("Fitting a ranker on the earlier posts alone")
        self.model = train_ranker(past.examples)

    def load(self, past: Past, folder: Path) -> None:
        space = TermSpace.load(folder / SPACE_FILE)
        past.embeddings = QuestionEmbeddings.load(past.index, space, folder)
        self.model = Ranker.load(folder / RANKER_FILE)

    def notes(self) -> list[str]:
        rough = (
            "There is too little history to learn from, so people are ranked by recent "
            "activity and the chances are rough."
        )
        return [] if self.model.learned else [rough]

    def score(self, request: Request) -> Ranked:
        extracted = request.extracted
        ranking = self.model.rank(extracted.features, request.allowed)
        people = extracted.people[ranking.order]

        def explain(places: np.ndarray) -> list[list[str]]:
            past, query = request.past, request.query
            question, matches = (request.question, request.tokenised), past.extractor.matches(query)
            return reasons_for(*question, past.index, query, matches, people[places])

        unscored = extracted.candidates[len(extracted.described) : request.depth]
        listed = np.concatenate([people, unscored])
        return Ranked(listed, ranking.probabilities, explain, ranking.pool_chances)
