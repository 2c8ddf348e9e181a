"""The ways gtd can fail, split by what has to change for it to succeed."""

from collections.abc import Iterable
from typing import Literal, get_args

Mendable = Literal[
    "unmatched-changes",
    "unanswered-questions",
    "unfinished-review",
    "no-progress",
    "not-reverted",
    "code-changed",
    "no-follow-up",
    "empty-message",
    "invalid-file",
]
RefusalCode = (
    Mendable
    | Literal[
        "secret",
        "ignored",
        "unfinished-operation",
        "interrupted",
        "disturbed-window",
        "unknown-state",
        "under-way",
        "bad-review-base",
        "cannot-restore",
        "cannot-resume",
        "cannot-undo",
        "cannot-forget",
        "nested-repository",
        "no-verdict",
        "queue-changed",
        "untracked-at-review",
        "stale-gate",
        "not-a-person",
        "words-and-edits",
    ]
)


class GtdError(Exception):
    """Says what happened and, where that is known, what to do about it."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(f"{message}\n{hint}" if hint else message)
        self.message = message
        self.hint = hint


class UsageError(GtdError):
    """The caller passed an argument that cannot be used."""


class ConfigError(GtdError):
    """A config file, or a template in it, has to be mended."""


class RepositoryError(GtdError):
    """The repository, or a file in it, cannot be read."""


class Refusal(GtdError):
    """A rule forbids the step as things stand; `paths` are the files that it is about."""

    def __init__(self, code: RefusalCode, message: str, hint: str | None = None, paths: Iterable[str] = ()) -> None:
        super().__init__(message, hint)
        self.code = code
        self.paths = tuple(paths)

    @property
    def mendable(self) -> bool:
        """Whether only the pending changes are at fault, so that their author can mend them; else it takes a person."""
        return self.code in get_args(Mendable)
