"""The command line of `gtd-fleet`: its commands, in the order of the help, with their examples."""

from typing import Any

import typer
from typer.core import TyperCommand

from gtd_drivers.cli import fleet_gates, fleet_jobs, fleet_run, options
from gtd_drivers.cli.fleet_arguments import temporal_options
from gtd_drivers.cli.option_groups import Command, with_option_groups

_COMMANDS: dict[Command, list[str]] = {
    fleet_run.run: [
        "-j 8 --max-total-cost 50 tasks/*.md",
        "                             # go on, after your edits",
        "--web                        # in the browser",
        "--temporal localhost:7233 --remote origin tasks/*.md",
    ],
    fleet_run.add: ['typo "Fix the typo in the README" --quick'],
    fleet_jobs.status: ["", """--json | jq -r '.jobs[] | select(.merge == "unmerged").name'"""],
    fleet_gates.gate: ["export"],
    fleet_gates.answer: ["export 'Which format?=CSV'"],
    fleet_gates.note: ['export "Keep the old flag working"'],
    fleet_gates.approve: ["export", "export 4f2a91c    # only if that is still the work under review"],
    fleet_jobs.log: ["export", "export 4f2a91c    # that turn's prompt, words and changes"],
    fleet_jobs.undo: ["export", "export 4f2a91c    # every turn from that one on"],
    fleet_jobs.pause: ["export login"],
    fleet_jobs.stop: ["export", "--now export    # its agent hangs"],
    fleet_jobs.resume: ["export", "--accept export    # go on from its gate with nothing changed"],
    fleet_jobs.rebase: ["export", "--onto release export"],
    fleet_jobs.merge: ["export login"],
    fleet_jobs.remove: ["export", "--force dead-end"],
    fleet_run.worker: ["--temporal temporal.internal:7233 -j 8"],
}


class _PlainUsage(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]


def _examples(*lines: str) -> str:
    return "\b\nExamples:" + "".join(f"\n  gtd-fleet {line}".rstrip() for line in lines)


def _main(version: options.VersionOption = False) -> None:
    """Run many gtd processes at once, each on a branch gtd/NAME in a worktree of its own."""


def _make_app() -> typer.Typer:
    made = typer.Typer(
        callback=_main,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog=_examples("run --quick tasks/*.md", "gate typo", "approve typo", "merge typo && gtd-fleet remove typo"),
    )
    for command, examples in _COMMANDS.items():
        epilog = _examples(*(f"{command.__name__} {example}" for example in examples))
        made.command(cls=_PlainUsage, epilog=epilog)(with_option_groups(command, temporal_options))
    return made


app = _make_app()
