"""A program for the released gtd: `walks.py WALK DIRECTORY` plays one process, and copies its repository as it goes.

`DIRECTORY/resting/STATE` is the first arrival at a state, and `DIRECTORY/moved/STATE` has that state's move made and
not landed. Every import here is the release's.
"""

import os
import shutil
import sys
from pathlib import Path

from tests.support.player import QUICK_REVIEW, REVIEW, Player, also, ask, comment, once, writing
from tests.support.repo import Repo

BREAK = also({"broken": ""})
MEND = writing({"broken": None})
NOTHING = writing({})
GAPS = writing({".gtd/SPEC_FEEDBACK.md": "No test.\n"})


def failing(fix, health):
    """Return the moves of a fixer that deletes a test and then gets nowhere, until a person mends the code."""
    return {fix: once(writing({"tests/a.txt": None}), NOTHING, NOTHING), f"{health}.escalate": MEND}


def blank_message(player):
    return {".gtd/COMMIT_MSG.md": "\n" * len(player.beats)}


def edit_before_unwinding(player):
    player.repo.write({"a.txt": "sketch\nlater\n"})
    player.default()


# The entry, whether the suite is red at the start, and the moves that are not the usual ones.
WALKS = {
    "planning": (
        None,
        True,
        {
            "idle": writing({"a.txt": "sketch\n"}),
            "unwind": once(edit_before_unwinding),
            "start-gate.blocked": MEND,
            "design.triage": once(ask),
            "architecture.author": once(ask),
            REVIEW: once(comment("Once more, please.")),
        },
    ),
    "packages": (
        "architecture.author",
        False,
        {
            "packages.item.building": BREAK,
            **failing("packages.item.fix-suite", "packages.item.health"),
            "packages.item.spec.review": GAPS,
        },
    ),
    "fix": ("fix-precheck", True, failing("build.fix", "build.health")),
    "review": ("review-gate.check", True, {"review-gate.blocked": MEND}),
    "quick": (
        "quick.building",
        False,
        {
            "quick.building": once(lambda player: BREAK(player) | blank_message(player)),
            **failing("quick.fix", "quick.health"),
            "quick.wording": blank_message,
            "quick.unworded": writing({".gtd/COMMIT_MSG.md": "feat: build the sketch\n"}),
            QUICK_REVIEW: once(comment("Shorter, please.")),
        },
    ),
}


def walk(name, directory):
    entry, red, moves = WALKS[name]
    repo = Repo.create(directory / "project", dict(os.environ))
    base = repo.head
    repo.commit("before", {"tests/a.txt": "test\n"} | ({"broken": ""} if red else {}))
    player = Player(repo, moves=moves)
    if entry:
        player.enter(entry, {"reviewBase": base} if name == "review" else None)

    def keep(moment, state):
        if not (directory / moment / state).exists():
            shutil.copytree(repo.path, directory / moment / state)

    while (state := repo.state) != "idle" or not player.beats:
        keep("resting", state)
        player.act()
        keep("moved", state)
        repo.apply(player.engine.land())


if __name__ == "__main__":
    walk(sys.argv[1], Path(sys.argv[2]))
