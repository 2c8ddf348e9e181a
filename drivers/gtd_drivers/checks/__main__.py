"""The command that the workflow's scripts and the fleet's merge call."""

import argparse
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import gtd
from gtd_drivers.checks.check import UNFINISHED, Check, Verdict
from gtd_drivers.checks.ignored import Ignored
from gtd_drivers.checks.suite import SuiteRunner
from gtd_drivers.checks.trees import Listing, list_worktree
from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.git import Git

if TYPE_CHECKING:
    from gtd_drivers.checks.probes import Probes

_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def main() -> int:
    options = _parser().parse_args()
    for number in _SIGNALS:
        signal.signal(number, _interrupt)
    try:
        status: int = options.action(Git(Path.cwd(), dict(os.environ)), options)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (gtd.GtdError, OSError) as error:
        print(f"gtd: {error}", file=sys.stderr, flush=True)
        return 1
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m gtd_drivers.checks")
    actions = parser.add_subparsers(required=True)
    run = actions.add_parser("run", help="Run a test command; unless it passes, print why and exit as it did.")
    run.add_argument("--command", required=True)
    run.set_defaults(action=_run)
    suite = actions.add_parser("suite", help="Test a process's code; leave a receipt, and feedback unless it passes.")
    for name in ("--tip", "--command", "--feedback"):
        suite.add_argument(name, required=True)
    suite.add_argument("--steering", action="append", default=[], help="A file or folder that is not code.")
    suite.add_argument("--tested", action="store_true", help="Run only if code is pending.")
    suite.add_argument("--start", help="A commit to test too, if this run is red.")
    suite.add_argument("--evidence", action="store_true", help="Gather evidence, if this run is green.")
    suite.set_defaults(action=_suite)
    alone = actions.add_parser("evidence", help="Leave a receipt with the evidence about code that is tested.")
    alone.add_argument("--tip", required=True)
    alone.set_defaults(action=_evidence)
    return parser


def _interrupt(number: int, frame: object) -> None:
    # A second signal must not cut off the report that the first has asked for.
    for other in _SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise KeyboardInterrupt


def _run(git: Git, options: argparse.Namespace) -> int:
    latest = deque([""], maxlen=1)
    try:
        result = _suite_here(git, options.command, list_worktree(git)).run(latest.append)
        latest.append(result.report)
    finally:
        _show(latest[0] and f"{latest[0]}\n")
    return result.status


def _suite(git: Git, options: argparse.Namespace) -> int:
    steering = [os.path.normpath(path) for path in (options.feedback, *options.steering)]
    check, feedback = _check(git, options.tip, options.command, steering), git.directory / options.feedback
    skipped = options.tested and not check.listing.changed
    verdict = check.passed_already() if skipped else check.test(feedback)
    if verdict.result and verdict.result.green and check.ignored.sources_newer_than(0):
        with _probing(check) as probes:
            verdict = verdict._replace(result=probes.without_ignored_sources(verdict.tree) or verdict.result)
    # The verdict stands, whatever becomes of the probes after it.
    check.record(verdict)
    _show(check.give_feedback(feedback, verdict.report))
    if options.start and verdict.result and not verdict.result.green:
        with _probing(check) as probes:
            check.record(verdict._replace(red_at_start=probes.was_red_at(options.start, verdict.result)))
    elif (options.evidence or verdict.evidence) and not verdict.report:
        with _probing(check) as probes:
            _add_evidence(probes, verdict)
    return 0


def _evidence(git: Git, options: argparse.Namespace) -> int:
    engine = gtd.Engine(git.directory, git.env, one_shot=True, cached=True)
    chart = engine.chart()
    check = _check(git, options.tip, chart.test_command or "", chart.steering)
    with _probing(check) as probes:
        _add_evidence(probes, Verdict(options.tip))
    return 0


@contextmanager
def _probing(check: Check) -> Iterator["Probes"]:
    from gtd_drivers.checks.probes import Probes

    try:
        with closing(Probes(check)) as probes:
            yield probes
    except (gtd.GtdError, OSError) as error:
        print(f"gtd: a probe could not be run: {error}", file=sys.stderr, flush=True)


def _add_evidence(probes: "Probes", verdict: Verdict) -> None:
    from gtd_drivers.checks.evidence import gather

    probes.check.record(verdict._replace(evidence=UNFINISHED))
    probes.check.record(verdict._replace(evidence=gather(probes, verdict.tree, verdict.result)))


def _check(git: Git, tip: str, command: str, steering: Sequence[str]) -> Check:
    usual = git.directory / ".git"
    git_dir = usual if usual.is_dir() else Path(git("rev-parse", "--absolute-git-dir"))
    listing, ignored = list_worktree(git, steering), Ignored(git.directory, git_dir)
    ignored.update(listing.ignored)
    return Check(git, git_dir, _suite_here(git, command, listing), tip, steering, listing, ignored)


def _suite_here(git: Git, command: str, listing: Listing) -> SuiteRunner:
    root = git.directory
    suite = SuiteRunner(command, root, git.env, Secrets({}, git.env, [root / path for path in listing.ignored]))
    if (root / ".git").is_dir():
        return suite
    # An editable install was made in the main worktree, or in the one that a fleet was started from.
    main = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir").removesuffix("/.git"))
    return suite.moved_to(root, main, Path(git.env.get("GTD_FLEET_CHECKOUT", main)))


def _show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    # Every check pays for this process. Its output is flushed, and an orderly shutdown would add a tenth.
    os._exit(main())
