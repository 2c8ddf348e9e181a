"""The page's HTTP server: read-only, and for this machine alone."""

import json
import re
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import parse_qs

from gtd.errors import GtdError, UsageError
from gtd.web.watcher import Watcher

ADDRESS = "127.0.0.1"

# Under any other name, a site that points its own name at this machine could read the project. The port is free to
# differ, as it does through an SSH tunnel.
_OWN_HOST = r"(?i)(127\.0\.0\.1|localhost)(:[0-9]+)?"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Allow": "GET",
}
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "svg": "image/svg+xml",
    "txt": "text/plain",
}


class Reply(NamedTuple):
    body: bytes
    extension: str = "txt"
    status: HTTPStatus = HTTPStatus.OK


class Server(socketserver.ThreadingTCPServer):
    """Listens from the moment that it is made; port 0 is any free one."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, watcher: Watcher, port: int) -> None:
        self.watcher = watcher
        self._static = {f"/{file.name}": file for file in files("gtd.web").joinpath("static").iterdir()}
        self._static["/"] = self._static["/index.html"]
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            raise UsageError(
                f"cannot serve on port {port}: {error.strerror}", "Name another with --port, or none for a free one."
            ) from error
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/"

    def get(self, target: str) -> Reply:
        """Return what a request's path and query ask for."""
        path, _, query = target.partition("?")
        arguments = parse_qs(query)
        drawing = self.watcher.drawing
        match path:
            case "/now.json":
                return Reply(json.dumps(self.watcher.look(afresh="afresh" in arguments)).encode(), "json")
            case "/history.json":
                return Reply(self.watcher.history.body, "json")
            case "/workflow.json" if drawing:
                return Reply(drawing.document.body, "json")
            case "/diagram.svg" if drawing:
                return Reply(drawing.diagram(frozenset(arguments.get("unfold", ()))).encode(), "svg")
        if file := self._static.get(path):
            return Reply(file.read_bytes(), file.name.rpartition(".")[2])
        return Reply(b"There is no such page.", status=HTTPStatus.NOT_FOUND)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        self._send(self._reply())

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET  # noqa: N815

    def handle(self) -> None:
        # A tab may be closed in the middle of a request.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        """Keep the terminal free of a line for every poll."""

    def _reply(self) -> Reply:
        if not re.fullmatch(_OWN_HOST, ",".join(self.headers.get_all("Host", ()))):
            return Reply(f"Open {self.server.url} instead.".encode(), status=HTTPStatus.FORBIDDEN)
        if self.command != "GET":
            return Reply(b"This server is read-only.", status=HTTPStatus.METHOD_NOT_ALLOWED)
        try:
            return self.server.get(self.path)
        except GtdError as error:
            return Reply(str(error).encode(errors="replace"), status=HTTPStatus.INTERNAL_SERVER_ERROR)

    def _send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        self.send_header("Content-Type", f"{_MEDIA_TYPES[reply.extension]}; charset=utf-8")
        self.send_header("Content-Length", str(len(reply.body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)
