"""The page's addresses. Its own files are open to all; whatever tells of the project is under /api/."""

import json
from collections.abc import Awaitable, Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import gtd
from gtd import diagram
from gtd_drivers.events import plain
from gtd_drivers.web import actions, diffs, documents, history
from gtd_drivers.web.access import API, Keys
from gtd_drivers.web.colours import colours
from gtd_drivers.web.follower import Follower
from gtd_drivers.web.subjects import Subject
from gtd_drivers.web.updates import Updates, Viewers

MAX_CACHED_DIAGRAMS = 64
# A longer file comes plain at first, so that it can be read while its colours are worked out.
MAX_CHARACTERS_COLOURED_AT_ONCE = 40_000

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def application(subject: Subject, keys: Keys, viewers: Viewers) -> Starlette:
    """Return the page's routes, which leave it to `AccessControl` to say who may use them."""
    api = _Api(subject, keys, viewers)
    readings = (api.updates, api.files, api.lines, api.history, api.turn, api.workflow, api.diagram)
    routes = [
        *(Route(f"{API}{reading.__name__}", _as_json(reading)) for reading in readings),
        Route(API + "actions/{action}", _as_json(api.act), methods=["POST"]),
        Route("/ticket", _as_json(api.redeem), methods=["POST"]),
        Route("/diagram.css", Response(diagram.stylesheet(), media_type="text/css")),
        *_own_files(Path(__file__).with_name("static")),
    ]
    return Starlette(routes=routes)


def _own_files(folder: Path) -> Iterator[Route]:
    """Read them once, so that an agent that works on gtd itself cannot change a page that holds the token."""
    for file in folder.rglob("*"):
        if media_type := _MEDIA_TYPES.get(file.suffix):
            path = f"/{file.relative_to(folder).as_posix()}".removesuffix("index.html")
            yield Route(path, Response(file.read_bytes(), media_type=media_type))


class _Api:
    def __init__(self, subject: Subject, keys: Keys, viewers: Viewers) -> None:
        self._subject = subject
        self._keys = keys
        self._viewers = viewers
        self._one_colouring = anyio.CapacityLimiter(1)
        self._chart: gtd.Chart | None = None

    async def updates(self, request: Request) -> Response:
        return Updates(self._subject, _job(request), self._viewers)

    async def files(self, request: Request) -> object:
        follower, query = await self._follower(request), request.query_params
        base, tip = query.get("base", ""), query.get("tip", "")
        return await anyio.to_thread.run_sync(lambda: diffs.changed_files(follower.git, base, tip))

    async def lines(self, request: Request) -> object:
        follower, query = await self._follower(request), request.query_params
        file = await anyio.to_thread.run_sync(
            lambda: diffs.file_lines(follower.git, query.get("old"), query.get("new"))
        )
        colour = partial(anyio.to_thread.run_sync, colours, query.get("path", ""), file, abandon_on_cancel=True)
        if "colours" in query:
            return await colour(limiter=self._one_colouring)
        is_short = sum(map(len, file.lines)) <= MAX_CHARACTERS_COLOURED_AT_ONCE
        return {**file._asdict(), "colours": await colour() if is_short else None}

    async def history(self, request: Request) -> object:
        follower, log = await self._follower(request), await self._subject.history(_job(request))
        return await follower.ask(partial(history.listing, log))

    async def turn(self, request: Request) -> object:
        follower = await self._follower(request)
        return await follower.ask(partial(history.turn, follower.git, request.query_params.get("commit", "")))

    async def workflow(self, request: Request) -> object:
        follower = await self._follower(request)
        chart = await anyio.to_thread.run_sync(diagram.read_chart, follower.directory, follower.env)
        if chart != self._chart:
            self._chart, self._draw = chart, lru_cache(MAX_CACHED_DIAGRAMS)(partial(diagram.for_page, chart))
        return diagram.details(chart)

    async def diagram(self, request: Request) -> object:
        if not self._chart:
            await self.workflow(request)
        unfolded = frozenset(request.query_params.getlist("unfold"))
        return await anyio.to_thread.run_sync(self._draw, unfolded, abandon_on_cancel=True)

    async def act(self, request: Request) -> object:
        if not self._subject.acts:
            return _json({"message": "This page only shows the process. To act, run `gtd-loop --web`."}, 403)
        body = await _body(request)
        # A merge runs the tests, which Ctrl-C should not have to wait for.
        with anyio.CancelScope() as scope, self._viewers.admitted(scope):
            await actions.act(self._subject, _job(request), request.path_params["action"], body)
            self._viewers.revision += 1
            return {"revision": self._viewers.revision}
        return _json({"message": "gtd was stopped before this was done."}, 503)

    async def redeem(self, request: Request) -> object:
        body = await _body(request)
        if self._keys.redeem(actions.field(body, "ticket", str), actions.field(body, "key", str)):
            return {}
        return _json({"message": "Open the address that gtd printed in the terminal."}, 401)

    async def _follower(self, request: Request) -> Follower:
        return await self._subject.follower(_job(request))


def _as_json(endpoint: Callable[[Request], Awaitable[object]]) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            result = await endpoint(request)
        except (gtd.GtdError, OSError) as error:
            return _json(documents.problem(error), 400 if isinstance(error, gtd.UsageError) else 409)
        return result if isinstance(result, Response) else _json(plain(result))

    return answer


def _json(content: object, status: int = 200) -> Response:
    # Not JSONResponse, which cannot encode a file's name that is not UTF-8.
    return Response(json.dumps(content), status, media_type="application/json")


async def _body(request: Request) -> actions.Body:
    try:
        body = await request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise gtd.UsageError("the request must be a JSON object")
    return body


def _job(request: Request) -> str | None:
    return request.query_params.get("job")
