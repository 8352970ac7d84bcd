"""The routing methods by name. Each is imported only when it is used, so a cold route is quick."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yanswers_dag.posts import Post

if TYPE_CHECKING:
    from yanswers_dag.models.scorer import Past, Scorer

DEFAULT = "ranker"
# A run fits and publishes these. The others are fitted when they are first asked for.
MODELS = {
    "ranker": "yanswers_dag.models.ranker_scorer:RankerScorer",
    "cascade": "yanswers_dag.models.cascade_scorer:CascadeScorer",
}
BASELINES = {
    "most answers": "yanswers_dag.models.baselines:MostAnswers",
    "active this week": "yanswers_dag.models.baselines:ActiveThisWeek",
    "active this month": "yanswers_dag.models.baselines:ActiveThisMonth",
    "active in these tags": "yanswers_dag.models.baselines:ActiveInTags",
    "answered similar text": "yanswers_dag.models.baselines:SimilarText",
    "z-score": "yanswers_dag.models.baselines:ZScore",
    "HITS": "yanswers_dag.models.baselines:Hits",
    "ExpertiseRank": "yanswers_dag.models.baselines:ExpertiseRank",
}
METHODS = MODELS | BASELINES


class Scorers:
    """Every method, fitted on one past."""

    def __init__(self, past: "Past", published: Path | None = None) -> None:
        self.past = past
        self._fitted: dict[str, Scorer] = {}
        if published:
            for name in MODELS:
                self._fitted[name] = scorer = _ours(name)
                scorer.load(past, published)

    def __getitem__(self, method: str) -> "Scorer":
        if method not in self._fitted:
            if method in METHODS:
                scorer = _ours(method)
            else:
                from yanswers_dag.models.outside import outside_scorer  # It needs Polars.

                scorer = outside_scorer(method, self.past.read_settings().evaluation.methods)
            scorer.fit(self.past)
            self._fitted[method] = scorer
        return self._fitted[method]

    def observe(self, post: Post) -> None:
        for scorer in self._fitted.values():
            scorer.observe(post)


def _ours(name: str) -> Any:
    return pkgutil.resolve_name(METHODS[name])()
