"""What is kept of a turn and of a run: all that matters, masked and small."""

import json
import re
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

import gtd
import gtd_drivers
from gtd_drivers.agents import Said, ToolEnded, ToolStarted
from gtd_drivers.record import log, transcripts
from gtd_drivers.record.capped import CappedFile
from tests.drivers.driving import BAD_PLAN, PLAN, drive, failing, loop, tiny

B = {"b.txt": "b\n"}
TOKEN = "tok-0123456789abcdefghij"


def reporting(*activities):
    return lambda task: [*map(task.report, activities)]


def place(repo, state):
    engine = repo.engine
    turn = next(turn for turn in reversed(engine.status().position.turns) if turn.source == state)
    return gtd.transcript_path(engine.common_dir, turn.commit)


def entries(repo, state="work"):
    return [json.loads(line) for line in place(repo, state).read_bytes().splitlines()]


def texts(found, kind="message_update"):
    return [entry["text"] for entry in found if entry["type"] == kind]


def test_a_turn_keeps_its_prompts_words_and_tools_from_every_attempt_and_run(repo):
    drive(tiny(repo), [reporting(Said("first")), failing("crashed")])
    tools = reporting(ToolStarted("1", "Write", "x", ("x",)), ToolEnded("1", "Write"))
    run = drive(repo, [tools, {".gtd/PLAN.md": BAD_PLAN}], [reporting(Said("mended")), {".gtd/PLAN.md": PLAN}])
    found = entries(repo)
    assert [entry["type"] for entry in found] == [
        *("agent_start", "prompt", "message_update", "agent_end"),
        *("agent_start", "prompt", "tool_execution_start", "tool_execution_end", "agent_end", "retry"),
        *("agent_start", "prompt", "message_update", "agent_end"),
    ]
    assert texts(found, "prompt")[1:] == [task.prompt for task in run.tasks]
    assert (texts(found), found[3]["failure"]) == (["first", "mended"], "it went crashed")
    assert not repo.exists(".git/gtd-turn.jsonl")
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_words_are_on_disk_as_they_come(repo):
    seen = []
    drive(tiny(repo), [reporting(Said("so far")), lambda task: seen.append(repo.read(".git/gtd-turn.jsonl")), B])
    assert "so far" in seen[0]


def test_a_turn_that_a_person_lands_by_hand_keeps_its_transcript(repo):
    drive(tiny(repo), [reporting(Said("half way")), B, failing("crashed")])
    repo.land()
    drive(repo)
    assert texts(entries(repo)) == ["half way"]


def test_the_attempts_of_an_abandoned_process_do_not_join_the_next(repo):
    drive(tiny(repo), [reporting(Said("old")), failing("crashed")])
    repo.apply(repo.engine.abandon())
    repo.write({".gtd/TODO.md": "Do something else.\n"})
    drive(repo, [reporting(Said("new")), B])
    assert texts(entries(repo)) == ["new"]


def test_the_output_of_an_agent_that_reports_nothing_is_its_words(repo):
    loop(tiny(repo), "--once", agent="echo FIRST; seq 100000; echo LAST; echo b >b.txt")
    (words,) = texts(entries(repo))
    assert (words[:5], words[-4:], len(words) < 20_000) == ("FIRST", "LAST", True)


def test_a_scripts_output_is_its_transcript(repo):
    drive(tiny(repo, at="check"), env=repo.env | {"GTD_CHECK": "echo 3 passed with $A_TOKEN", "A_TOKEN": TOKEN})
    assert texts(entries(repo, "check")) == ["3 passed with ***"]


def test_secrets_are_masked_in_tools_and_across_pieces(repo):
    spoken = f"use {TOKEN} at postgres://app:hunter2@db/x"
    moves = [reporting(*map(Said, spoken), ToolStarted("1", "Bash", f"curl {TOKEN}")), B]
    drive(tiny(repo), moves, env=repo.env | {"SERVICE_TOKEN": TOKEN})
    assert "".join(texts(entries(repo))) == "use *** at postgres://app:***@db/x"
    assert TOKEN not in place(repo, "work").read_text()


def test_a_transcript_stays_small_and_readable_whatever_the_agent_prints(repo):
    flood = [Said("😀\0\ud800" * 200_000), ToolStarted("1", "x" * 10**6, "\n" * 10**6, ("p" * 200,) * 5000)]
    drive(tiny(repo), [reporting(Said("FIRST"), *flood, *[Said("word " * 200)] * 1500, Said("LAST")), B], once=True)
    found = entries(repo)
    assert place(repo, "work").stat().st_size <= 4 * transcripts.KEPT_BYTES
    assert (texts(found)[0], texts(found)[-1], len(texts(found, "prompt"))) == ("FIRST", "LAST", 1)
    assert [entry["type"] for entry in found].count("cut") == 1


def test_the_log_keeps_both_ends_of_endless_output(repo, monkeypatch):
    monkeypatch.setattr(log, "KEPT_BYTES", 100_000)
    drive(tiny(repo, at="check"), env=repo.env | {"GTD_CHECK": "echo FIRST; yes | head -c 5000000; echo LAST"})
    text = repo.read(".git/gtd-loop.log")
    assert len(text) <= 400_000
    assert re.search(r"run_start.*FIRST.*bytes left out.*LAST.*run_end", text, re.DOTALL)


def test_only_a_run_that_gets_to_work_replaces_the_log(repo):
    drive(tiny(repo), [lambda task: task.log(b"the cause\n"), failing("crashed")])
    drive(repo, limits=gtd_drivers.Limits(turns=0))
    assert "the cause" in repo.read(".git/gtd-loop.log")
    drive(repo, B)
    text = repo.read(".git/gtd-loop.log")
    assert ("the cause" in text, text.count("run_start")) == (False, 1)


@given(st.lists(st.text("ab\n", max_size=60).map(str.encode), max_size=30))
def test_a_capped_file_accounts_for_every_byte(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("capped") / "file"
    path.touch()
    for piece in pieces:
        with closing(CappedFile(path, 20, b"<%d>\n")) as file:
            file.write(piece)
    whole, kept = b"".join(pieces), path.read_bytes()
    assert len(kept) <= 80
    if cut := re.fullmatch(rb"(.*)\n<(\d+)>\n(.*)", kept, re.DOTALL):
        start, dropped, end = cut.groups()
        assert (whole.startswith(start), whole.endswith(end)) == (True, True)
        # The line break before the marker may be the file's own.
        assert len(whole) - len(start) - int(dropped) - len(end) in (0, 1)
    else:
        assert kept == whole
