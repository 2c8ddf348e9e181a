"""Where HEAD is, and whether that is an open review window."""

from collections.abc import Callable, Sequence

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


def read_head(store: Store, reflog: Callable[[str, int], Sequence[ReflogEntry]]) -> Head:
    """Read HEAD, and refuse if the window is open and someone has moved what it stands on."""
    if not (head := store.ref("HEAD")):
        raise RepositoryError(
            "this repository has no commit yet",
            "Make one first, such as with `git commit --allow-empty -m 'Initial commit'`.",
        )
    branch = store.symbolic_ref("HEAD")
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
        raise Refusal(
            "disturbed-window",
            f"HEAD was moved to {head[:7]} inside the review window, where a commit is on no branch",
            f"To go on with the review, with what was committed kept as your edits:\n  git reset --soft {base}",
        )
    if branch:
        _require_unmoved(branch, store.ref(branch), tip)
    return Head(head, tip, branch, stale_refs)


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
            f"To leave the window for the branch as it is now, taking your edits along:\n"
            f"  git reset -q {tip} && git switch --merge {quote(name)}",
        )
