"""A check of a process's code: the run, the feedback that it leaves for the fixer, and its receipt for the engine."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gtd
from gtd_drivers.checks.suite import Result, Suite
from gtd_drivers.checks.trees import Listing, differences, list_worktree, snapshot
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

_RECEIPT = "gtd-run.json"


class Receipt(NamedTuple):
    """What the engine records at the landing; `result` is None if the suite was not run."""

    tree: str
    result: Result | None = None
    red_at_start: bool = False
    stop: str | None = None
    evidence: dict[str, Any] | None = None


class Check(NamedTuple):
    """The suite of a worktree whose process rests at the commit `tip`."""

    git: Git
    git_dir: Path
    suite: Suite
    tip: str
    feedback: Path
    steering: Sequence[str]

    def test(self, listing: Listing) -> Receipt:
        """Run the suite until a run has seen the code that is there at its end, and twice at most."""
        tree = snapshot(self.git, self.tip, listing.changed)
        for _ in range(2):
            if listing.edited_submodules:
                return Receipt(tree, stop=_submodules_stop(listing.edited_submodules))
            tested, result = tree, self.suite.run(self._write_feedback)
            if not result.green:
                return Receipt(tested, result)
            listing = list_worktree(self.git, self.steering)
            tree = snapshot(self.git, self.tip, listing.changed)
            changing = list(differences(self.git, tested, tree)) if tree != tested else []
            if not changing and not listing.edited_submodules:
                return Receipt(tree, result)
        return Receipt(tree, stop=_changing_stop(changing or listing.edited_submodules))

    def record(self, receipt: Receipt) -> str | None:
        """Leave the receipt, and the feedback unless all is well; return the feedback."""
        result = receipt.result
        document = {
            "tip": self.tip,
            "command": self.suite.command,
            "tree": receipt.tree,
            "green": result and result.green,
            "counts": counts_document(result and result.counts),
            "redAtStart": receipt.red_at_start,
            "stop": receipt.stop,
            "evidence": receipt.evidence,
        }
        write_atomically(self.git_dir / _RECEIPT, json.dumps(document))
        if report := receipt.stop or (result and result.report):
            return self._write_feedback(report)
        self.feedback.unlink(missing_ok=True)
        return None

    def forget(self) -> None:
        """Remove the receipt of an earlier run, which must not stand for one that is killed."""
        (self.git_dir / _RECEIPT).unlink(missing_ok=True)

    def _write_feedback(self, report: str) -> str:
        # The commit makes a repeated failure a change all the same.
        text = f"# The tests did not pass\n\nAt commit {self.tip}. {report}\n"
        self.feedback.parent.mkdir(parents=True, exist_ok=True)
        if self.feedback.is_symlink():
            self.feedback.unlink()
        self.feedback.write_bytes(text.encode(errors="replace"))
        return text


def counts_document(counts: tuple[int, int, int] | None) -> dict[str, int] | None:
    return dict(zip(("passed", "failed", "skipped"), counts, strict=True)) if counts else None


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
