"""Where HEAD is, and whether that is an open review window."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from gtd.core.snapshot import (
    CHECKOUT,
    REVIEW_BASE,
    REVIEW_BRANCH,
    REVIEW_HEAD,
    WINDOW_CLOSED,
    WINDOW_OPENED,
    WINDOW_REFS,
    Head,
    ReflogEntry,
)
from gtd.errors import Refusal, RepositoryError
from gtd.git.store import Store
from gtd.text import quote

_REFLOG_DEPTH = 200
_SHORT = 12


def read_head(
    store: Store,
    reflog: Callable[[str, int], Sequence[ReflogEntry]],
    operation: Callable[[], str | None],
    *,
    follow_branch: bool,
) -> Head:
    """Read HEAD, and refuse if the window is open and someone has moved what it stands on."""
    if not (head := store.ref("HEAD")):
        raise RepositoryError(
            "this repository has no commit yet",
            "Make one first, such as with `git commit --allow-empty -m 'Initial commit'`.",
        )
    branch = checked_out(store)
    tip, base = store.ref(REVIEW_HEAD), store.ref(REVIEW_BASE)
    stale = WINDOW_REFS if tip or base or store.ref(REVIEW_BRANCH) else ()
    stale_refs = (*stale, CHECKOUT) if store.ref(CHECKOUT) else stale
    if branch and tip and head == base != tip:
        _require_own_window(reflog("HEAD", _REFLOG_DEPTH), tip)
    if branch or not tip or not base or _has_left(reflog("HEAD", _REFLOG_DEPTH)):
        return Head(head, head, branch, stale_refs)
    branch = store.symbolic_ref(REVIEW_BRANCH)
    if head == tip and not branch:
        return Head(head, head, None, stale_refs)
    if head != base:
        raise _moved_head(store, Head(base, tip, branch, ()), reflog("HEAD", _REFLOG_DEPTH), operation())
    found = store.ref(branch) if branch else tip
    if follow_branch and found and found != tip:
        return Head(head, found, branch, stale_refs, shown=tip)
    if branch:
        _require_unmoved(branch, found, tip)
    return Head(head, tip, branch, stale_refs)


def checked_out(store: Store) -> str | None:
    """Return the branch that HEAD names, through any aliases."""
    branch = store.symbolic_ref("HEAD")
    while branch and (aliased := store.symbolic_ref(branch)):
        branch = aliased
    return branch


def _moved_head(store: Store, window: Head, moves: Sequence[ReflogEntry], operation: str | None) -> Refusal:
    """Say how to go on after HEAD has moved inside the window."""
    if operation in ("rebase", "merge"):
        message = f"a git {operation} is unfinished, and in the review window it does not move your branch"
        return Refusal("disturbed-window", message, f"End it, then ask gtd again:\n  git {operation} --abort")
    if not (onto := _new_base(moves)):
        return Refusal(
            "disturbed-window",
            "HEAD was moved inside the review window, where a commit is on no branch",
            f"To go on with the review, with what was committed kept as your edits:\n  git reset --soft {window.id}",
        )
    base, tip, stash = window.id[:_SHORT], window.tip[:_SHORT], store.ref("refs/stash")
    stashed = next(store.commits(stash)) if stash else None
    if stash and stashed and stashed.parents[:1] == (window.id,) and "autostash" in stashed.message:
        # Git could not put the work back, so the stash has it as it was. What the tree holds now is stashed too.
        back = f"git add -u && git stash -q && git switch -q --detach {base} && git stash apply -q {stash[:_SHORT]}"
    else:
        back = f"git reset -q {onto} && git switch -q --merge --detach {onto}...{base}"
    back += f" && git reset -q {tip} && git switch -q {window.switch_target}"
    return Refusal(
        "disturbed-window",
        "a pull, rebase or merge moved HEAD inside the review window, but not the work under review",
        f"To put the work on top of the new base, with your edits kept:\n  {back} && git rebase --autostash {onto}",
    )


def _new_base(moves: Sequence[ReflogEntry]) -> str | None:
    """Return the commit that the last pull, rebase or merge since the window opened has brought in."""
    for commit, said in takewhile(lambda move: not move.message.endswith(WINDOW_OPENED), moves):
        if found := re.match(
            r"(?:pull|rebase|merge)\b[^:]*(?:: Fast-forward|\(start\): |\((abort)\): |: (Merge) made)", said
        ):
            return None if found[1] else commit[:_SHORT] + ("^2" if found[2] else "")
    return None


def _has_left(moves: Sequence[ReflogEntry]) -> bool:
    """Whether the window was closed or checked out of since it opened, which makes its refs leftovers."""
    telling = (
        said for _, said in moves if said.startswith("checkout:") or said.endswith((WINDOW_CLOSED, WINDOW_OPENED))
    )
    return not next(telling, WINDOW_OPENED).endswith(WINDOW_OPENED)


def _require_own_window(moves: Sequence[ReflogEntry], tip: str) -> None:
    # The TypeScript gtd resets the branch itself, so that only `review-head` holds the turns.
    if moves and moves[0].message.startswith("reset:") and not any(said.endswith(WINDOW_OPENED) for _, said in moves):
        raise Refusal(
            "disturbed-window",
            "the branch was rewound for a review window that the TypeScript gtd opened",
            f"To put the turns back on it and go on, with your edits kept:\n  git reset -q {tip}",
        )


def _require_unmoved(branch: str, found: str | None, tip: str) -> None:
    name = branch.removeprefix("refs/heads/")
    if found is None:
        raise Refusal(
            "disturbed-window",
            f"the branch under review, {name}, was deleted or renamed",
            f"To go on with the review:\n  git branch {quote(name)} {tip}",
        )
    if found != tip:
        raise Refusal(
            "disturbed-window",
            f"the branch under review, {name}, has moved since the review window opened",
            "If that was to answer the review, `gtd resume | bash` takes the new commits as your answer.\n"
            f"To leave the window for the branch as it is now, taking your edits along:\n"
            f"  git reset -q {tip} && git switch --merge {quote(name)}",
        )
