"""What every command-line agent shares: its settings, and the choice of the conversation to use."""

import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients.client_run import ClientRun
from gtd_drivers.agents.clients.reader import ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.prices import Prices, Rates
from gtd_drivers.agents.protocol import Permissions, Result, Spent, Task
from gtd_drivers.agents.sessions import Conversation, SessionStore
from gtd_drivers.events import Notice

TIERS = ("smart", "base")


class CliAgent(ABC):
    """An agent that is a program.

    `command` replaces the program's name, `models` its tiers, `allow` adds commands to what `edit` permits, and
    `prices` has the rates by model, or under `*` for all.
    """

    name: str
    tiers: ClassVar[Mapping[str, str]] = {}
    picks_ids: ClassVar[bool] = False
    wrong_session: Sequence[str] = ()
    """What the client says on stderr when the session to resume is unknown, or the one to create exists."""
    key_variables: ClassVar[Sequence[str]] = ()
    """Where it looks for an API key."""
    model_family: ClassVar[str | None] = None
    """For a client that reports no dollars, a pattern of the models that it may pick by itself."""

    def __init__(
        self,
        *,
        command: Sequence[str] = (),
        models: Mapping[str, str] | None = None,
        allow: Sequence[str] = (),
        prices: Mapping[str, Rates] | None = None,
    ) -> None:
        self.allow = tuple(allow)
        self.argv = tuple(command) or (self.name,)
        self.models = {**self.tiers, **(models or {})}
        self.prices = Prices(prices or {}, self.model_family)
        self._known_unpriced: set[str | None] = set()

    @abstractmethod
    def call(self, request: ClientRequest) -> Invocation:
        """Translate a request into the client's arguments."""

    @abstractmethod
    def reader(self, request: ClientRequest) -> OutputReader:
        """Return an empty reader of the client's output."""

    def installed(self, env: Mapping[str, str]) -> bool:
        program = self.argv[0]
        # A relative path is one in the worktree, which is not known yet.
        return ("/" in program and program[0] != "/") or bool(shutil.which(program, path=env.get("PATH")))

    def check(self, permissions: Permissions, env: Mapping[str, str]) -> None:
        """Raise UsageError if no turn could succeed."""
        if not self.installed(env):
            raise gtd.UsageError(
                f"the agent {self.name} is not installed: {self.argv[0]} was not found",
                "Install it, or choose another agent.",
            )

    def notices(self, env: Mapping[str, str]) -> Iterator[str]:
        """Yield what a person should know about money before the first turn."""
        for variable in filter(env.get, self.key_variables):
            yield (
                f"{variable} is set, so {self.name} may bill that key by the token, even if you have a subscription. "
                "Unset it to use the subscription."
            )
        for model in dict.fromkeys(self.models_to_price(env)):
            if not self.prices.rates(model):
                yield self._unpriced(model)

    def models_to_price(self, env: Mapping[str, str]) -> Sequence[str]:
        """Return the models that the user has named, if their cost is ours to work out."""
        return ()

    async def run(self, task: Task) -> Result:
        store = SessionStore(task.git_dir, self.name, task.session.id)
        known = store.load()
        for session in self._sessions(task.session, known):
            client_run, result = await self._run_client(task, session, store, Spent(gtd.Usage()))
            # A client that has begun to work had the right session, whatever a tool then wrote to stderr.
            if (
                not result.failure
                or client_run.worked
                or not any(w in client_run.errors.text for w in self.wrong_session)
            ):
                break
        if result.failure and _is_beyond_resuming(client_run, result):
            cause = result.failure.message.strip().split("\n")[-1]
            task.report(Notice(f"The conversation with {self.name} cannot go on ({cause}), so a new one begins."))
            old = store.load()
            client_run, result = await self._run_client(task, self._new_session(), store, client_run.spent)
            if old and result.failure and not client_run.worked:
                store.save(old)  # The fault was not in its history after all.
        usage = result.usage
        if any(usage.tokens or ()) and not (usage.cost or self.prices.own or usage.model in self._known_unpriced):
            task.report(Notice(self._unpriced(usage.model)))
        return result

    async def _run_client(
        self, task: Task, session: tuple[str | None, bool], store: SessionStore, earlier: Spent
    ) -> tuple[ClientRun, Result]:
        name, resume = session
        before = (store.load() or Conversation("", None)) if resume else Conversation("", gtd.Usage())
        task = task if resume else task._replace(prompt=task.cold_prompt or task.prompt)
        with TemporaryDirectory(prefix="gtd-") as scratch:
            request = ClientRequest(task, name, resume, self._model(task.model), Path(scratch), before, self.prices)
            client_run = ClientRun(self.reader(request), store, earlier)
            return client_run, await client_run.run(self.argv, self.call(request))

    def _model(self, asked: str | None) -> str | None:
        return self.models.get(asked or "", None if asked in TIERS else asked)

    def _sessions(self, ours: gtd.Session, known: Conversation | None) -> list[tuple[str | None, bool]]:
        """Return the client's ids to try in order, each with whether to resume it."""
        if self.picks_ids:
            return [(known.id, True), self._new_session()] if known else [self._new_session()]
        session, resume = (known.id, True) if known and known.id != ours.id else ours
        # Gemini can neither create nor resume an id whose first turn failed.
        return [(session, resume), (session, not resume), self._new_session()]

    def _new_session(self) -> tuple[str | None, bool]:
        return None if self.picks_ids else str(uuid.uuid4()), False

    def _unpriced(self, model: str | None) -> str:
        self._known_unpriced.add(model)
        return (
            f"No price is known for {model or 'the model'}, so only the turn limit holds {self.name}. "
            f"Give its rates under `loop.agents.{self.name}.prices`."
        )


def _is_beyond_resuming(client_run: ClientRun, result: Result) -> bool:
    """Tell whether a resumed conversation was refused outright, or has now failed twice running for no known cause."""
    reader, kind = client_run.reader, result.failure and result.failure.kind
    refused = reader.history_rejected and not client_run.worked
    return reader.request.resume and kind in ("error", "crashed") and (refused or reader.request.before.failed)
