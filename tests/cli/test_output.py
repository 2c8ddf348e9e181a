import json
import os
import subprocess

import pytest

from tests.support.repo import require
from tests.support.small import REVIEW, SMALL, play


@pytest.fixture
def repo(repo):
    repo.commit("configure", {".gtdrc": SMALL})
    return repo


def test_a_message_beat_is_one_compact_line(repo):
    assert repo.gtd("--json", "next").stdout == (
        '{"kind":"message","content":"hello","log":".git/gtd-loop.log","state":"idle","actor":"human",'
        '"file":".gtd/TODO.md","edges":[{"pattern":"* **","target":"work.building"}]}\n'
    )
    assert repo.json("next", env={"GTD_LOOP_LOG": "elsewhere.log"})["log"] == "elsewhere.log"


def test_a_prompt_beat_carries_its_session_and_validation(repo):
    play(repo, "writing")
    beat = repo.json("next")
    assert list(beat) == [
        *("kind", "content", "session", "model", "validate", "log"),
        *("state", "actor", "memory", "file", "mode", "edges"),
    ]
    assert repo.json("validate") == {
        "state": "writing",
        "file": ".gtd/REVIEW.md",
        "mode": "review",
        "script": beat["validate"],
    }
    assert "`gtd check review .gtd/REVIEW.md`" in repo.gtd("next").stdout.splitlines()[-1]


def test_with_nothing_to_validate_the_output_is_still_a_script(repo):
    assert repo.json("validate")["script"] == ""
    assert "nothing to validate" in repo.gtd("validate").stdout
    assert repo.bash("gtd validate | bash").returncode == 0


def test_gate_is_the_same_in_a_subfolder(repo):
    play(repo, "gate")
    (folder := repo.path / "folder").mkdir()
    result = repo.gtd("gate", cwd=folder)
    assert (result.returncode, result.stdout) == (0, repo.gtd("gate").stdout)


def test_status_and_log_tell_the_turns_that_count_toward_the_limit(repo):
    repo.land({".gtd/TODO.md": "Add b.\n"})
    repo.land({"b.txt": ""})
    assert "\nTurns: 2\nAgent turns: 1\n" in repo.gtd("status").stdout
    assert repo.gtd("log").stdout.startswith("Under way: 2 turns (1 agent turn)\n")


def test_status_shows_the_process_and_the_way_on(repo):
    base = repo.head
    repo.write({".gtd/TODO.md": "Add b.\n"})
    landed = repo.bash("set -o pipefail; gtd land --cost=1.50 --tokens=3,4 --model=big | bash")
    assert (landed.returncode, landed.stdout) == (0, "gtd(human): idle → work.building\n  A .gtd/TODO.md\n")
    repo.write({"b.txt": ""})
    assert repo.gtd("status").stdout.splitlines() == [
        *("State: work.building", "Awaits: agent", "Label: Building", "Model: coder", f"Memory: work#{base[:7]}"),
        *("Turns: 1", "Retries left: 2", "Cost: 1.5", "  big: 1.5"),
        *("Pending:", "  A b.txt -> * **", "Next: * ** → work.checking"),
    ]
    status = repo.json("status")
    assert status["changes"] == [{"status": "A", "path": "b.txt", "pattern": "* **"}]
    assert status["next"] == {"pattern": "* **", "target": "work.checking"}
    assert (status["cost"], status["costByModel"]) == (1.5, [{"model": "big", "cost": 1.5}])
    log = repo.json("log")
    assert log["turns"][0]["files"] == [{"status": "A", "path": ".gtd/TODO.md"}]
    assert log["costByModel"] == [{"model": "big", "cost": 1.5, "tokens": {"input": 3, "output": 4}}]
    assert "human  idle → work.building  ($1.50, 3 tokens in, 4 out, big)" in repo.gtd("log").stdout


def test_status_foretells_a_refusal(repo):
    play(repo, "gate")
    repo.write({".gtd/REVIEW.md": REVIEW + "\n"})
    assert "Next: Decide → deciding\nRefusal: " in repo.gtd("status").stdout
    assert repo.json("status")["refusal"] == repo.json("land")["prompt"]


def test_changes_that_match_nothing_are_null(repo):
    play(repo, "work.checking")
    repo.write({"stray": ""})
    status = repo.json("status")
    assert (status["next"], status["changes"][0]["pattern"]) == (None, None)


def test_a_name_that_is_not_utf8_survives_json(repo):
    require("jq")
    name = os.fsdecode(b"caf\xe9")
    repo.write({name: ""})
    assert json.loads(repo.gtd("status", "--json").stdout.encode())["changes"][0]["path"] == name
    assert repo.bash("gtd land --json | jq -r .script | bash").returncode == 0
    assert name in repo.files()


def test_a_settled_landing_exits_3_and_still_prints_its_script(repo):
    base = repo.head
    entry = repo.json("--entry=probe", "--var", "greeting=a=b")
    assert list(entry) == ["state", "subject", "required", "optional"]
    repo.bash(entry["required"])
    result = repo.gtd("land", "--json")
    landing = json.loads(result.stdout)
    assert (result.returncode, landing["subject"], landing["settled"], landing["optional"]) == (3, None, True, "")
    assert repo.bash(landing["required"]).returncode == 0
    assert repo.head == base


def test_abandon_and_restore_say_where_head_goes(repo):
    base = repo.head
    assert repo.json("abandon")["abandoned"] is False
    repo.apply(repo.engine.enter("probe"))
    tip = repo.head
    abandoned = repo.json("abandon")
    repo.bash(abandoned.pop("required"))
    assert abandoned == {"state": "idle", "abandoned": True, "from": "probe", "head": base, "optional": ""}
    restored = repo.json("restore")
    repo.bash(restored.pop("required"))
    assert restored == {"state": "probe", "restored": True, "to": tip, "from": base, "optional": ""}
    assert repo.head == tip


def test_check_prints_findings_with_their_lines(repo, home):
    (home / "q.md").write_text("## Open Questions\n\n### Why?\n\n- [ ] So\n\n###\n")
    result = repo.gtd("check", "qa", "q.md", cwd=home)
    assert result.returncode == 1
    assert result.stdout.startswith("q.md:7: ")
    assert repo.json("check", "qa", "q.md", "--open-questions", cwd=home)["errors"][0] == "q.md:3: Why?"
    assert repo.json("check", "review", "absent.md") == {"valid": True, "errors": []}
    assert repo.gtd("check", "qa", "absent.md", "--open-questions").returncode == 1


def test_workflow_check_names_a_process_that_cannot_go_on(repo):
    play(repo, "work.building")
    repo.write({".gtdrc": None})
    result = repo.gtd("workflow", "check", "--json")
    assert result.returncode == 1
    assert [problem["states"] for problem in json.loads(result.stdout)["problems"]] == [["work.building"]]


@pytest.mark.parametrize(
    ("plain", "parsed"),
    [
        ("next", "next --"),
        ("land --cost=2 --tokens=1,2 --model=a=b", "land --cost 2 --tokens 1,2 --model a=b"),
        ("check qa a.txt --open-questions", "check --open-questions qa a.txt"),
    ],
)
def test_a_call_that_skips_the_parser_does_what_the_parsed_one_does(repo, plain, parsed):
    repo.write({"a.txt": "## Open Questions\n\n### Why?\n"})
    first, second = (repo.gtd("--json", *words.split()) for words in (plain, parsed))
    assert (first.returncode, first.stdout, first.stderr) == (second.returncode, second.stdout, "")


def test_a_script_printed_to_a_terminal_says_that_it_has_not_run(repo):
    leader, follower = os.openpty()
    with os.fdopen(leader), os.fdopen(follower) as terminal:
        result = subprocess.run(
            ["gtd", "abandon"], cwd=repo.path, env=repo.env, stdout=terminal, stderr=subprocess.PIPE
        )
    assert result.stderr.endswith(b"To run it: gtd abandon | bash\n")
    assert repo.gtd("abandon").stderr == ""
