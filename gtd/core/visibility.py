"""Whether git sees the files that a workflow steers by. Where it does not, a failure looks like no change."""

import re
from collections.abc import Sequence

from gtd.core.rest import Rest
from gtd.core.snapshot import IgnoreRule
from gtd.core.wording import rows
from gtd.errors import Refusal
from gtd.text import printable, quote
from gtd.workflow.patterns import Pattern

_RISK = "so a failure could pass for success"


def require_visible(rest: Rest, rules: Sequence[IgnoreRule]) -> None:
    """Refuse if these rules hide a steering file, or the resting state routes on one that cannot show as changed."""
    if rules:
        found = list(dict.fromkeys(f"{rule.origin}: {rule.pattern} hides {rule.path}" for rule in rules))
        raise Refusal(
            "ignored",
            f"git ignores files that the workflow steers by, {_RISK}:{rows(found[:3])}",
            "Remove the rule, or make an exception for them with a `!` line in .gitignore.",
            [rule.path for rule in rules],
        )
    patterns = [Pattern.parse(edge.pattern) for edge in rest.edges]
    unchanged = {pattern.literal for pattern in patterns if pattern.literal} - {path for _, path in rest.changes}
    for path in sorted(unchanged):
        if any(pattern.status == "A" and pattern.literal == path for pattern in patterns):
            _require_writable(rest, path)
        _require_watched(rest, path)


def hiding_rules(rest: Rest) -> list[IgnoreRule]:
    """Return the ignore rules that hide a file or folder that some state routes on."""
    chart = rest.chart
    paths = {path for state, path in chart.files.items() if state != rest.workflow.initial}
    if rest.sketch_file and rest.reader.file(rest.sketch_file) is not None:
        paths.add(rest.sketch_file)
    anywhere: set[str] = set()
    for pattern in map(Pattern.parse, {edge.pattern for edges in chart.edges.values() for edge in edges}):
        if pattern.literal:
            paths.add(pattern.literal)
        elif pattern.status not in "CD" and pattern.glob.strip("*/"):
            example = re.sub(r"\*+", "x", pattern.glob.replace("**/", ""))
            (paths if "/" in pattern.glob.partition("*")[0] else anywhere).add(example)
    if not any(map(rest.in_state_dir, paths)):
        paths.add(f"{chart.state_dir}/x")
    rules = rest.reader.ignore_rules(sorted(paths | anywhere))
    # A repository that ignores all but a list of folders still sees, in those, what a glob such as `**/*.py` means.
    return [rule for rule in rules if rule.path in paths or rule.pattern.strip("*/")]


def _require_writable(rest: Rest, path: str) -> None:
    if obstacle := rest.reader.obstacle(path):
        message = f"{printable(path)} cannot be written, {_RISK}"
        raise Refusal("ignored", message, f"Move {printable(obstacle)} away, or make it writable.", [path])


def _require_watched(rest: Rest, path: str) -> None:
    reader = rest.reader
    found = None if reader.is_link(path) else reader.file(path)
    if found is not None and found != reader.committed(rest.head.tip, path) and reader.is_unwatched(path):
        mend = " && ".join(
            f"git update-index --no-{bit} -- {quote(path)}" for bit in ("assume-unchanged", "skip-worktree")
        )
        raise Refusal(
            "ignored",
            f"git was told not to look at {printable(path)}, which has changed, {_RISK}",
            f"Turn core.ignoreStat off if it is on, and run:\n  {mend}",
            [path],
        )
