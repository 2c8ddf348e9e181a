"""A scripted model behind the three APIs that the clients speak."""

import itertools
import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import gtd

INPUT, CACHED, OUTPUT = 800, 200, 100
"""The tokens of every reply; the cached ones come on top of the input."""
AT_ONCE = (("retry-after-ms", 1),)
HANG_UP = object()
"""A step at which the server closes the connection without a word."""


class Tool(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None


class Error(NamedTuple):
    """The answer to this request and, unless `once`, to all later ones."""

    status: int
    error: dict
    headers: tuple = ()
    once: bool = False


class StreamFailure(NamedTuple):
    """How OpenAI's API fails once it has begun to answer."""

    code: str
    message: str


class Reply(NamedTuple):
    """A text or a tool in an unusual reply: one with more input tokens, with headers, or cut off at the token limit."""

    step: object
    input: int = INPUT
    headers: tuple = ()
    cut_off: bool = False


class Model:
    """Answers each request with the next of `steps`, then with "done"; a step may be a function of the request."""

    def __init__(self):
        self.steps = deque()
        self.requests = []
        self.asides = []
        self.serials = itertools.count(1)

    def will(self, *steps):
        self.steps = deque(steps)

    def answer(self, request):
        # Clients also ask small questions of their own, which come without tools; only Codex lists its elsewhere.
        if not (request.get("tools") or request["path"].endswith("/responses")):
            self.asides.append(request)
            return "done"
        self.requests.append(request)
        if not self.steps:
            return "done"
        lasting = isinstance(self.steps[0], Error) and not self.steps[0].once
        step = self.steps[0] if lasting else self.steps.popleft()
        return step(request) if callable(step) else step

    @property
    def last_heard(self):
        return json.dumps(self.requests[-1])


def anthropic_events(reply, request, serial):
    step = reply.step
    usage = {"input_tokens": reply.input, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    if isinstance(step, Tool):
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    reason = "max_tokens" if reply.cut_off else reason
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def openai_events(reply, request, serial):
    step = reply.step
    if isinstance(step, Tool):
        arguments = json.dumps(step.arguments)
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": step.name, "arguments": arguments}
        item |= {"namespace": step.namespace} if step.namespace else {}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    usage = {
        "input_tokens": reply.input + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": reply.input + CACHED + OUTPUT,
    }
    if isinstance(step, StreamFailure):
        return [{"type": "response.failed", "response": {"id": f"resp_{serial}", "error": step._asdict()}}]
    return [
        {"type": "response.created", "response": {"id": f"resp_{serial}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}},
    ]


def google_events(reply, request, serial):
    step = reply.step
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Tool) else {"text": step}
    usage = {
        "promptTokenCount": reply.input + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT,
        "totalTokenCount": reply.input + CACHED + OUTPUT,
    }
    candidate = {
        "content": {"role": "model", "parts": [part]},
        "finishReason": "MAX_TOKENS" if reply.cut_off else "STOP",
    }
    return [{"candidates": [candidate], "usageMetadata": usage}]


def tokens(replies):
    return gtd.Tokens((INPUT + CACHED) * replies, OUTPUT * replies)


APIS = {"/messages": anthropic_events, "/responses": openai_events, "enerateContent": google_events}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | {"path": path}
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        step = self.server.model.answer(request) if api else Error(404, {"message": "no such route"})
        if step is HANG_UP:
            return
        if isinstance(step, Error):
            body = json.dumps({"type": "error", "error": step.error})
            self.reply(step.status, body, {"Content-Type": "application/json", **dict(step.headers)})
        elif path.endswith(":generateContent"):
            self.reply(200, json.dumps(api(Reply(step), request, 0)[0]), {"Content-Type": "application/json"})
        else:
            reply = step if isinstance(step, Reply) else Reply(step)
            events = api(reply, request, next(self.server.model.serials))
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
            body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
            self.reply(200, body, {"Content-Type": "text/event-stream", **dict(reply.headers)})

    def reply(self, status, body, headers):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(listener):
    with ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.model = listener, Model()
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield server.model
        finally:
            server.shutdown()
            thread.join()
