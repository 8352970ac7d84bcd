"""The router that serves: the latest build, and every post sent in since."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Post, Question, key_of
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.posted import first_taken_id
from yanswers_dag.router import Router
from yanswers_dag.settings import load_settings
from yanswers_dag.store.raw import RawCrawl

logger = logging.getLogger(__name__)


class UnknownQuestion(YanswersError):
    pass


class TakenId(YanswersError):
    pass


class LiveRouter:
    """Only the event loop changes the router that serves, so routes need no lock and never wait.

    Posts reach a router through the journal alone. So each router, whenever it was loaded, gets
    every post that its build lacks, in one order.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._journal = Journal(home)
        self._posting = asyncio.Lock()
        self.router = self._load()
        self.is_stale = False

    def is_behind_site(self) -> bool:
        """An archive is old by nature. A site's data that is old means that crawls have stopped."""
        days = load_settings(self._home).service.stale_days
        is_old = self.router.data_ends_at < datetime.now(UTC) - timedelta(days=days)
        return is_old and bool(RawCrawl(self._home).sources)

    async def add(self, questions: Sequence[Question], answers: Sequence[Answer]) -> None:
        """Stores all of the posts or none. On return, they are on disk and routes know them."""
        async with self._posting:
            new = {question.question_id for question in questions}
            for answer in answers:
                if answer.question_id not in new and not self.router.knows(answer.question_id):
                    raise UnknownQuestion(
                        f"Answer {answer.answer_id} is to question {answer.question_id}, which is "
                        "unknown. Send the question first, or with it. Nothing was stored."
                    )
            await self._refuse_taken_ids([*questions, *answers])
            await asyncio.to_thread(self._journal.append, questions, answers)
            await _catch_up(self.router)

    async def _refuse_taken_ids(self, posts: Sequence[Post]) -> None:
        # Most posts are new, and need no look into the raw crawl.
        counts = Counter(map(key_of, posts))
        reused = [p for p in posts if counts[key_of(p)] > 1 or self.router.knows_post(p)]
        if reused and (taken := await asyncio.to_thread(first_taken_id, self._home, reused)):
            raise TakenId(
                f"The {taken} belongs to a different post, judged by time, author and title or "
                "question. Use the site's own ids, and to update a post, send its original time. "
                "Nothing was stored."
            )

    async def follow_builds(self, every_seconds: float) -> None:
        while True:
            await asyncio.sleep(every_seconds)
            try:
                await self._take_up_latest()
                self.is_stale = False
            except Exception as error:  # Whatever is wrong with it, the last good build serves.
                if not self.is_stale:
                    logger.warning(
                        "Could not take up the new build, and will keep trying: %s", error
                    )
                self.is_stale = True

    async def _take_up_latest(self) -> None:
        if Router.latest_build_id(self._home) == self.router.build_id:
            return
        router = await asyncio.to_thread(self._load)
        async with self._posting:
            await _catch_up(router)
            self.router = router
        logger.info("Took up build %s.", router.build_id)

    def _load(self) -> Router:
        router = Router.load(self._home)
        # A build that cannot route must not take over, and no caller should pay for a cold start.
        router.route(Question(question_id="trial", asked_at=router.present(), title="trial"))
        return router


async def _catch_up(router: Router) -> None:
    router.catch_up(*await asyncio.to_thread(router.missing_posts))
