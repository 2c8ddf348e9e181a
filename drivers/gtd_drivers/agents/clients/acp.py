"""Any agent that speaks the Agent Client Protocol.

The SDK gives the messages their types. Its connection is left aside, since that runs on asyncio alone.
"""

import json
import math
from collections.abc import AsyncIterable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import anyio
from acp import PROTOCOL_VERSION, RequestError, schema
from pydantic import BaseModel, ValidationError

import gtd
from gtd_drivers.agents.clients import permissions
from gtd_drivers.agents.clients.acp_tools import AcpTools
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.clients.failures import api_failure, cut_off
from gtd_drivers.agents.clients.reader import ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.prices import Rates, TokenUse
from gtd_drivers.agents.protocol import Activity, Failure
from gtd_drivers.agents.sessions import Conversation
from gtd_drivers.agents.usage import count, parse_dollars
from gtd_drivers.events import Said

_REMINDERS = 3
_GO_ON = "That was not permitted. Go on with your task without it."

# Yields each request with its parameters, and is sent the result or has the error thrown in.
_Dialogue = Generator[tuple[str, BaseModel | Mapping[str, object]], Any, None]


class Acp(CliAgent):
    """Runs `command` for each turn, and talks to it over its stdin and stdout."""

    picks_ids = True

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        *,
        models: Mapping[str, str] | None = None,
        allow: Sequence[str] = (),
        prices: Mapping[str, Rates] | None = None,
    ) -> None:
        self.name = name
        super().__init__(command=command, models=models, allow=allow, prices=prices)

    def call(self, request: ClientRequest) -> Invocation:
        return Invocation((), "", files=permissions.grant(request.task, request.scratch, self.allow).files)

    def reader(self, request: ClientRequest) -> OutputReader:
        return _AcpReader(request, self.allow)


class _AcpReader(OutputReader):
    editors = ("edit", "delete", "move")
    shells = ("execute",)
    speaks_in_pieces = True

    def __init__(self, request: ClientRequest, allow: Sequence[str]) -> None:
        super().__init__(request)
        self._allow = allow
        self._calls = AcpTools(self.tools, request.task, permissions.grant(request.task, request.scratch, allow))
        self._outbox, self._sent = anyio.create_memory_object_stream[bytes](math.inf)
        self._dialogue = self._talk()
        self._asked = 0
        self._prompted = False
        self._method = ""
        self._model = request.model
        self._estimate = gtd.Usage()

    def stdin(self, prompt: str) -> AsyncIterable[bytes]:
        self._go_on(None)
        return self._sent

    def is_piece(self, event: object) -> bool:
        match event:
            case {"params": {"update": {"sessionUpdate": str(kind), "content": {"type": "text"}}}}:
                return kind.endswith("_chunk")
        return False

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"method": method, "id": number, **rest}:
                yield from self._serve(method, number, rest.get("params"))
            case {"method": "session/update", "params": params}:
                # A kind of update that the SDK does not know is of no use to us either.
                with suppress(ValidationError):
                    yield from self._update(schema.SessionNotification.model_validate(params))
            case {"id": self._asked, "error": {"code": int(code), "message": str(message), **rest}}:
                self._go_on(RequestError(code, message, rest.get("data")))
            case {"id": self._asked, **rest}:
                self._go_on(rest.get("result") or {})

    def finish(self, output: str) -> Iterable[Activity]:
        self._outbox.close()
        self._sent.close()
        return ()

    def spent(self) -> gtd.Usage:
        # The agent's own dollars come first. The tokens beside them may be those of its last request alone.
        reported = super().spent() if self.total and self.total.cost else gtd.Usage()
        self.estimated = not reported.cost
        return reported if reported.cost else self._estimate

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        # How it exits once we have closed its input says nothing about the turn.
        return self.failure if self.answered else super().close(status, output, errors)

    def _talk(self) -> _Dialogue:
        hello = yield "initialize", schema.InitializeRequest(protocol_version=PROTOCOL_VERSION)
        abilities = schema.InitializeResponse.model_validate(hello).agent_capabilities
        yield from self._open(can_load=bool(abilities and abilities.load_session))
        task = self.request.task
        edit = task.permissions == "edit"
        text = permissions.grant(task, self.request.scratch, self._allow).prompt if edit else task.prompt
        for _ in range(1 + _REMINDERS):
            self._prompted, self._calls.just_refused = True, False
            # A prompt that starts with a slash would be run as one of the agent's own commands.
            block = schema.TextContentBlock(type="text", text=f"\n{text}" if text.startswith("/") else text)
            reply = yield "session/prompt", schema.PromptRequest(session_id=str(self.session), prompt=[block])
            self._count_tokens(reply)
            reason = schema.PromptResponse.model_validate(reply).stop_reason
            # opencode ends its turn at a refusal, however much is left to do.
            if reason != "end_turn" or not self._calls.just_refused:
                self.failure = None if reason == "end_turn" else cut_off(reason)
                return
            text = _GO_ON
        self.failure = cut_off("it was refused a permission again and again")

    def _open(self, can_load: bool) -> _Dialogue:
        task, opened = self.request.task, None
        if self.session and can_load:
            with suppress(RequestError):
                load = schema.LoadSessionRequest(session_id=self.session, cwd=str(task.worktree), mcp_servers=[])
                opened = yield "session/load", load
        if opened is None:
            opened = yield "session/new", schema.NewSessionRequest(cwd=str(task.worktree), mcp_servers=[])
            self.session, self.total = schema.NewSessionResponse.model_validate(opened).session_id, None
            cold = task._replace(prompt=task.cold_prompt or task.prompt)
            self.request = self.request._replace(task=cold, resume=False, before=Conversation("", gtd.Usage()))
        yield from self._choose_model(opened)

    def _choose_model(self, opened: Mapping[str, Any]) -> _Dialogue:
        options = schema.LoadSessionResponse.model_validate(opened).config_options or ()
        option = next((option for option in options if option.category == "model"), None)
        if not self._model:
            self._model = str(option.current_value) if option else None
        elif option:
            yield "session/set_config_option", {"sessionId": self.session, "configId": option.id, "value": self._model}
        else:
            # The protocol has dropped this method, but Gemini has no other.
            yield "session/set_model", {"sessionId": self.session, "modelId": self._model}

    def _go_on(self, answer: object) -> None:
        """Hand the dialogue the answer that it waits for, and send its next request."""
        try:
            talk = self._dialogue
            self._method, params = talk.throw(answer) if isinstance(answer, RequestError) else talk.send(answer)
        except StopIteration:
            pass
        except RequestError as error:
            self.failure = _failure(error, self._method)
            self.history_rejected = self._prompted
        except ValidationError as error:
            self.failure = Failure("error", f"the agent's answer to {self._method} is not valid ACP: {error}")
        else:
            self._asked += 1
            self._send(id=self._asked, method=self._method, params=params)
            return
        self.answered = True
        self._outbox.close()

    def _serve(self, method: object, number: object, params: object) -> Iterator[Activity]:
        if method != "session/request_permission":
            self._send(id=number, error=RequestError.method_not_found(str(method)).to_error_obj())
            return
        try:
            request = schema.RequestPermissionRequest.model_validate(params)
        except ValidationError:
            self._send(id=number, error=RequestError.invalid_params().to_error_obj())
            return
        response, shown = self._calls.decide(request)
        self._send(id=number, result=response)
        yield from shown

    def _update(self, notification: schema.SessionNotification) -> Iterator[Activity]:
        ours = notification.session_id == self.session
        match update := notification.update:
            case schema.UsageUpdate(cost=schema.Cost(currency="USD") as cost) if ours:
                self.total = gtd.Usage(parse_dollars(cost.amount), model=self._model)
                if not self._prompted and self.request.before.total is None:
                    self.request = self.request._replace(before=Conversation("", self.total))
            case _ if not self._prompted:
                pass  # The history that a loaded session replays.
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._calls.just_refused = False
                yield Said(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                yield from self._calls.update(update)

    def _count_tokens(self, reply: object) -> None:
        """Price the tokens that agents put beside the stop reason, though the protocol has no place for them there."""
        models, prices = [self._model], self.request.prices
        match reply:
            case {"_meta": {"quota": {"model_usage": list(used)}}}:
                models += [str(each.get("model")) for each in used if isinstance(each, dict)]
        match reply:
            case {"usage": dict(usage)}:
                names = ("inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens")
                tokens = TokenUse(*(count(usage, name) for name in names))
                estimates = [prices.estimate(tokens, model) for model in models]
                # The tokens are not told apart by model, so all count as the dearest one's.
                dearest = max(estimates, key=lambda each: (each.cost or 0, bool(each.model)))
                self._estimate = gtd.add_usage(self._estimate, dearest)

    def _send(self, **message: object) -> None:
        with suppress(anyio.ClosedResourceError):
            self._outbox.send_nowait(json.dumps({"jsonrpc": "2.0", **message}, default=_plain).encode() + b"\n")


def _plain(value: object) -> object:
    return value.model_dump(by_alias=True, exclude_none=True) if isinstance(value, BaseModel) else str(value)


def _failure(error: RequestError, method: str) -> Failure:
    details = error.data.get("details") if isinstance(error.data, dict) else error.data
    message = f"{error}: {details}" if details else str(error)
    if error.code == RequestError.auth_required().code:
        return Failure("auth", message)
    # Gemini's code is the HTTP status of its model's server.
    return Failure("model", message) if method.startswith("session/set_") else api_failure(message, error.code)
