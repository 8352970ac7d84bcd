"""The endpoints that answer the desk's questions. None stores anything."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from yanswers_dag.desk.asking import typed_question
from yanswers_dag.desk.desk import Desk
from yanswers_dag.desk.person import Profile
from yanswers_dag.service.guard import MAX_REQUEST_BYTES
from yanswers_dag.service.live import LiveRouter
from yanswers_dag.service.schemas import MAX_FOUND, Experts, Similar, SimilarRequest, Waiting


def lookup_routes(live: LiveRouter, desk: Desk) -> APIRouter:
    routes = APIRouter(max_body_size=MAX_REQUEST_BYTES)

    @routes.post("/similar")
    async def similar(request: SimilarRequest) -> Similar:
        """The earlier threads most likely to answer a question."""
        router = live.router
        question, notes = typed_question(router, **request.model_dump(exclude={"k"}))
        threads = router.similar(question, request.k)
        return Similar(threads=threads, as_of=question.asked_at, notes=router.notes(None) + notes)

    @routes.get("/experts")
    async def experts(
        topic: Annotated[str, Query(max_length=2_000, description="Words, or a tag.")],
        k: Annotated[int, Query(ge=1, le=MAX_FOUND)] = 5,
    ) -> Experts:
        """Those who know a topic, with the threads that show it."""
        router = live.router
        found = router.experts(topic, k)
        return Experts(experts=found, as_of=router.present(), notes=router.notes(None))

    @routes.get("/people/{id_or_name:path}")
    async def person(id_or_name: str) -> Profile:
        """Someone's subjects, load, hours and invitations."""
        await asyncio.to_thread(lambda: (desk.people(), desk.listed()))
        return desk.person(id_or_name, live.router)

    @routes.get("/waiting")
    async def waiting() -> Waiting:
        """The public questions that began to wait, or stalled, in the last 30 days."""
        found, now = await asyncio.to_thread(desk.waiting), live.router.present()
        return Waiting(threads=[each.record(now) for each in found.threads], as_of=now)

    return routes
