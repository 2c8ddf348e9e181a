"""Whose commits they are: an agent's become plain edits of its turn, and a person's stay as they are."""

from typing import Literal

from gtd_drivers.loop.head import HeadPosition
from gtd_drivers.loop.turn.saving import save_commit, save_staged
from gtd_drivers.system.git import Git

_AGENT = "gtd-agent"
AGENT_ENV = {"GIT_REFLOG_ACTION": _AGENT}
"""Has git mark, in the reflog, each move of a branch that an agent makes."""

_MAX_MOVES = 1000


FoldResult = Literal[
    "in-place",  # The branch is at the tip, where it stayed or was put back.
    "committed",  # A person has committed on top of the tip.
    "rewritten",  # The agent reset, merged or rebased. The branch is put back, but the tree may not fit it.
    "moved",  # HEAD is somewhere else, and is left there.
]


def fold(git: Git, start: HeadPosition, head: HeadPosition | None, *, index_touched: bool) -> FoldResult:
    """Make plain edits of what the agent has committed or staged while HEAD went from `start` to `head`."""
    if head is None or head.branch != start.branch:
        return "moved"
    if head == start and not index_touched:
        return "in-place"
    persons = _last_left_by_person(git, start, head)
    if persons != start.commit and _shape(git, start.commit, persons) != "on-top":
        return "moved"
    rewritten = head.commit != persons and _shape(git, persons, head.commit) == "other"
    if rewritten:
        save_commit(git, start.commit, head.commit)
    save_staged(git, start.commit)
    # A staged file counts as one that a person chose to commit, even if it is a secret.
    git.write_index("reset", "-q", persons, "--", ".")
    if head.commit != persons:
        git("update-ref", "-m", "gtd: fold the agent's commits", "HEAD", persons, head.commit)
    return "rewritten" if rewritten else "in-place" if persons == start.commit else "committed"


def _last_left_by_person(git: Git, start: HeadPosition, head: HeadPosition) -> str:
    """Return where the branch was before the agent's last moves; a move that the reflog lacks is not the agent's."""
    log = git("log", "-g", f"-{_MAX_MOVES}", "--no-show-signature", "--format=%H %gs", start.branch or "HEAD", "--")
    moves = [line.partition(" ")[::2] for line in log.split("\n")]
    unmarked = [commit for commit, reason in moves if not reason.startswith(_AGENT)]
    if moves[0][0] != head.commit or (unmarked and start.commit not in unmarked):
        return head.commit
    return unmarked[0] if unmarked else start.commit


def _shape(git: Git, old: str, new: str) -> Literal["on-top", "amended", "other"]:
    rows = [line.split() for line in git("rev-list", "--left-right", "--parents", f"{old}...{new}", "--").splitlines()]
    added = [parents for commit, *parents in rows if commit.startswith(">")]
    dropped = len(rows) - len(added)
    if not added or dropped > 1 or any(len(parents) != 1 for parents in added):
        return "other"
    return "amended" if dropped else "on-top"
