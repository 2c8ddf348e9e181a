"""A scripted model behind the three APIs that the clients speak."""

import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT, CACHED, OUTPUT = 800, 200, 100
"""The tokens of every reply; the cached ones come on top of the input."""


class Tool(NamedTuple):
    name: str
    arguments: dict


class Error(NamedTuple):
    """The answer to this request and all later ones."""

    status: int
    error: dict
    headers: tuple = ()


class Model:
    """Answers each request with the next of `steps`, then with "done"; a step may be a function of the request."""

    def __init__(self):
        self.steps = deque()
        self.requests = []

    def will(self, *steps):
        self.steps = deque(steps)

    def answer(self, request):
        # Clients also ask small questions of their own, which come without tools; only Codex lists its elsewhere.
        if not (request.get("tools") or request["path"].endswith("/responses")):
            return "done"
        self.requests.append(request)
        if not self.steps:
            return "done"
        step = self.steps[0] if isinstance(self.steps[0], Error) else self.steps.popleft()
        return step(request) if callable(step) else step

    @property
    def last_heard(self):
        return json.dumps(self.requests[-1])


def anthropic_events(step, request, serial):
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    if isinstance(step, Tool):
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def openai_events(step, request, serial):
    if isinstance(step, Tool):
        arguments = json.dumps(step.arguments)
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": step.name, "arguments": arguments}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{serial}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}},
    ]


def google_events(step, request, serial):
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Tool) else {"text": step}
    usage = {
        "promptTokenCount": INPUT + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT,
        "totalTokenCount": INPUT + CACHED + OUTPUT,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


APIS = {"/messages": anthropic_events, "/responses": openai_events, ":streamGenerateContent": google_events}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | {"path": path}
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        step = self.server.model.answer(request) if api else Error(404, {"message": "no such route"})
        if isinstance(step, Error):
            body = json.dumps({"type": "error", "error": step.error})
            self.reply(step.status, body, {"Content-Type": "application/json", **dict(step.headers)})
        else:
            events = api(step, request, len(self.server.model.requests))
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
            body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
            self.reply(200, body, {"Content-Type": "text/event-stream"})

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
