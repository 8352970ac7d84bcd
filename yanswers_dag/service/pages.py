"""The desk's pages. Routers are read on the event loop, and files in threads: see `LiveRouter`."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, Request
from starlette.datastructures import QueryParams
from starlette.responses import FileResponse, Response

from yanswers_dag.community.barred import barred_ids
from yanswers_dag.desk.asking import typed_question
from yanswers_dag.desk.desk import Desk
from yanswers_dag.desk.person import UnknownPerson
from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import ARCHIVE_AGE
from yanswers_dag.retrieval.threads import answerers
from yanswers_dag.service.actions import DONE, PAUSES, REFUSED
from yanswers_dag.service.live import LiveRouter
from yanswers_dag.service.rendering import HEADERS, fault_of, render

QUEUE_PAGE, TOPICS_PAGE, EXPERTS, CORE_SHOWN = 10, 30, 8, 12
# How many people the Ask page names: a number, or enough for a chance.
SIZES = {"3": "3 people", "5": "5 people", "10": "10 people", "20": "20 people"} | {
    f"{chance}%": f"Enough for a chance of {chance}%" for chance in (50, 70, 80, 90)
}
Values = dict[str, Any]
View = Callable[[QueryParams], Awaitable[Values]]


def page_routes(live: LiveRouter, desk: Desk) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def page(path: str) -> Callable[[View], View]:
        """Serves a view's values in the template of its name, inside the frame of every page."""

        def register(view: View) -> View:
            @routes.get(path, name=view.__name__)
            async def serve(request: Request) -> Response:
                return await _serve(request, view, live, desk)

            return view

        return register

    @page("/")
    async def waiting(query: QueryParams) -> Values:
        threads, router = (await asyncio.to_thread(desk.waiting, quick=True)).threads, live.router
        week_ago = router.present() - timedelta(days=7)
        lists = {
            "week": [each for each in threads if not each.dismissed and each.since >= week_ago],
            "older": [each for each in threads if not each.dismissed and each.since < week_ago],
            "dismissed": [each for each in threads if each.dismissed],
        }
        shown = query["show"] if query.get("show") in lists else "week"
        paged, rows = _paged(lists[shown], query, QUEUE_PAGE), []
        for thread in paged["rows"]:
            rows.append((thread, None if thread.dismissed else desk.help_for(router, thread)))
            await asyncio.sleep(0)  # Lets waiting routes through.
        return paged | {"rows": rows, "lists": lists, "shown": shown}

    @page("/ask")
    async def ask(query: QueryParams) -> Values:
        size = query["size"] if query.get("size") in SIZES else "5"
        values: Values = {"sizes": SIZES, "size": size, "asked": False, "fault": None}
        if "title" not in query:
            return values
        router = live.router
        title, body, category, tags, asker = (
            query.get(name, "") for name in ("title", "body", "category", "tags", "asker")
        )
        people, threads, notes = [], [], router.notes()[len(router.notes(None)) :]
        try:
            question, more = typed_question(router, title, body, category, tags.split(","), asker)
            threads, notes = router.similar(question), notes + more
            values["asked"] = True
            if size.endswith("%"):
                people = router.route(question, chance=int(size[:-1]) / 100)
            else:
                people = router.route(question, int(size))
        except YanswersError as error:
            values["fault"] = fault_of(error)[1]
        core = desk.core_among(router, [each.user_id for each in people])
        return values | {"people": people, "threads": threads, "notes": notes, "core": core}

    @page("/topics")
    async def topics(query: QueryParams) -> Values:
        everything = await asyncio.to_thread(desk.topics)
        if words := query.get("q", "").strip():
            router = live.router
            experts = router.experts(words, EXPERTS)
            try:
                named = desk.find(words, router)
            except UnknownPerson:
                named = None
            spellings = words.lower(), "-".join(words.lower().split())
            known = [each for each in everything if each.topic.lower() in spellings]
            core = desk.core_among(router, [each.user_id for each in experts])
            found = {"experts": experts, "named": named, "core": core}
            return found | {"words": words, "rows": known}
        lists = {
            "all": everything,
            "resting": [each for each in everything if each.rests_on_one],
            "deserted": [each for each in everything if each.is_deserted],
        }
        shown = query["show"] if query.get("show") in lists else "all"
        paged = _paged(lists[shown], query, TOPICS_PAGE)
        return paged | {"words": "", "lists": lists, "shown": shown}

    @page("/person")
    async def person(query: QueryParams) -> Values:
        await asyncio.to_thread(desk.listed)
        return {"profile": desk.person(query.get("id", ""), live.router), "pauses": PAUSES}

    @page("/load")
    async def load(_query: QueryParams) -> Values:
        outcomes = await asyncio.to_thread(desk.outcomes)
        barred = await asyncio.to_thread(barred_ids, desk.home)
        router = live.router
        now = desk.load(router)
        core = answerers(router.past.index, now.core[:CORE_SHOWN])
        return {
            "load": now,
            "core": list(zip(core, now.answers[now.core].tolist(), strict=False)),
            "periods": desk.periods(router),
            "outcomes": outcomes,
            "barred": barred,
        }

    @routes.get("/report")
    async def report(request: Request) -> Response:
        if not desk.home.report.exists():
            return await _serve(request, _no_report, live, desk)
        # The report has a policy of its own, which allows its inline styles.
        headers = HEADERS | {"Content-Security-Policy": "frame-ancestors 'none'"}
        return FileResponse(desk.home.report, headers=headers)

    return routes


async def _no_report(_query: QueryParams) -> Values:
    raise YanswersError("There is no report yet. `yanswers run` writes it.")


async def _serve(request: Request, view: View, live: LiveRouter, desk: Desk) -> Response:
    frame = {
        "page": view.__name__,
        "query": request.query_params,
        "here": f"{request.scope['path'][1:]}?{request.query_params}",
        "now": live.router.present(),
        "made_up": live.router.made_up,
        "is_archive": live.router.present() < datetime.now(UTC) - ARCHIVE_AGE,
        "done": unquote(request.cookies.get(DONE, "")),
        "refused": unquote(request.cookies.get(REFUSED, "")),
        "community": desk.home.path.name,
    }
    try:
        frame["community"], frame["profile_urls"] = await asyncio.to_thread(
            lambda: (desk.community(), desk.profile_urls())
        )
        response = render(f"{view.__name__}.html", frame | await view(request.query_params))
    except YanswersError as error:
        status, fault = fault_of(error)
        response = render("fault.html", frame | {"fault": fault}, status)
    for name in {DONE, REFUSED} & request.cookies.keys():
        response.delete_cookie(name)
    return response


def _paged(rows: list, query: QueryParams, size: int) -> Values:
    pages, asked = max(ceil(len(rows) / size), 1), query.get("page", "")[:9]
    number = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    return {"rows": rows[(number - 1) * size : number * size], "number": number, "pages": pages}
