"""The endpoints."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from yanswers_dag import __version__
from yanswers_dag.desk.desk import Desk
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Question
from yanswers_dag.service.actions import action_routes
from yanswers_dag.service.guard import MAX_REQUEST_BYTES, Guard
from yanswers_dag.service.live import LiveRouter, TakenId, UnknownQuestion
from yanswers_dag.service.lookups import lookup_routes
from yanswers_dag.service.pages import page_routes
from yanswers_dag.service.rendering import fault_of
from yanswers_dag.service.routing import RouteShortcut, routed
from yanswers_dag.service.schemas import (
    Health,
    PostsRequest,
    Refusal,
    Routed,
    RouteRequest,
    Stored,
)

logger = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
MAX_FAULTS_NAMED = 5
PREPARE_SECONDS = 60


def create_app(home: Home, live: LiveRouter, token: str | None, reload_seconds: float) -> FastAPI:
    desk = Desk(home)

    @asynccontextmanager
    async def following_builds(_app: FastAPI) -> AsyncIterator[None]:
        work = live.follow_builds(reload_seconds), _keep_prepared(desk, live)
        tasks = [asyncio.create_task(each) for each in work]
        yield
        for task in tasks:
            task.cancel()

    app = FastAPIOffline(
        title="yanswers",
        summary="Names the few people to ask about a question.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=following_builds,
        exception_handlers={RequestValidationError: _name_the_faults, YanswersError: _refuse},
    )
    # The guard checks the token. This only tells the docs to ask for it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if token else []
    for routes in _endpoints(live), lookup_routes(live, desk):
        app.include_router(routes, dependencies=bearer, responses={"4XX": {"model": Refusal}})
    app.include_router(page_routes(live, desk))
    app.include_router(action_routes(desk, token))
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(RouteShortcut, live=live)
    app.add_middleware(Guard, token=token)
    return app


async def _keep_prepared(desk: Desk, live: LiveRouter) -> None:
    """Once someone uses the desk, its slow parts are worked out before they ask again."""
    while True:
        await asyncio.sleep(PREPARE_SECONDS)
        if desk.is_used:
            with suppress(Exception):  # The next page will meet the same fault, and report it.
                await asyncio.to_thread(
                    lambda: (desk.waiting(), desk.profile_urls(), desk.outcomes())
                )
                desk.periods(live.router)


def _endpoints(live: LiveRouter) -> APIRouter:
    # All are coroutines, so that they run on the event loop: see `LiveRouter`.
    endpoints = APIRouter(max_body_size=MAX_REQUEST_BYTES)

    @endpoints.post("/route")
    async def route(request: RouteRequest) -> Routed:
        """Whom to ask about a question, and why. Stores nothing."""
        return routed(live.router, request)

    @endpoints.post("/posts")
    async def posts(request: PostsRequest) -> Stored:
        """Stores questions and answers on disk, all or none. The next route counts them."""
        questions = [Question(**question.model_dump()) for question in request.questions]
        answers = [Answer(**answer.model_dump()) for answer in request.answers]
        try:
            await live.add(questions, answers)
        except UnknownQuestion as error:
            raise HTTPException(422, str(error)) from None
        except TakenId as error:
            raise HTTPException(409, str(error)) from None
        except (YanswersError, OSError) as error:
            logger.error("Could not store posts: %s", error)
            raise HTTPException(503, "The posts could not be stored. Send them again.") from None
        return Stored(questions=len(questions), answers=len(answers))

    @endpoints.get("/health")
    async def health() -> Health:
        """The age of the model and of the data."""
        router, now = live.router, datetime.now(UTC)
        return Health(
            status="stale" if live.is_stale or live.is_behind_site() else "ok",
            build=router.build_id,
            model_fitted_at=router.fitted_at,
            model_age_seconds=int((now - router.fitted_at).total_seconds()),
            data_ends_at=router.data_ends_at,
            data_age_seconds=int((now - router.data_ends_at).total_seconds()),
            made_up=router.made_up,
        )

    return endpoints


async def _name_the_faults(_request: Request, error: RequestValidationError) -> JSONResponse:
    """One sentence. FastAPI's own reply echoes the input, which may be huge or not encodable."""
    faults = []
    for fault in error.errors()[:MAX_FAULTS_NAMED]:
        place = ".".join(map(str, fault["loc"][1:]))[:100] or "request"
        if fault["type"] == "json_invalid":
            faults.append(f"not JSON at character {place}: {fault['ctx']['error']}")
        else:
            faults.append(f"{place}: {fault['msg'].removeprefix('Value error, ')}")
    return JSONResponse({"detail": "; ".join(faults)}, 422)


async def _refuse(_request: Request, error: YanswersError) -> JSONResponse:
    status, detail = fault_of(error)
    return JSONResponse({"detail": detail}, status)
