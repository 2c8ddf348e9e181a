"""The command that the workflow's scripts and the fleet's merge call."""

import argparse
import os
import signal
import sys
from collections import deque
from pathlib import Path

import gtd
from gtd_drivers.checks.check import Check, Receipt
from gtd_drivers.checks.suite import Suite
from gtd_drivers.checks.trees import Listing, list_worktree
from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.git import Git


def main() -> int:
    options = _parser().parse_args()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        status: int = options.action(Git(Path.cwd(), dict(os.environ)), options)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (gtd.GtdError, OSError) as error:
        print(f"gtd: {error}", file=sys.stderr)
        return 1
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m gtd_drivers.checks")
    actions = parser.add_subparsers(required=True)
    run = actions.add_parser("run", help="Run a test command; unless it passes, print why and exit 1.")
    run.add_argument("--command", required=True)
    run.set_defaults(action=_run)
    suite = actions.add_parser("suite", help="Test a process's code; leave a receipt, and feedback unless it passes.")
    for name in ("--tip", "--command", "--feedback"):
        suite.add_argument(name, required=True)
    suite.add_argument("--steering", action="append", default=[], help="A file or folder that is not code.")
    suite.add_argument("--tested", action="store_true", help="Run only if code is pending.")
    suite.add_argument("--start", help="A commit to test too, if this run is red.")
    suite.add_argument("--evidence", action="store_true", help="Gather evidence, if this run is green.")
    suite.set_defaults(action=_check)
    return parser


def _interrupt(number: int, frame: object) -> None:
    # A second signal must not cut off the report that the first has asked for.
    for other in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(other, signal.SIG_IGN)
    raise KeyboardInterrupt


def _run(git: Git, options: argparse.Namespace) -> int:
    latest = deque([""], maxlen=1)
    try:
        result = _suite(git, options.command, list_worktree(git)).run(latest.append)
        latest.append(result.report)
    finally:
        _show(latest[0] and f"{latest[0]}\n")
    return 0 if result.green else 1


def _check(git: Git, options: argparse.Namespace) -> int:
    steering = [os.path.normpath(path) for path in (options.feedback, *options.steering)]
    listing = list_worktree(git, steering)
    suite = _suite(git, options.command, listing)
    check = Check(git, _git_dir(git), suite, options.tip, git.directory / options.feedback, steering)
    check.forget()
    receipt = Receipt(options.tip) if options.tested and not listing.changed else check.test(listing)
    _show(check.record(receipt) or "")
    return 0


def _suite(git: Git, command: str, listing: Listing) -> Suite:
    root = git.directory
    suite = Suite(command, root, git.env, Secrets({}, git.env, [root / path for path in listing.ignored]))
    if (root / ".git").is_dir():
        return suite
    # An editable install was made in the main worktree, or in the one that a fleet was started from.
    main = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir").removesuffix("/.git"))
    return suite.moved_to(root, main, Path(git.env.get("GTD_FLEET_CHECKOUT", main)))


def _git_dir(git: Git) -> Path:
    usual = git.directory / ".git"
    return usual if usual.is_dir() else Path(git("rev-parse", "--absolute-git-dir"))


def _show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))


if __name__ == "__main__":
    sys.exit(main())
