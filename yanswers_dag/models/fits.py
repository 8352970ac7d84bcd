"""Keeps a route as of a past moment away from models that were fitted on what came after it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from yanswers_dag.home import Home
from yanswers_dag.index.containers import before
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.models.plugins import look_in
from yanswers_dag.models.registry import Scorers
from yanswers_dag.models.scorer import Past, Tables
from yanswers_dag.posts import Post
from yanswers_dag.raw.observed import Observed
from yanswers_dag.store.raw import RawCrawl

if TYPE_CHECKING:
    from yanswers_dag.settings import Settings

# A fit takes seconds, so past moments share a few: after this share of the questions (where the
# evaluation cuts), after half as many, and so on.
LATEST_CHECKPOINT = 0.8


class Fits:
    """The published scorers, and any that were fitted on less, over one index."""

    def __init__(
        self, home: Home, folder: Path, index: PostIndex, fitted_at: float, observed: Observed
    ) -> None:
        self._home, self._built_questions = home, index.questions.size
        self._observed = observed
        # The published models cannot have learned from a post that came after their fit.
        until = float(np.nextafter(min(index.ends_at, fitted_at), np.inf))
        self.published = Scorers(Past(index, until, self._tables, self._settings), folder)
        self._all = {until: self.published}
        self._checkpoints: list[float] = []

    def is_replay(self, query: Query) -> bool:
        """Whether the query's moment is past, or its question was in the build."""
        return query.now < self.published.past.until or 0 <= query.row < self._built_questions

    def before(self, until: float) -> Scorers:
        """Fitted on the posts before exactly that moment, unless the published ones saw less."""
        until = min(until, self.published.past.until)
        if until not in self._all:
            self._all[until] = Scorers(replace(self.published.past, until=until))
        return self._all[until]

    def at_checkpoint(self, now: float) -> Scorers:
        """Fitted at the latest checkpoint up to `now`, whichever routes came before."""
        if not self._checkpoints:
            past = self.published.past
            store = past.index.questions.store
            rows = before(past.index.all_questions.arrays, EVERYONE, store, past.until)
            places = int(LATEST_CHECKPOINT * len(rows)) >> np.arange(len(rows).bit_length())
            self._checkpoints = [*store["at"][rows[places]].tolist(), -np.inf]
        return self.before(next(moment for moment in self._checkpoints if moment <= now))

    def observe(self, post: Post, tokenised: Tokenised) -> None:
        """To be called once the post is in the index."""
        for scorers in self._all.values():
            scorers.past.follow(tokenised)
            scorers.observe(post)

    # Only a scorer that is fitted here needs these two, and a cold route must not wait for them.

    def _tables(self) -> Tables:
        from yanswers_dag.models.timeline import with_posts

        raw = RawCrawl(self._home)
        return with_posts(raw.questions(), raw.answers(), self._observed.posts)

    def _settings(self) -> "Settings":
        from yanswers_dag.settings import load_settings

        look_in(self._home.path)
        return load_settings(self._home)
