"""What the clients' events have in common."""

from gtd_drivers.agents.protocol import FailureKind

_DETAILS = ("command", "file_path", "filePath", "pattern", "path", "dir_path", "url", "description")
_STATUSES: dict[object, FailureKind] = {
    401: "auth",
    402: "billing",
    403: "auth",
    404: "model",
    408: "transient",
    429: "transient",
}


def detail(arguments: object) -> str:
    """Return the argument that says best what a tool is asked to do."""
    values = [arguments.get(name) for name in _DETAILS] if isinstance(arguments, dict) else []
    return next((value for value in values if isinstance(value, str)), "")


def http_failure(status: object) -> FailureKind:
    """Return what a model server's HTTP status means for a turn."""
    if not isinstance(status, int):
        return "error"
    return "transient" if 500 <= status < 600 else _STATUSES.get(status, "error")
