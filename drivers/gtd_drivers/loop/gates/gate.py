"""A gate, and all that a person can do at one. The actions edit the steering files, which stay the only truth."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import anyio

import gtd
from gtd_drivers.loop.gates.answers import find_questions
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.loop.workspace import open_engine
from gtd_drivers.system.environment import without_git_locations
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

_MIN_TIP_LENGTH = 7
_ASKS = {"questions": "asks questions", "review": "is a review", "choice": "is a choice"}
_WAYS = {
    "questions": "Answer each question.",
    "review": "Approve it, or leave a note.",
    "choice": "Accept it as it is, or make the change that it asks for.",
}


class Gate:
    """Where a process waits for a person, as it was when it was read.

    An action is refused once anything else has changed the tip or the tree. After its own, the gate is up to date.
    """

    value: gtd.GateValue
    kind: Literal["questions", "review", "choice"]
    tip: str
    state: str
    label: str | None
    message: str
    file: str | None
    stamp: str
    document: str | None
    changes: tuple[gtd.Change, ...]
    questions: tuple[gtd.GateQuestion, ...]
    review: gtd.GateReview | None
    choices: tuple[gtd.Choice, ...]
    takes_reply: bool

    def __init__(self, value: gtd.GateValue, worktree: Path, env: Mapping[str, str], job: str | None = None) -> None:
        self.worktree = worktree
        self.job = job
        self.acted = False
        """Whether it has been handed in, so that there is something for a run to do."""
        self._env = without_git_locations(env)
        self._show(value)

    def __repr__(self) -> str:
        return f"<Gate: {self.kind} at {self.state}, {self.tip[:_MIN_TIP_LENGTH]}>"

    @property
    def takes_notes(self) -> bool:
        """Whether a note answers this gate: as a comment on a review, or as the reply to a blocked agent."""
        return bool(self.review or self.takes_reply)

    def require(self, *, tip: str | None = None, stamp: str | None = None) -> None:
        """Refuse unless this is the gate that a person was shown; the tip may be abbreviated."""
        if tip is not None and len(tip := tip.strip()) < _MIN_TIP_LENGTH:
            raise gtd.UsageError(f"{tip!r} names no tip", f"Give at least {_MIN_TIP_LENGTH} characters of its id.")
        if not self.tip.startswith((tip or "").lower()):
            raise _stale(f"the process does not rest at {tip}")
        if stamp not in (None, self.stamp):
            raise _stale("the files have changed since this gate was shown")

    def require_kind(self, kind: str) -> None:
        """Refuse an action that belongs to another kind of gate, saying what can be done at this one."""
        if kind != self.kind:
            raise gtd.UsageError(f"this gate {_ASKS[self.kind]}", _WAYS[self.kind])

    async def diff(self, *, whole: bool = False) -> str:
        """Return the patch that is new to the person, or with `whole` all the work so far, without steering files."""

        def read() -> str:
            position = gtd.Engine(self.worktree, self._env, cached=True).position()
            base = (self.review.start if whole else self.review.base) if self.review else position.start
            steering = (f":(exclude,literal){path}" for path in position.steering)
            command = "-c", "core.quotePath=false", "diff-tree", "-p", "-M", base, self.tip, "--", *steering
            patch = Git(self.worktree, self._env)(*command)
            return patch and f"{patch}\n"

        return await anyio.to_thread.run_sync(read)

    async def answer(self, answers: Mapping[str, str]) -> None:
        """Answer questions by their titles, with an option's text or in other words; a mistake answers none."""
        from gtd.steering import qa

        def fill_in(text: str) -> str:
            for title, words in answers.items():
                for question in find_questions(self.questions, title):
                    text = qa.answer(text, question.title, words, keep_lines=True)
            return text

        self.require_kind("questions")
        if answers:
            await self._rewrite(self.file, fill_in)
            await self.hand_in()

    async def note(
        self,
        text: str,
        *,
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
        last_line: int | None = None,
        draft: bool = False,
    ) -> None:
        """Comment on a review, or elsewhere leave a note for the next agent turn; a `draft` waits for `hand_in`."""
        await self.comment([gtd.Comment(text, os.fspath(path) if path else None, line, last_line)])
        if self.takes_notes and not draft:
            await self.hand_in()

    async def comment(self, comments: Sequence[gtd.Comment]) -> None:
        """Leave several notes, all or none, which wait for `hand_in`."""
        from gtd.steering import review

        def write_in(guide: str) -> str:
            for each in placed:
                guide = review.comment(guide, *each)
            return guide

        for text, path, line, last_line in comments:
            _require_words(text, "note")
            if line is not None and not (path and 0 < line <= (last_line or line)):
                raise gtd.UsageError("a comment on lines needs a path, and line numbers that count up from 1")
        placed = [each._replace(path=each.path and self._name(each.path)) for each in comments]
        if self.review:
            await self._rewrite(self.file, write_in)
        elif placed:
            await self._act(lambda engine: _post_note(engine, "\n\n".join(each.with_place for each in placed)))

    async def approve(self) -> None:
        """Sign off a review; refused if it holds a comment or an edit, which would send the work back."""
        from gtd.steering import review

        def sign(engine: gtd.Engine) -> None:
            if self.review and self.review.commented:
                raise gtd.Refusal(
                    "unfinished-review",
                    f"this review has a comment or an edit, so it would not be a sign-off{gtd.rows(self.changes)}",
                    "Take that out to approve, or run again to send the work back with it.",
                )
            self._edit(self.file, review.tick)

        self.require_kind("review")
        await self._act(sign)
        await self.hand_in()

    async def accept(self) -> None:
        """Go on with nothing changed, where that is one of the choices."""

        def consent(engine: gtd.Engine) -> None:
            if changes := self.changes:
                hint = "Undo them to accept, or run again to hand them in."
                raise gtd.UsageError(f"to accept is to change nothing, but these changed:{gtd.rows(changes)}", hint)
            if not (status := engine.status()).target:
                raise status.refusal or gtd.UsageError("changing nothing is no answer here", _WAYS[self.kind])
            GateSignals(engine.git_dir).accept(self.tip)

        await self._act(consent)
        await self.hand_in()

    async def reword(self, message: str) -> None:
        """Replace the commit message of the work under review."""
        _require_words(message, "commit message")
        self.require_kind("review")
        await self._rewrite(self.review and self.review.message_file, lambda _: f"{message.strip()}\n")

    async def remark(self, text: str) -> None:
        """Add words to the end of a choice's file and hand it in, which sends a plan back to be revised."""
        _require_words(text, "remark")
        self.require_kind("choice")
        await self._rewrite(self.file, lambda document: f"{document.rstrip()}\n\n## Remarks\n\n{text.strip()}\n")
        await self.hand_in()

    async def mark_read(self, paths: Iterable[str], read: bool = True) -> None:
        """Tick the boxes of these files in the review's guide, or clear them."""
        from gtd.steering import review

        self.require_kind("review")
        chosen = [self._name(path) for path in ([paths] if isinstance(paths, str) else paths)]
        await self._rewrite(self.file, lambda guide: review.tick(guide, chosen, ticked=read))

    async def hand_in(self) -> None:
        """Have a run go on with the files as they are now, whoever has edited them."""
        engine = await anyio.to_thread.run_sync(self._engine_for_person)
        GateSignals(engine.git_dir).wake()
        self.acted = True

    async def _act(self, action: Callable[[gtd.Engine], None]) -> None:
        def act() -> None:
            import filelock

            engine = self._engine_for_person()
            # Of two who saw the same gate and act at once, the second must be refused.
            with filelock.FileLock(engine.git_dir / "gtd-gate.lock"):
                if not (now := engine.gate()) or now.tip != self.tip:
                    raise _stale("the process has moved on since this gate was shown")
                self.require(stamp=now.stamp)
                self._show(now)
                action(engine)
                self._show(engine.gate() or now)

        await anyio.to_thread.run_sync(act)

    async def _rewrite(self, name: str | None, change: Callable[[str], str]) -> None:
        await self._act(lambda engine: self._edit(name, change))

    def _name(self, path: str | os.PathLike[str]) -> str:
        """Return a path as git names it, from the worktree's root."""
        name = Path(path)
        return (name.relative_to(self.worktree) if name.is_relative_to(self.worktree) else name).as_posix()

    def _engine_for_person(self) -> gtd.Engine:
        engine = gtd.Engine(self.worktree, self._env, cached=True)
        require_person(engine.common_dir, self._env)
        return engine

    def _edit(self, name: str | None, change: Callable[[str], str]) -> None:
        if not name:
            raise gtd.UsageError("this workflow names no file for that")
        path = self.worktree / name
        text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
        write_atomically(path, change(text).encode(errors="surrogateescape"))

    def _show(self, value: gtd.GateValue) -> None:
        vars(self).update(value._asdict(), value=value)


GateHandler = Callable[[Gate], Awaitable[object]]


async def read_gate(
    path: str | os.PathLike[str] = ".", *, env: Mapping[str, str] | None = None, job: str | None = None
) -> Gate | None:
    """Return the gate at which the process in a worktree waits, if it does."""
    env = os.environ if env is None else env
    return await gate_of(await open_engine(path, env), env, job)


async def gate_of(engine: gtd.Engine, env: Mapping[str, str], job: str | None) -> Gate | None:
    """Return the gate at which an engine's process waits, if it does."""
    value = await anyio.to_thread.run_sync(engine.gate)
    return value and Gate(value, engine.root, env, job)


async def note(path: str | os.PathLike[str], text: str, *, env: Mapping[str, str] | None = None) -> None:
    """Leave a note at any point of a process, also while a run is at work. At a review it is a comment."""
    env = os.environ if env is None else env
    engine = await open_engine(path, env)
    if gate := await gate_of(engine, env, None):
        return await gate.note(text)
    _require_words(text, "note")
    require_person(engine.common_dir, env)
    if not (await anyio.to_thread.run_sync(engine.position)).turns:
        raise gtd.UsageError("no process is under way, so nobody would read a note", "Give the words as a sketch.")
    return _post_note(engine, text)


def _post_note(engine: gtd.Engine, text: str) -> None:
    write_atomically(gtd.note_path(engine.git_dir), text.encode(errors="replace"))


def _require_words(text: str, what: str) -> None:
    if not text.strip():
        raise gtd.UsageError(f"the {what} is empty")


def _stale(message: str) -> gtd.Refusal:
    return gtd.Refusal("stale-gate", message, "Nothing was changed. Look at the gate again, as with `gtd gate`.")
