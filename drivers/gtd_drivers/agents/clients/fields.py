"""What the clients' events have in common."""

from gtd_drivers.agents.protocol import FailureKind

_STATUSES: dict[object, FailureKind] = {
    401: "auth",
    402: "billing",
    403: "auth",
    404: "model",
    408: "transient",
    429: "transient",
}


def http_failure(status: object) -> FailureKind:
    """Return what a model server's HTTP status means for a turn."""
    if not isinstance(status, int):
        return "error"
    return "transient" if 500 <= status < 600 else _STATUSES.get(status, "error")
