"""`POST /route`, which is asked for far more often than anything else."""

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yanswers_dag.desk.asking import typed_question
from yanswers_dag.errors import YanswersError
from yanswers_dag.router import Router
from yanswers_dag.service.live import LiveRouter
from yanswers_dag.service.schemas import Routed, RouteRequest

DEFAULT_PEOPLE = 5
JSON = "application/json"


def routed(router: Router, request: RouteRequest) -> Routed:
    question, notes = typed_question(
        router, request.title, request.body, request.category, request.tags, request.asker
    )
    people = router.route(
        question,
        request.k or DEFAULT_PEOPLE,
        chance=request.chance,
        method=request.method,
        spare_core=request.spare_core,
    )
    notes = router.notes(request.method) + notes
    return Routed(suggestions=people, as_of=question.asked_at, notes=notes)


class RouteShortcut:
    """Answers a sound request itself, which saves a third of what serving adds to a route.

    Any other goes on to the endpoint, which words every refusal.
    """

    def __init__(self, app: ASGIApp, live: LiveRouter) -> None:
        self._app, self._live = app, live

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _is_plain_route(scope):
            return await self._app(scope, receive, send)
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return None

        async def receive_again() -> Message:
            return {"type": "http.request", "body": body}

        try:
            reply = routed(self._live.router, RouteRequest.model_validate_json(body))
        except (ValidationError, YanswersError):
            return await self._app(scope, receive_again, send)
        return await Response(reply.model_dump_json(), media_type=JSON)(scope, receive, send)


def _is_plain_route(scope: Scope) -> bool:
    if (scope.get("method"), scope.get("path")) != ("POST", "/route"):
        return False
    headers = dict(scope["headers"])
    # The guard has checked a stated length. FastAPI counts the bytes of any other body.
    return headers.get(b"content-type") == JSON.encode() and b"content-length" in headers
