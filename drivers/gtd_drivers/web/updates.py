"""What is pushed to an open page: lines of JSON, in one response that goes on until either side leaves."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

import anyio
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

import gtd
from gtd_drivers.record.transcripts import LIVE_TRANSCRIPT
from gtd_drivers.web.documents import Document
from gtd_drivers.web.subjects import Subject
from gtd_drivers.web.transcripts import TranscriptReader

LOOK_SECONDS = 0.05
HEARTBEAT_SECONDS = 2
RELOAD_SECONDS = 3

Push = Callable[[Document], Awaitable[None]]


class Viewers:
    """The pages that are open."""

    def __init__(self) -> None:
        self._scopes: set[anyio.CancelScope] = set()
        self._dismissed = False
        self.revision = 0
        """Counts the actions. A page that has acted waits for an update that knows of it."""

    @contextmanager
    def admitted(self, scope: anyio.CancelScope) -> Iterator[None]:
        self._scopes.add(scope)
        if self._dismissed:
            scope.cancel()
        try:
            yield
        finally:
            self._scopes.remove(scope)

    def __len__(self) -> int:
        return len(self._scopes)

    def dismiss(self) -> None:
        """End every response, so that the server can."""
        self._dismissed = True
        for scope in self._scopes:
            scope.cancel()

    async def gone(self) -> None:
        """Return when no page has been open for as long as a reload takes."""
        last_seen = anyio.current_time()
        while anyio.current_time() - last_seen < RELOAD_SECONDS:
            await anyio.sleep(LOOK_SECONDS)
            if self._scopes:
                last_seen = anyio.current_time()


class Updates(Response):
    """Each line holds what has changed of `revision`, `overview`, `now` and `activity`; a heartbeat is empty."""

    def __init__(self, subject: Subject, job: str | None, viewers: Viewers) -> None:
        super().__init__()
        self._subject = subject
        self._job = job
        self._viewers = viewers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def push(update: Document) -> None:
            await send({"type": "http.response.body", "body": f"{json.dumps(update)}\n".encode(), "more_body": True})

        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/jsonl")]})
        async with anyio.create_task_group() as tasks:
            with self._viewers.admitted(tasks.cancel_scope):
                # Apart, so that a slow reading of the repository holds up neither the agent's words nor the heartbeat.
                for source in (self._state, self._activity, _heartbeat):
                    tasks.start_soon(source, push)
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()
        await send({"type": "http.response.body"})

    async def _state(self, push: Push) -> None:
        sent: Document = {}
        while True:
            revision = self._viewers.revision
            # In this order, a run that is said to be over has its last landing in `now`.
            overview = await self._subject.overview(self._job)
            latest: Document = {"revision": revision, "overview": overview, "now": None}
            with suppress(gtd.UsageError):  # A job that has no worktree.
                if self._job or "jobs" not in overview:
                    follower = await self._subject.follower(self._job)
                    latest["now"] = await follower.now(afresh=revision != sent.get("revision", revision))
            if changed := {key: value for key, value in latest.items() if key not in sent or sent[key] != value}:
                await push(changed)
            sent = latest
            await anyio.sleep(LOOK_SECONDS)

    async def _activity(self, push: Push) -> None:
        reader = None
        while True:
            with suppress(gtd.UsageError):
                if git_dir := (await self._subject.follower(self._job)).git_dir:
                    reader = reader or TranscriptReader(git_dir / LIVE_TRANSCRIPT)
                    entries, replaced = await anyio.to_thread.run_sync(reader.read)
                    if entries or replaced:
                        await push({"activity": {"entries": entries, "replaced": replaced}})
            await anyio.sleep(LOOK_SECONDS)


async def _heartbeat(push: Push) -> None:
    while True:
        await push({})
        await anyio.sleep(HEARTBEAT_SECONDS)
