"""`gtd log`, `gtd undo`, `gtd forget` and `gtd gate`, as a person and a program read them."""

import json
from decimal import Decimal

import pytest

import gtd
from tests.support.player import MESSAGE, REVIEW, also, ask, once, play_until
from tests.support.small import SMALL, play

EVENTS = [
    {"type": "prompt", "text": "Build it.\nNow."},
    {"type": "agent_end", "failure": "overloaded"},
    {"type": "message_update", "text": "I will wri"},
    {"type": "message_update", "text": "te b.\x1b[2J"},
    {"type": "tool_execution_start", "name": "Write", "detail": "b.txt"},
]


@pytest.fixture
def built(repo):
    """The small workflow, just after the agent's first turn."""
    repo.commit("configure", {".gtdrc": SMALL})
    play(repo, "work.building")
    repo.land({"b.txt": "one\ntwo\n", "a.txt": None, "c.bin": b"\0"}, gtd.Usage(Decimal("0.5")))
    return repo


def keep_transcript(repo):
    engine = repo.engine
    lines = "".join(f"{json.dumps(event)}\n" for event in EVENTS) + '{"type":"half a li'
    repo.write({gtd.transcript_path(engine.common_dir, engine.turn("HEAD").turn.commit): lines})


def rows(repo, *arguments):
    """Return the lines of the log, without the ids and times that begin them."""
    lines = repo.gtd("log", *arguments).stdout.splitlines()
    return [line.split("  ", 2)[2] if line[7:11] == "  20" else line for line in lines]


def test_a_turn_is_shown_with_its_diffstat_and_transcript(built):
    keep_transcript(built)
    assert list(filter(None, rows(built, "HEAD"))) == [
        "agent  work.building → work.checking  ($0.50)",
        *("  +0 -1        a.txt", "  +2 -0        b.txt", "  binary       c.bin"),
        *("Prompt:", "  > Build it.", "  > Now.", "This attempt failed: overloaded"),
        *("I will write b.\\x1b[2J", "  [Write] b.txt"),
    ]
    document = built.json("log", built.head[:7])
    assert document["diffstat"][1:] == [
        {"path": "b.txt", "added": 2, "removed": 0},
        {"path": "c.bin", "added": None, "removed": None},
    ]
    assert document["transcript"] == [*EVENTS[:2], EVENTS[2] | {"text": "I will write b.\x1b[2J"}, EVENTS[4]]


def test_a_transcript_outlives_a_rebase_and_a_missing_one_is_said_to_be_so(built):
    assert "no transcript" in built.gtd("log", "HEAD").stdout
    assert built.json("log", "HEAD")["transcript"] is None
    keep_transcript(built)
    upstream = built.git("commit-tree", "-m", "upstream", "-p", "HEAD~2", "HEAD~2^{tree}")
    built.git("rebase", "-q", upstream)
    assert built.engine.turn("HEAD").transcript[0] == EVENTS[0]
    assert "an ordinary commit" in built.gtd("log", upstream).stderr


def test_money_that_no_landing_records_is_shown_until_one_does(built):
    journal = {"spent": ["1.25", [3, 4], "big"], "spent_at": built.head}
    built.write({".git/gtd-loop.json": json.dumps(journal)})
    assert rows(built)[-1] == "Spent since, on a turn that has not landed: $1.25, 3 tokens in, 4 out, big"
    assert (built.json("log")["cost"], built.json("log")["unlanded"]["cost"]) == (0.5, 1.25)
    built.land(usage=gtd.Usage(Decimal("1.25"), gtd.Tokens(3, 4), "big"))
    assert (built.json("log")["cost"], "unlanded" in built.json("log")) == (1.75, False)


def test_an_undo_has_its_row_and_what_it_dropped_can_be_listed_and_forgotten(built):
    dropped = built.head
    undoing = built.json("undo")
    assert (undoing["state"], undoing["from"], undoing["dropped"]) == ("work.building", "work.checking", [dropped])
    assert built.bash("gtd undo | bash").stdout.startswith("took back 1 turn\n")
    assert f"undo   took back 1 agent turn, and all up to {dropped[:7]}  ($0.50)" in rows(built)
    assert [row for row in rows(built, "--all") if row[:1].isupper()] == [
        "Undone: 1 turn, $0.50",
        "Under way: 1 turn, $0.50",
    ]
    assert built.bash(f"gtd forget {dropped} | bash").stdout.startswith("forgot 1 turn\n")
    assert [process["underWay"] for process in built.json("log", "--all")["processes"]] == [True]


def test_the_log_shows_red_and_green_runs_and_ends_with_the_squash(repo):
    play_until(repo, "idle", short=True, moves={"packages.item.building": also({"broken": ""})})
    listed = [row for row in rows(repo) if not row.startswith(" ")]
    assert [row.rpartition("  ")[2] for row in listed if "(tests" in row] == [
        "(tests green)",
        "(tests red)",
        "(tests green)",
    ]
    assert listed[-1] == f"squash {MESSAGE}"
    document = repo.json("log")
    assert [turn["run"]["green"] for turn in document["turns"] if "run" in turn] == [True, False, True]
    assert (document["ending"], document["squash"]["commit"]) == ("squashed", repo.head)


def test_a_gate_is_printed_with_the_commands_that_answer_it(repo):
    assert "no process is waiting" in repo.gtd("gate").stderr
    play_until(repo, "design.gate.answer", moves={"design.triage": once(ask)})
    shown = repo.gtd("gate").stdout
    assert "Question: Which colour?\n  - Red\n  - Blue\n" in shown
    assert "gtd-loop --answer 'Which colour?=YOUR ANSWER'\n" in shown
    play_until(repo, REVIEW, short=True)
    shown, tip = repo.gtd("gate").stdout, repo.json("gate")["tip"]
    assert (shown.count("The tests pass"), shown.count(f"Commit message:\n  {MESSAGE}\n")) == (1, 1)
    assert f"gtd-loop --approve {tip[:12]}\n" in shown
    assert "+built" in repo.bash(shown.partition("Read the change:")[2].partition("\n")[0]).stdout
    repo.write({"a.txt": "the reviewer's\n"})
    shown = repo.gtd("gate").stdout
    assert ("a.txt: You edited this file." in shown, "--approve" in shown) == (True, False)
