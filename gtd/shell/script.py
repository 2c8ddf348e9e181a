"""Putting a script together from a plan's calls and the functions that they need."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from gtd.core.plan import Plan, Step
from gtd.core.results import Scripts
from gtd.shell.calls import calls

_NEEDS = "# needs: "
# Scripts are in a subshell, so that pasting one cannot end the user's shell, and so that bash has read all of it,
# from a pipe too, before any of it runs.
_FRAME = """\
#!/usr/bin/env bash
# shellcheck disable=SC1003,SC1111,SC1112,SC2016,SC2030,SC2031,SC2034,SC2088,SC2119,SC2120,SC2317,SC2329
(
set -euo pipefail

{body}
) </dev/null
"""
# The code is tested by hand because bash 3.2 goes on after a failed subshell, whatever `set -e` says.
_COMBINED = """\
set +e
{required}code=$?
[ "$code" -eq 0 ] || exit "$code"
{optional}code=$?
[ "$code" -eq 0 ] || echo 'gtd: the turn landed, but the review window did not open' >&2"""


def scripts(plan: Plan, id_length: int) -> Scripts:
    """Return the bash for a plan, in a repository whose ids have this many digits."""
    required = script(plan.required, id_length)
    if not plan.optional:
        return Scripts(required, "", required)
    optional = script(plan.optional, id_length)
    parts = {"required": required.partition("\n")[2], "optional": optional.partition("\n")[2]}
    return Scripts(required, optional, _FRAME.format(body=_COMBINED.format_map(parts)))


def script(steps: Sequence[Step], id_length: int) -> str:
    """Return a script that holds all that it needs."""
    made = [call for step in steps for call in calls(step, id_length)]
    sources: dict[str, str] = {}
    _gather((call.library for call in made if call.library), sources)
    return _FRAME.format(body="\n".join([*sources.values(), *(call.line for call in made)]))


def _gather(names: Iterable[str], sources: dict[str, str]) -> None:
    for name in names:
        if name not in sources:
            needs, source = _library(name)
            _gather(needs, sources)
            sources[name] = source


@cache
def _library(name: str) -> tuple[list[str], str]:
    lines = (Path(__file__).parent / "lib" / f"{name}.sh").read_text("utf-8").splitlines(keepends=True)
    needs = [need for line in lines if line.startswith(_NEEDS) for need in line.removeprefix(_NEEDS).split()]
    return needs, "".join(line for line in lines if not line.startswith((_NEEDS, "# shellcheck ")))
