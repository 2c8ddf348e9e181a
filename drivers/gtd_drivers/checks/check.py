"""A check of a process's code: the run, the feedback that it leaves for the fixer, and its receipt for the engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd.stored import RECEIPT
from gtd_drivers.checks.ignored import Ignored
from gtd_drivers.checks.suite import SuiteResult, SuiteRunner
from gtd_drivers.checks.trees import Listing, differences, list_worktree, snapshot
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

UNFINISHED = gtd.Evidence(True, (gtd.EvidenceFinding("not-established", (), "Gathering the evidence was cut short."),))


class Verdict(NamedTuple):
    """What a check has found; `result` is None if the suite gave no verdict on `tree`."""

    tree: str
    result: SuiteResult | None = None
    red_at_start: bool = False
    stop: str | None = None
    evidence: gtd.Evidence | None = None

    @property
    def report(self) -> str:
        """Why the code may not go on; empty if it may."""
        return self.stop or (self.result.report if self.result else "")


class Check(NamedTuple):
    """The suite of a worktree whose process rests at the commit `tip`; `listing` is from before any run."""

    git: Git
    git_dir: Path
    suite: SuiteRunner
    tip: str
    steering: Sequence[str]
    listing: Listing
    ignored: Ignored

    def test(self, feedback: Path) -> Verdict:
        """Run the suite until a run has seen the code that is there at its end, and twice at most."""
        # An earlier run's must not stand for one that is killed.
        (self.git_dir / RECEIPT).unlink(missing_ok=True)
        listing = self.listing
        tree = snapshot(self.git, self.tip, listing.changed)
        for _ in range(2):
            if listing.edited_submodules:
                return Verdict(tree, stop=_submodules_stop(listing.edited_submodules))
            tested, result = tree, self.suite.run(lambda report: self.give_feedback(feedback, report))
            listing = list_worktree(self.git, self.steering)
            self.ignored.update(listing.ignored, after_suite=True)
            if not result.green:
                return Verdict(tested, result)
            tree = snapshot(self.git, self.tip, listing.changed)
            changing = [*differences(self.git, tested, tree), *listing.edited_submodules]
            if not changing:
                return Verdict(tree, result)
        return Verdict(tree, stop=_changing_stop(changing))

    def passed_already(self) -> Verdict:
        """Return the verdict on a tip that needs no run, keeping what one that has not landed yet has found."""
        path = self.git_dir / RECEIPT
        earlier = gtd.Receipt.parse(path.read_bytes()) if path.exists() else None
        if not (earlier and earlier.green and (earlier.tree, earlier.command) == (self.tip, self.suite.command)):
            return Verdict(self.tip)
        return Verdict(self.tip, SuiteResult(0, counts=earlier.counts), evidence=earlier.evidence and UNFINISHED)

    def record(self, verdict: Verdict) -> None:
        """Leave the receipt, from which the landing makes its trailers."""
        tree, result, red_at_start, stop, evidence = verdict
        green, counts = (result.green, result.counts) if result else (None, None)
        receipt = gtd.Receipt(self.tip, tree, self.suite.command, green, counts, evidence, red_at_start, stop)
        write_atomically(self.git_dir / RECEIPT, receipt.text)

    def give_feedback(self, path: Path, report: str) -> str:
        """Write a report to the feedback file, or remove the file if there is none; return the file's text."""
        if path.is_symlink() or not report:
            path.unlink(missing_ok=True)
        if not report:
            return ""
        # The commit makes a repeated failure a change all the same.
        text = f"# The tests did not pass\n\nAt commit {self.tip}. {report}\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
        return text


def _submodules_stop(paths: Sequence[str]) -> str:
    return (
        f"There are edits inside a submodule, which no commit of this repository would hold:{gtd.rows(paths)}\n"
        "Commit and push them in the submodule, or undo them. Then run again."
    )


def _changing_stop(paths: Sequence[str]) -> str:
    return (
        f"These files changed while the tests ran, twice in a row, so they are untested:{gtd.rows(paths)}\n"
        "If the tests write them, have git ignore them. If you were saving them, run again."
    )
