"""Listening on loopback for as long as a command runs, and opening a browser there."""

import os
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import anyio
import uvicorn
from anyio.lowlevel import current_token

import gtd
from gtd_drivers.system.tasks import task_group
from gtd_drivers.web.access import ADDRESS, AccessControl, Keys
from gtd_drivers.web.routes import application
from gtd_drivers.web.subjects import Subject
from gtd_drivers.web.updates import Viewers

TICKET_SECONDS = 10


class Page:
    """A page that is being served."""

    def __init__(self, port: int) -> None:
        self.keys = Keys()
        self.viewers = Viewers()
        self._root = f"http://{ADDRESS}:{port}/"

    @property
    def address(self) -> str:
        """The address with its token, which is for a person's eyes alone."""
        return f"{self._root}#token={self.keys.token}"

    async def open_browser(self) -> None:
        """Return once a browser has used its ticket or the ticket has lapsed; only then may an agent start."""
        address, event_loop = f"{self._root}#ticket={self.keys.issue_ticket()}", current_token()

        def launch() -> None:
            if not webbrowser.open(address):
                with suppress(anyio.RunFinishedError):
                    anyio.from_thread.run_sync(waiting.cancel, token=event_loop)

        with anyio.move_on_after(TICKET_SECONDS) as waiting:
            # A daemon, since some browsers return only when they are closed.
            threading.Thread(target=launch, daemon=True).start()
            await self.keys.redeemed.wait()
        self.keys.ticket = None


@asynccontextmanager
async def serving(subject: Subject, port: int | None = None) -> AsyncIterator[Page]:
    """Serve the page on this port, or on a free one."""
    with _listen(port or 0) as listener:
        port = listener.getsockname()[1]
        page = Page(port)
        guarded = AccessControl(application(subject, page.keys, page.viewers), page.keys, port)
        config = uvicorn.Config(guarded, ws="none", lifespan="off", log_config=None, log_level="error")
        server = _Server(config)

        async def serve() -> None:
            # Asked to end and not cancelled, so that an action under way is finished.
            with anyio.CancelScope(shield=True):
                await server.serve([listener])

        async with task_group() as tasks:
            tasks.start_soon(serve)
            try:
                yield page
            finally:
                page.viewers.dismiss()
                server.should_exit = True


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the command, which has agents to stop."""
        yield


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise gtd.UsageError(f"cannot listen on port {port}: {cause}", "Leave out --port to get a free one.") from error
    # Connections inherit this. Without it, a small update waits for the last one to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
