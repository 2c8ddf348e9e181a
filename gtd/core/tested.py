"""Whether the tests have passed on the code as it is, which history records by digests."""

import hashlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from gtd.core.rest import Rest
from gtd.core.values import Evidence, Run
from gtd.errors import Refusal
from gtd.workflow.patterns import fits_any


class RemovedTest(NamedTuple):
    """A test file that is gone, and a commit that still has it."""

    path: str
    commit: str


def code_digest(rest: Rest, tree: str) -> str:
    """Return what stays the same for as long as nothing but steering files changes."""
    return _digest("\0".join(_code_entries(rest, tree, "")))


def command_digest(command: str) -> str:
    """Return what `Run.command` holds for a command."""
    return _digest(command)


def established(rest: Rest) -> tuple[Run | None, Evidence | None]:
    """Return what the script of this rest has found out, for its landing to record."""
    if not (receipt := rest.receipt):
        return None, None
    code = code_digest(rest, receipt.tree)
    run = None if receipt.green is None else Run(receipt.green, code, command_digest(receipt.command), receipt.counts)
    return run, receipt.evidence and receipt.evidence._replace(code=code)


def require_verdict(rest: Rest) -> None:
    """Refuse to land a run that was neither green nor red."""
    if rest.receipt and rest.receipt.stop:
        raise Refusal("no-verdict", rest.receipt.stop)


def runs(rest: Rest) -> list[Run]:
    """Return the runs of the workflow's test command in this process, oldest first."""
    command = command_digest(rest.chart.test_command or "")
    recorded = (*(turn.run for turn in rest.process.turns), established(rest)[0])
    return [run for run in recorded if run and run.command == command]


def is_tested(rest: Rest) -> bool:
    """Whether the last run on the tip's code was green."""
    code = code_digest(rest, rest.head.tip)
    return next((run.green for run in reversed(runs(rest)) if run.code == code), False)


def has_evidence(rest: Rest) -> bool:
    """Whether evidence was gathered for the tip's code."""
    return evidence(rest).code == code_digest(rest, rest.head.tip)


def evidence(rest: Rest) -> Evidence:
    """Return the newest evidence, and whether the tip's code is tested."""
    gathered = (established(rest)[1], *(turn.evidence for turn in reversed(rest.process.turns)))
    return next(filter(None, gathered), Evidence(False))._replace(tested=is_tested(rest))


def evidence_at_review(rest: Rest) -> Evidence | None:
    if not rest.state.is_review:
        return None
    found = evidence(rest)
    return found if found.code or "completeGuide" in rest.state.flags else None


def removed_tests(rest: Rest) -> list[RemovedTest]:
    """Return the test files that this fix, or the one just landed, has deleted; asking for help does not end a fix."""
    in_fix = "keepTests" in rest.state.flags
    deleted = [RemovedTest(path, rest.head.tip) for status, path in rest.changes if in_fix and status == "D"]
    for turn in reversed(rest.process.turns if in_fix or rest.state.kind == "message" else ()):
        just_landed = not in_fix and turn is rest.process.turns[-1]
        if rest.has_flag(turn.source, "keepTests") and (just_landed or rest.has_flag(turn.target, "helpGate")):
            before = turn.commit.parents[0]
            gone = (path for status, path in rest.diff(before, turn.commit.id) if status == "D")
            deleted += (RemovedTest(path, before) for path in gone if not rest.exists(path))
        elif not rest.has_flag(turn.source, "helpGate"):
            break
    return [test for test in deleted if not rest.is_steering(test.path) and fits_any(rest.chart.test_files, test.path)]


def _code_entries(rest: Rest, tree: str, directory: str) -> Iterator[str]:
    # A directory's id stands for all that is in it, so only those that hold steering files are opened.
    for name, entry in rest.reader.entries(tree, directory).items():
        path = f"{directory}/{name}" if directory else name
        if entry.is_directory and any(place.startswith(f"{path}/") for place in rest.chart.steering):
            yield from _code_entries(rest, tree, path)
        elif path not in rest.chart.steering:
            yield f"{entry.mode} {entry.id} {path}"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
