"""What the failures of all clients have in common."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from gtd_drivers.agents.protocol import Failure, FailureKind

_STATUSES: dict[int, FailureKind] = {
    401: "auth",
    402: "billing",
    403: "auth",
    404: "model",
    408: "transient",
    429: "transient",
}
# For errors with no usable type, whose status is that of a passing rate limit or of a bad request, or is not told.
_PHRASES: dict[FailureKind, str] = {
    "auth": "API key not valid|API key expired|API_KEY_INVALID|invalid x-api-key",
    "billing": "spend(ing)? cap|INSUFFICIENT_G1_CREDITS_BALANCE",
    "usage-limit": "exhausted your daily quota|quota will reset after|QUOTA_EXHAUSTED",
    "transient": "fetch failed|[Oo]verloaded|[Rr]ate limit",
}
_WAIT = re.compile(
    r"(?:reset after|retry after|retry in) (?=\d)(?:(\d{1,4})h)?(?:(\d{1,6})m(?!s))?(?:(\d{1,7})[.\d]*s)?"
)


def http_failure(status: object) -> FailureKind:
    """Return what a model server's HTTP status means for a turn."""
    if not isinstance(status, int):
        return "error"
    return "transient" if 500 <= status < 600 else _STATUSES.get(status, "error")


def api_failure(message: str, status: object, reasons: Sequence[str] = ()) -> Failure:
    """Return what an error of a model's server means, from its text, its HTTP status and any codes."""
    said = " ".join([message, *reasons])
    kind = next((kind for kind, phrase in _PHRASES.items() if re.search(phrase, said)), None) or http_failure(status)
    if not (wait := _WAIT.search(message)) or kind not in ("usage-limit", "transient"):
        return Failure(kind, message)
    hours, minutes, seconds = (int(part or 0) for part in wait.groups())
    return Failure(kind, message, datetime.now(UTC) + timedelta(hours=hours, minutes=minutes, seconds=seconds + 1))


def exit_failure(status: int, last_words: str, lead: str = "") -> Failure:
    """Return the failure of a program that has said nothing more useful than its exit status."""
    how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    quoted = "\n".join(last_words.split("\n")[-10:])[-2000:]
    return Failure("crashed", f"the agent {lead}{how}" + (f":\n{quoted}" if quoted else ""))


def cut_off(reason: object) -> Failure:
    """Return the failure of a turn that the client ended in good order, but before the model had finished."""
    return Failure("error", f"the agent stopped before it had finished ({reason})")
