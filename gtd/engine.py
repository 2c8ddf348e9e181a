"""The library's front door."""

import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gtd import cache
from gtd.core import describe, steps, tested, turns
from gtd.core.chart import draw
from gtd.core.plan import CheckFile, Plan
from gtd.core.rest import Rest, Surroundings
from gtd.core.results import (
    Abandonment,
    Beat,
    Chart,
    Entry,
    Forgetting,
    Landing,
    Log,
    Position,
    Restoration,
    Scripts,
    Status,
    TurnDetails,
    Undoing,
    Validation,
)
from gtd.core.usage import checked
from gtd.core.values import Commit, Note, Usage
from gtd.errors import Refusal, RepositoryError, UsageError
from gtd.git.head import checked_out
from gtd.git.reading import HISTORY_ONLY, PLAIN, Purpose, Reading
from gtd.git.repository import Repository, find_directories
from gtd.loaded import Loaded
from gtd.workflow import variables
from gtd.workflow.model import HUMAN, Config

if TYPE_CHECKING:
    from gtd.core.gate import GateValue


class Engine:
    """Decides what happens next in one worktree. It never writes: changes come back as scripts to run.

    Every call reads the repository afresh. Use an engine from one thread at a time.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        env: Mapping[str, str] | None = None,
        *,
        one_shot: bool = False,
        cached: bool = False,
    ) -> None:
        """Find the worktree around `path`.

        `one_shot` starts sooner and is slower when called again and again. `cached` uses the commands' cache.
        """
        self._env = dict(os.environ if env is None else env)
        self._path = Path(path).absolute()
        self._repository = Repository(self._path, self._env, in_process=not one_shot)
        self.root, self.git_dir, self.common_dir = self._repository.directories
        self._cache = cache.find(self._env, self.root, renderings=one_shot) if cached else None
        self._loaded: Loaded | None = None

    def config(self) -> Config:
        """Return the config as its files are now."""
        return self._load().config

    def chart(self) -> Chart:
        """Return the workflow with the vars of the process under way applied."""
        with self._reading() as reading:
            loaded = self._load()
            return loaded.chart(reading, loaded.process(reading, reading.head.tip), None)

    def guesses_test_command(self) -> bool:
        """Return whether the var `testCommand` is neither set nor backed by anything in the project."""
        with self._reading() as reading:
            loaded = self._load()
            return loaded.guesses_test_command(reading, loaded.process(reading, reading.head.tip))

    def unread_configs(self) -> list[str]:
        """Return the config files between the given path and the root. Only those from the root up are read."""
        from gtd.workflow.detection.configs import unread_configs

        return unread_configs(self._path, self.root)

    def next(self, *, retry: bool = False) -> Beat:
        """Return the next thing to do; with `retry`, a beat that stalled is given once more."""
        with self._rest() as rest:
            path = self._env.get("GTD_LOOP_LOG") or str(self._relative(self.git_dir) / "gtd-loop.log")
            return describe.beat(rest, path, lambda check: _validator(rest, check), retry=retry)

    def position(self) -> Position:
        """Return where the process rests."""
        with self._rest() as rest:
            return describe.position(rest)

    def commit(self, ref: str = "HEAD") -> Commit | None:
        """Return the commit at a ref, which is given in full, or else the one with this full id."""
        is_id = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", ref)
        if not (is_id or ref == "HEAD" or ref.startswith("refs/")):
            raise UsageError(f"{ref!r} is not the full name of a ref or the full id of a commit")
        with self._repository.store() as store:
            found = ref if is_id else store.ref(ref)
            return next(store.commits(found)) if found else None

    def branch(self) -> str | None:
        """Return the full name of the branch that is checked out; None if HEAD is detached, as in the review window."""
        with self._repository.store() as store:
            return checked_out(store)

    def status(self) -> Status:
        """Return where the process rests and what a landing would do."""
        with self._rest() as rest:
            return describe.status(rest)

    def log(self, tip: str | None = None) -> Log:
        """Return the turns of the process under way or last retained: in this worktree, or at the commit id `tip`."""
        from gtd.core import log
        from gtd.git.local import unlanded_usage

        if tip:
            with self._reading() as reading:
                return log.at(reading, tip, self.config().workflow)
        with self._rest() as rest:
            return log.here(rest, *unlanded_usage(self.git_dir))

    def logs(self) -> list[Log]:
        """Return all that is retained in any worktree, oldest first: ended processes, and turns that were undone."""
        from gtd.core import log

        with self._reading() as reading:
            return log.retained(reading, self.config().workflow)

    def turn(self, commit: str) -> TurnDetails:
        """Return a turn or a squash, with its diffstat and transcript."""
        from gtd.core import log
        from gtd.git.local import find_transcript, read_transcript

        with self._reading() as reading:
            turn, changes = log.turn(reading, commit, self.config().workflow)
            diffstat = reading.diffstat(turn.commit.parents[0], turn.commit.id)
        path = find_transcript(self.common_dir, turn.commit)
        return TurnDetails(turn, changes, diffstat, tuple(read_transcript(path)) if path else None)

    def stranded(self) -> tuple[str, str] | None:
        """Return the state of a process under way that the workflow cannot go on with, and the reason."""
        with self._rest() as rest:
            return describe.stranded(rest)

    def validate(self) -> Validation:
        """Return the script that formats and checks the resting state's file."""
        with self._rest() as rest:
            check = steps.check_file(rest)
            return Validation(rest.state.name, rest.file, rest.state.mode, _validator(rest, check) if check else "")

    def gate(self) -> "GateValue | None":
        """Return all that a person is asked, if a process waits for one."""
        from gtd.core.gate import gate

        with self._rest() as rest:
            return gate(rest)

    def land(
        self,
        usage: Usage | None = None,
        *,
        heard: Sequence[Note] = (),
        authored: Collection[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Landing:
        """Decide what the pending changes come to, recording `usage` on the turn.

        `heard` are the notes that the agent's prompt held, and `authored` the paths that it alone wrote, which are
        neither notes nor litter. `variables` are fixed for the process that this landing starts.
        """
        from gtd.core import entry, landing

        report = landing.Report(checked(usage or Usage()), heard, variables or {})
        entry.check_vars(self.config().workflow, report.variables)
        with self._rest(variables or None, Purpose(authored)) as rest:
            if variables and rest.under_way:
                raise UsageError("vars can be set only as a process starts")
            decision = landing.decide(rest, report.usage)
            made = _scripts(rest, landing.plan_landing(rest, decision, report))
            outcome, target, subject, settled, _ = decision
            run, _ = tested.established(rest)
            return Landing(outcome, target, subject, report.usage, settled, made, describe.position(rest), run)

    def enter(self, state: str, variables: Mapping[str, str] | None = None) -> Entry:
        """Start a process at `state`, with vars that hold until it ends."""
        from gtd.core import entry

        variables = variables or {}
        target = entry.check_arguments(self.config().workflow, state, variables)
        with self._rest(variables) as rest:
            made = _scripts(rest, entry.plan_entry(rest, target, variables))
            return Entry(state, turns.subject(HUMAN, state, state), made)

    def resume(self) -> Entry:
        """Go on with a process that ordinary commits interrupted."""
        from gtd.core import entry

        with self._rest(purpose=Purpose(follow_branch=True)) as rest:
            state = rest.process.state
            return Entry(state, turns.subject(HUMAN, state, state), _scripts(rest, entry.plan_resume(rest)))

    def abandon(self) -> Abandonment:
        """End the process under way, keeping its work."""
        from gtd.core import ending

        with self._rest() as rest:
            process = rest.process
            source = process.state if rest.under_way else None
            head = process.base.id if rest.under_way and not process.above else None
            return Abandonment(rest.workflow.initial, source, head, _scripts(rest, ending.plan_abandon(rest)))

    def restore(self) -> Restoration:
        """Undo the last squash or abandon."""
        from gtd.core import ending

        with self._rest() as rest:
            process = ending.retained(rest)
            return Restoration(
                process.state, rest.head.tip, process.tip.id, _scripts(rest, ending.plan_restore(rest, process))
            )

    def undo(self, commit: str | None = None) -> Undoing:
        """Take back the last agent turn, or the turn `commit`, and all that came after it."""
        from gtd.core import undo
        from gtd.git.local import is_turn_running

        if is_turn_running(self.git_dir):
            raise Refusal("cannot-undo", "an agent or a script is at work here", "Stop the loop first, or wait for it.")
        with self._rest() as rest:
            dropped = undo.dropped_turns(rest, commit)
            made = _scripts(rest, undo.plan_undo(rest, dropped))
            return Undoing(dropped[0].source, rest.process.state, dropped, made)

    def forget(self, commit: str) -> Forgetting:
        """Drop the retained process that a turn or a squash belongs to, with its transcripts."""
        from gtd.core.forget import plan_forget
        from gtd.git.local import find_transcript

        with self._rest() as rest:
            tips, plan = plan_forget(rest, commit, lambda turn: find_transcript(self.common_dir, turn))
            return Forgetting(tips, _scripts(rest, plan))

    @contextmanager
    def _rest(self, entry_vars: Mapping[str, str] | None = None, purpose: Purpose = PLAIN) -> Iterator[Rest]:
        with self._reading(purpose) as reading:
            loaded = self._load()
            process = loaded.process(reading, reading.head.tip)
            chart = loaded.chart(reading, process, entry_vars)
            yield Rest(chart, process, reading, Surroundings(loaded.own_files, sys.executable, purpose.authored))

    @contextmanager
    def _reading(self, purpose: Purpose = HISTORY_ONLY) -> Iterator[Reading]:
        with cache.using(self._cache), self._repository.reading(purpose) as reading:
            yield reading

    def _load(self) -> Loaded:
        if self._loaded is None or self._loaded.is_outdated():
            with cache.using(self._cache):
                self._loaded = Loaded(self.root, self._env)
        return self._loaded

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self.root) if path.is_relative_to(self.root) else path


def chart(directory: Path, env: Mapping[str, str], engine: Engine | None = None) -> Chart:
    """Return the workflow of a directory, in a repository or not, with the vars of any process that `engine` reads."""
    if engine:
        # The history only adds the vars of a process. Without one to read, as before the first commit, go on.
        with suppress(RepositoryError, Refusal):
            return engine.chart()
    from gtd.workflow import config, detection

    directories = find_directories(directory, env)
    home = directories.root if directories else directory
    workflow = config.load(home, env, directories and directories.root).workflow
    files = detection.DirectoryFiles(home)
    return draw(workflow, variables.resolve(workflow, {}, env, lambda: detection.detect_test_command(files)))


def _scripts(rest: Rest, plan: Plan) -> Scripts:
    from gtd.shell.script import scripts

    return scripts(plan, len(rest.head.tip))


def _validator(rest: Rest, check: CheckFile) -> str:
    from gtd.shell.script import script

    return script([check], len(rest.head.tip))
