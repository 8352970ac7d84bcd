"""The paper's cascade as a scorer: it names those who answered in the question's cluster."""

from pathlib import Path

import numpy as np

from yanswers_dag.features import paper
from yanswers_dag.features.signatures import Signatures
from yanswers_dag.models.clusters import Cascade
from yanswers_dag.models.layout import CASCADE_FILE
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer
from yanswers_dag.plurals import count


class CascadeScorer(Scorer):
    scores_are_chances = True

    def fit(self, past: Past) -> None:
        from yanswers_dag.models.cascade import cascade_of  # A cold route fits nothing.

        clusters = past.read_settings().cascade.clusters
        self._use(past, cascade_of(past.index, past.paper_features, clusters, past.until))
        # The evaluation replays thousands of stored questions, so these are worked out once.
        self._stored_clusters = self.model.clusters_of(past.paper_features)

    def load(self, past: Past, folder: Path) -> None:
        self._use(past, Cascade.load(folder / CASCADE_FILE))

    def _use(self, past: Past, model: Cascade) -> None:
        self.model, self._signatures = model, Signatures(past.index)

    def score(self, request: Request) -> Ranked:
        index, pools = request.past.index, self.model.pools
        if request.is_stored:
            cluster = self._stored_clusters[request.query.row]
        else:
            (cluster,) = self.model.clusters_of(paper.of_query(request.query, self._signatures))
        rows, questions = pools.rows_of(cluster), int(pools.questions[cluster])
        if request.k or request.depth:  # A pool may hold thousands, of whom few are wanted.
            rows = slice(rows.start, min(rows.stop, rows.start + 2 * request.listed))
        people = index.person_rows.find(pools.people[rows])
        # Someone's answers may have been deleted since the fit.
        here = (people >= 0) & (index.debuts.store["answered"].take(people) < request.query.now)
        answers = pools.answers[rows][here]

        def explain(places: np.ndarray) -> list[list[str]]:
            of_cluster = f"of the {count(questions, 'question')} in this one's cluster"
            return [[f"answered {number:,} {of_cluster}"] for number in answers[places].tolist()]

        return Ranked(people[here], answers / (questions + 1), explain)
