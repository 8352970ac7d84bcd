"""The router that serves: the latest build, and every post sent in since."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Question
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.strangers import first_taken_id
from yanswers_dag.router import Router
from yanswers_dag.tables import Batch

logger = logging.getLogger(__name__)


class UnknownQuestion(YanswersError):
    pass


class TakenId(YanswersError):
    pass


class LiveRouter:
    """Only the event loop touches the router that serves, so routes need no lock and never wait.

    Posts reach a router through the journal alone. So each router, whenever it was loaded, gets
    every post that its build lacks, in one order.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._journal = Journal(home)
        self._posting = asyncio.Lock()
        self.router, self._position = self._load()
        self.is_stale = False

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
            await self._refuse_taken_ids(questions, answers)
            await asyncio.to_thread(self._journal.append, questions, answers)
            await self._catch_up()

    async def _refuse_taken_ids(
        self, questions: Sequence[Question], answers: Sequence[Answer]
    ) -> None:
        # Most posts are new, and need no look into the raw crawl.
        questions = [each for each in questions if self.router.knows(each.question_id)]
        answers = [each for each in answers if self.router.knows_answer(each.answer_id)]
        if not questions and not answers:
            return
        if taken := await asyncio.to_thread(
            first_taken_id, self._home, Batch.of(questions, answers)
        ):
            raise TakenId(
                f"The {taken} belongs to a different stored post, judged by time, author and title "
                "or question. Use the site's own ids, and to update a post, send its original "
                "time. Nothing was stored."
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
        router, position = await asyncio.to_thread(self._load)
        async with self._posting:
            late = await asyncio.to_thread(self._journal.missing_from, router.revision, position)
            self.router, self._position = router, _observe(router, late, position)
        logger.info("Took up build %s.", router.build_id)

    def _load(self) -> tuple[Router, int]:
        router = Router.load(self._home)
        # A build that cannot route must not take over, and no caller should pay for a cold start.
        router.route(Question(question_id="trial", asked_at=router.present(), title="trial"))
        return router, _observe(router, self._journal.missing_from(router.revision), 0)

    async def _catch_up(self) -> None:
        posts = await asyncio.to_thread(
            self._journal.missing_from, self.router.revision, self._position
        )
        self._position = _observe(self.router, posts, self._position)


def _observe(router: Router, posts: list[tuple[int, Question | Answer]], position: int) -> int:
    """Returns the journal's position after these posts."""
    for _, post in posts:
        with suppress(YanswersError):  # An answer whose question has since been deleted.
            router.observe(post)
    return posts[-1][0] if posts else position
