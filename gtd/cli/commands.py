"""The commands that read a process, each a call of the engine and its two presentations."""

from collections.abc import Mapping
from pathlib import Path

from gtd.cli import documents, plain
from gtd.cli.output import Output
from gtd.core.usage import parse_cost, parse_tokens
from gtd.core.values import Usage
from gtd.engine import Engine
from gtd.errors import UsageError
from gtd.text import quote

SETTLED = 3


def next_() -> Output:
    beat = _engine().next()
    return Output(plain.beat(beat), documents.beat(beat))


def status() -> Output:
    result = _engine().status()
    return Output(plain.status(result), documents.status(result))


def gate() -> Output:
    from gtd.cli.gate import describe
    from gtd.core.gate import gate_document

    if not (result := _engine(anywhere=True).gate()):
        raise UsageError("no process is waiting for you", "`gtd status` says where things stand.")
    return Output(describe(result), gate_document(result))


def log(commit: str | None = None, *, every: bool = False) -> Output:
    from gtd.cli import log

    if commit is not None and every:
        raise UsageError("--all lists processes, and takes no commit")
    engine = _engine()
    if commit is not None:
        details = engine.turn(commit)
        return Output(log.turn(details), documents.turn(details))
    if every:
        logs = [*engine.logs(), *(found for found in [engine.log()] if found.under_way)]
        return Output(log.processes(logs), {"processes": [documents.log(found) for found in logs]})
    result = engine.log()
    return Output(log.process(result), documents.log(result))


def validate() -> Output:
    result = _engine().validate()
    # A comment, so that `gtd validate | bash` works in every state.
    return Output(result.script or "# there is nothing to validate now", documents.validation(result))


def land(cost: str | None = None, tokens: str | None = None, model: str | None = None) -> Output:
    usage = _usage(cost, tokens, model)
    landing = _engine().land(usage)
    return Output(
        landing.scripts.combined, documents.landing(landing), SETTLED if landing.settled else 0, is_script=True
    )


def enter(state: str, variables: Mapping[str, str]) -> Output:
    entry = _engine().enter(state, variables)
    return Output(entry.scripts.combined, documents.entry(entry), is_script=True)


def resume() -> Output:
    entry = _engine().resume()
    return Output(entry.scripts.combined, documents.entry(entry), is_script=True)


def abandon() -> Output:
    result = _engine().abandon()
    return Output(result.scripts.combined, documents.abandonment(result), is_script=True)


def restore() -> Output:
    result = _engine().restore()
    return Output(result.scripts.combined, documents.restoration(result), is_script=True)


def undo(commit: str | None) -> Output:
    result = _engine().undo(commit)
    return Output(result.scripts.combined, documents.undoing(result), is_script=True)


def forget(commit: str) -> Output:
    result = _engine().forget(commit)
    return Output(result.scripts.combined, documents.forgetting(result), is_script=True)


def _engine(*, anywhere: bool = False) -> Engine:
    engine = Engine(one_shot=True, cached=True)
    if not (anywhere or engine.root.samefile(Path())):
        raise UsageError(
            "this command must be run from the repository root", f"Go there with: cd {quote(str(engine.root))}"
        )
    return engine


def _usage(cost: str | None, tokens: str | None, model: str | None) -> Usage:
    given, _, taken = (tokens or "").partition(",")
    usage = Usage(parse_cost((cost or "").strip()), parse_tokens(given, taken), model)
    if cost is not None and usage.cost is None:
        raise UsageError(f"--cost takes a non-negative number such as 0.42, not {cost!r}")
    if tokens is not None and usage.tokens is None:
        raise UsageError(f"--tokens takes two whole numbers, as in --tokens=9100,640, not {tokens!r}")
    if model is not None and not model.strip():
        raise UsageError("--model needs a name")
    if model is not None and cost is None and tokens is None:
        raise UsageError("--model goes with --cost or --tokens")
    return usage
