"""Watching the processes that a test has started."""

import anyio
import psutil


def alive(name):
    """Tell whether a process runs that was started with `exec -a NAME`."""
    return any((process.info["cmdline"] or [""])[0] == name for process in psutil.process_iter(["cmdline"]))


async def until(condition):
    with anyio.fail_after(120):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)
