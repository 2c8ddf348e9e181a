"""Probes that explain a run: whether green rests on ignored files, and whether red was there from the start."""

import gtd
from gtd_drivers.checks.probes import Probes
from gtd_drivers.checks.suite import Result


def needs_ignored_sources(probes: Probes, tree: str) -> Result | None:
    """Return a red result if the tree passes only with source files that are new and that git ignores."""
    if not (sources := probes.check.ignored.sources_newer_than(probes.began)):
        return None
    files = probes.whole(tree)
    without = probes.run(files)
    if not (without.green or probes.run(files, lend=sources).green):
        return None
    probes.remember()
    if without.green:
        return None
    listed = probes.check.git("check-ignore", "-vz", "--stdin", stdin="\0".join(sources)).split("\0")
    rules = [
        f"{path}, by the rule {rule} in line {line} of {file}"
        for file, line, rule, path in zip(*(listed[field::4] for field in range(4)), strict=False)
    ]
    report = (
        f"The tests pass here, but would fail in a clone. They need new files that git ignores:{gtd.rows(rules)}\n\n"
        f"Narrow the rule, or move the files. Without them:\n\n{without.report}"
    )
    return without._replace(report=report)


def is_red_at(probes: Probes, commit: str) -> bool:
    return not probes.run({}, base=commit).green
