"""What users pay and wait for: agent turns, how many start a conversation, and the size of their prompts."""

from collections.abc import Iterator, Sequence

import gtd
from benchmarks.timing import Bench, Row
from tests.support.player import QUESTION, REVIEW, Player, also, comment, once, play_until, writing


def rows(bench: Bench) -> Iterator[Row]:
    """The agent is a script that takes each shortcut that the prompts offer."""
    player = Player(bench.repo(), short=True, moves={REVIEW: once(comment("Rename this."))})
    for work, end, target in (
        ("one package, no question", REVIEW, 3),
        ("a small remark at the review", REVIEW, 1),
        ("sign-off", "idle", 0),
    ):
        player.beats.clear()
        player.until(end)
        yield _row(work, player.beats, target)
    moves = {
        "design.triage": once(writing({".gtd/REQUIREMENTS.md": QUESTION})),
        "packages.item.building": once(also({"broken": ""})),
        REVIEW: once(comment("Rename this.")),
    }
    player = play_until(bench.repo(), "idle", short=True, packages=2, moves=moves)
    yield _row("two packages, a question, a red run and a remark", player.beats, 8)


def _row(work: str, beats: Sequence[gtd.Beat], target: int) -> Row:
    prompts = [beat for beat in beats if beat.session]
    cold = sum(not beat.session.resume for beat in prompts)
    size = sum(len(beat.content.encode()) for beat in prompts)
    return Row(work, len(prompts), "agent turns", target, f"{cold} cold conversations, {size:,} bytes of prompts")
