"""What the pages' forms do: sign in, invite, dismiss, pause and opt out."""

import asyncio
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from yanswers_dag.community.roster import opt_in
from yanswers_dag.community.wishes import WishStore
from yanswers_dag.desk.desk import Desk
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.invite import invite_one
from yanswers_dag.invitations.record import Record
from yanswers_dag.reports import wording as say
from yanswers_dag.service.guard import is_token, session_cookie
from yanswers_dag.service.rendering import fault_of, render

MAX_FORM_BYTES = 100_000
SESSION = timedelta(days=30)
PAUSES = {"7": "a week", "14": "two weeks", "30": "a month", "90": "three months"}
# What an action came to goes to the next page in one of these cookies.
DONE, REFUSED = "yanswers-done", "yanswers-refused"
_OWN_PAGE = re.compile(r"[a-z]*(\?[^\r\n]*)?")


def action_routes(desk: Desk, token: str | None) -> APIRouter:
    routes = APIRouter(include_in_schema=False, max_body_size=MAX_FORM_BYTES)

    @routes.post("/sign-in")
    async def sign_in(request: Request) -> Response:
        form = await _form(request)
        response, given = _back(form), form.get("token", "").strip()
        if token is None:
            return response
        if not is_token(given, token):
            fault = "That token is wrong."
            if odd := next((letter for letter in given if not letter.isascii()), None):
                fault += f" It holds {odd}, which no token does. Copy it again as plain text."
            return render("sign_in.html", {"back": form.get("back", ""), "fault": fault}, 401)
        response.set_cookie(
            *session_cookie(token),
            max_age=int(SESSION.total_seconds()),
            httponly=True,
            secure=request.headers.get("origin", "").startswith("https:"),
        )
        return response

    @routes.post("/act")
    async def act(request: Request) -> Response:
        form = await _form(request)
        try:
            cookie, said = DONE, await asyncio.to_thread(_act, desk.home, form)
        except YanswersError as error:
            cookie, said = REFUSED, fault_of(error)[1]
        response = _back(form)
        response.set_cookie(cookie, quote(said[:400], errors="replace"), max_age=60, httponly=True)
        return response

    return routes


def _act(home: Home, form: dict[str, str]) -> str:
    match form:
        case {"action": "invite", "question_id": question_id, "user_id": user_id}:
            invited = invite_one(home, question_id, user_id)
            if invited.fault:
                raise YanswersError(invited.fault)
            return f"Invited {invited.invitations[0].name or user_id}."
        case {"action": "dismiss", "question_id": question_id}:
            Record(home).dismiss(question_id)
            return "Dismissed. Nobody will be invited to it, unless you restore it from Dismissed."
        case {"action": "restore", "question_id": question_id}:
            Record(home).restore(question_id)
            return "Restored."
        case {"action": "pause", "user_id": user_id, "days": days} if days in PAUSES:
            until = datetime.now(UTC) + timedelta(days=int(days))
            WishStore(home).pause(user_id, until)
            return f"Paused until {say.date(until)}."
        case {"action": "opt-out", "user_id": user_id}:
            WishStore(home).opt_out(user_id)
            return "Opted out. They will not be named or invited."
        case {"action": "resume", "user_id": user_id}:
            opt_in(home, user_id)
            return "They can be named and invited again."
    raise YanswersError("That form was incomplete, so nothing was done.")


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def _back(form: dict[str, str]) -> Response:
    """Relative, so that it works under a proxy's prefix, and never to another site."""
    page = form.get("back", "")
    return RedirectResponse("./" + page.rstrip("?") * bool(_OWN_PAGE.fullmatch(page)), 303)
