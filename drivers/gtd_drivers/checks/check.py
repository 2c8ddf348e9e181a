"""A check of a process's code: the run, the feedback that it leaves for the fixer, and its receipt for the engine."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.checks.ignored import Ignored
from gtd_drivers.checks.suite import SuiteResult, SuiteRunner
from gtd_drivers.checks.trees import Listing, differences, list_worktree, snapshot
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

_RECEIPT = "gtd-run.json"
UNFINISHED = gtd.Evidence(True, (gtd.EvidenceFinding("not-established", (), "Gathering the evidence was cut short."),))


class CheckReceipt(NamedTuple):
    """What the engine records at the landing; `result` is None if the suite gave no verdict on `tree`."""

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

    def test(self, feedback: Path) -> CheckReceipt:
        """Run the suite until a run has seen the code that is there at its end, and twice at most."""
        # An earlier run's must not stand for one that is killed.
        (self.git_dir / _RECEIPT).unlink(missing_ok=True)
        listing = self.listing
        tree = snapshot(self.git, self.tip, listing.changed)
        for _ in range(2):
            if listing.edited_submodules:
                return CheckReceipt(tree, stop=_submodules_stop(listing.edited_submodules))
            tested, result = tree, self.suite.run(lambda report: self.give_feedback(feedback, report))
            listing = list_worktree(self.git, self.steering)
            self.ignored.update(listing.ignored, after_suite=True)
            if not result.green:
                return CheckReceipt(tested, result)
            tree = snapshot(self.git, self.tip, listing.changed)
            changing = [*differences(self.git, tested, tree), *listing.edited_submodules]
            if not changing:
                return CheckReceipt(tree, result)
        return CheckReceipt(tree, stop=_changing_stop(changing))

    def passed_already(self) -> CheckReceipt:
        """Return the receipt for a tip that needs no run, keeping what one that has not landed yet has found."""
        path = self.git_dir / _RECEIPT
        earlier = json.loads(path.read_bytes()) if path.exists() else {}
        if [earlier.get(key) for key in ("tree", "command", "green")] != [self.tip, self.suite.command, True]:
            return CheckReceipt(self.tip)
        result = SuiteResult(0, counts=earlier["counts"] and gtd.Counts(**earlier["counts"]))
        return CheckReceipt(self.tip, result, evidence=earlier["evidence"] and UNFINISHED)

    def record(self, receipt: CheckReceipt) -> None:
        result, evidence = receipt.result, receipt.evidence
        document = {
            "tip": self.tip,
            "command": self.suite.command,
            "tree": receipt.tree,
            "green": result and result.green,
            "counts": result and _fields(result.counts),
            "redAtStart": receipt.red_at_start,
            "stop": receipt.stop,
            "evidence": evidence and _evidence_document(evidence),
        }
        write_atomically(self.git_dir / _RECEIPT, json.dumps(document))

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


def _fields(counts: gtd.Counts | None) -> dict[str, int] | None:
    return counts._asdict() if counts else None


def _evidence_document(evidence: gtd.Evidence) -> dict[str, object]:
    findings = [finding._asdict() for finding in evidence.findings]
    return {"findings": findings, "before": _fields(evidence.before), "after": _fields(evidence.after)}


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
