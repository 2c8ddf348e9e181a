"""Who may use the page: a browser on this machine that knows the token."""

import re
import secrets

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"
API = "/api/"

_KEY_BYTES = 32
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Keys:
    """The secrets that open the page. Only this process, the terminal and the browser have them.

    A browser is started with an address among its arguments, which any process can read. So that address holds a
    ticket and not the token: it is good once, for having a key of the browser's own making accepted.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(_KEY_BYTES)
        self.ticket: str | None = None
        self.redeemed = anyio.Event()
        self._accepted = [self.token]

    def accepts(self, key: str) -> bool:
        return any(_same(key, accepted) for accepted in self._accepted)

    def issue_ticket(self) -> str:
        self.ticket = secrets.token_urlsafe(_KEY_BYTES)
        return self.ticket

    def redeem(self, ticket: str, key: str) -> bool:
        """Accept a key from now on, if the ticket is good."""
        if not (self.ticket and _same(ticket, self.ticket) and len(key) >= _KEY_BYTES):
            return False
        self.ticket = None
        self._accepted.append(key)
        self.redeemed.set()
        return True


class AccessControl:
    """Turns away every request that may not be served, before any route sees it."""

    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self._app = app
        self._keys = keys
        # Under any other name, a site that points its own name at this machine would count as this page.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (ADDRESS, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._app
        if objection := self._objection(scope["method"], scope["path"], Headers(scope=scope)):
            status, reason = objection
            answer = JSONResponse({"message": reason}, status)
        await answer(scope, receive, send_with_headers)

    def _objection(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        host, origins = ",".join(headers.getlist("host")), headers.getlist("origin")
        acts = method not in ("GET", "HEAD")
        if host not in self._hosts:
            return 403, "Open the address that gtd printed, with the same host and port."
        if (acts or origins) and origins != [f"http://{host}"]:
            return 403, "This request did not come from gtd's own page."
        if path.startswith(API) and not self._keys.accepts(headers.get("authorization", "").removeprefix("Bearer ")):
            return 401, "Open the whole address that gtd printed in the terminal."
        if acts and not re.fullmatch(r"application/json\s*(;.*)?", headers.get("content-type", "")):
            return 415, "An action must be sent as JSON."
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
