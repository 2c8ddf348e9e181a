"""What the page is told as a worktree changes."""

import json
import shlex
import shutil
from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers.agents import Said
from gtd_drivers.web import follower as follower_module
from gtd_drivers.web import watch
from gtd_drivers.web.follower import Follower
from gtd_drivers.web.transcripts import TranscriptReader
from tests.drivers.driving import drive
from tests.support.repo import Repo, write_executable
from tests.support.small import SMALL, TICKED, play


@pytest.fixture
def follow(monkeypatch):
    """Return a function that gives, for a directory, a function for one look at it with no waiting."""
    monkeypatch.setattr(watch, "_DUTY", float("inf"))
    monkeypatch.setattr(follower_module, "SETTLING_SECONDS", -1)

    def start(repo, directory=None):
        follower = Follower(directory or repo.path, repo.env)
        return lambda: anyio.run(follower.now)

    return start


def rebase(repo):
    base = repo.engine.status().position.base
    repo.git("rebase", "-q", repo.git("commit-tree", "-m", "upstream", "-p", base, f"{base}^{{tree}}"))


def test_an_idle_page_starts_no_git_and_still_sees_an_editor_and_a_landing(small, home, serve):
    small.commit("nest", {"deep/down/c.txt": "c\n"})
    play(small, "gate")
    calls = home / "calls"
    spy = f'echo "$*" >>{shlex.quote(str(calls))}; exec {shlex.quote(shutil.which("git"))} "$@"'
    write_executable(home / "bin/git", spy)
    served = serve(small)
    updates = served.updates()
    served.until(lambda now: now["gate"], updates)
    calls.unlink()
    next(updates), next(updates)
    assert not calls.exists()

    small.write({"deep/down/c.txt": "edited\n"})
    served.until(lambda now: len(now["edits"]) == 1, updates)
    small.write({"deep/down/new.txt": ""})
    served.until(lambda now: len(now["edits"]) == 2, updates)
    assert calls.exists()
    small.land({"deep/down/c.txt": "c\n", "deep/down/new.txt": None, ".gtd/REVIEW.md": TICKED})
    served.until(lambda now: now["state"] == "deciding", updates)


def test_no_landing_looks_like_a_fault(small, serve):
    for hook in ("pre-commit", "reference-transaction", "post-commit"):
        small.install_hook(hook, "sleep 0.1")
    served = serve(small)
    updates = served.updates()
    served.until(lambda now: now["state"] == "idle", updates)
    play(small, "squashing")
    seen = []
    served.until(lambda now: seen.append(now) or now.get("state") == "squashing", updates)
    assert len({now.get("state") for now in seen}) > 2
    assert [now for now in seen if now["problem"] or now["stop"]] == []


def test_tokens_with_no_dollars_are_not_a_cost_of_nothing(small, follow):
    play(small, "work.building")
    look = follow(small)
    assert look()["spend"] is None
    small.land({"b.txt": "b\n"}, gtd.Usage(None, gtd.Tokens(900, 40), "coder"))
    assert (look()["spend"]["cost"], look()["spend"]["tokens"]) == (None, {"input": 900, "output": 40})
    small.land({}, gtd.Usage(Decimal("0.1")))
    assert look()["spend"]["cost"] == 0.1


def test_a_cost_that_was_worked_out_from_tokens_is_an_estimate(small, home, follow):
    started = {"type": "thread.started", "thread_id": "one"}
    ended = {"type": "turn.completed", "usage": {"input_tokens": 1_000_000, "output_tokens": 0}}
    write_executable(
        home / "bin/codex", f"cat >/dev/null; echo b >b.txt; echo '{json.dumps(started)}\n{json.dumps(ended)}'"
    )
    small.commit("price", {".gtdrc.yaml": SMALL + "loop: {agents: {codex: {prices: {input: 2, output: 9}}}}\n"})
    play(small, "work.building")
    small.run("gtd-loop", "--once", "--agent", "codex")
    spend = follow(small)()["spend"]
    assert (spend["cost"], spend["estimated"]) == (2, True)
    rebase(small)
    assert follow(small)()["spend"] == spend


def test_an_escalation_shows_the_agents_last_words_also_after_a_rebase(small, follow):
    play(small, "work.building")
    give_up = [lambda task: task.report(Said("The API is gone.")), {}]
    drive(small, give_up)
    assert drive(small, give_up, give_up, consent="given").outcome.state == "work.stuck"
    assert "The API is gone." in json.dumps(follow(small)()["gate"]["message"])
    rebase(small)
    assert "The API is gone." in json.dumps(follow(small)()["gate"]["message"])


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("workflow: [", ".gtdrc.yaml"),
        (SMALL.replace("building", "making"), "which this workflow does not have"),
        (f"{SMALL}loop: {{maxCost: lots}}\n", "maxCost must be a number"),
    ],
    ids=["broken", "stranded", "setting"],
)
def test_a_fault_is_reported_until_it_is_mended(small, follow, config, cause):
    play(small, "work.building")
    small.write({".gtdrc.yaml": config})
    look = follow(small)
    assert cause in look()["problem"]["message"]
    small.write({".gtdrc.yaml": SMALL})
    assert (look()["problem"], look()["state"]) == (None, "work.building")


def test_it_follows_a_directory_into_being_a_repository(home, env, follow):
    (directory := home / "new").mkdir()
    look = follow(repo := Repo(directory, env))
    assert "repository" in look()["problem"]["message"]
    repo.git("init", "-q")
    assert "no commit yet" in look()["problem"]["message"]
    repo.commit("initial")
    assert look()["state"] == "idle"


def test_looking_changes_nothing_and_gives_away_no_override(small, serve):
    play(small, "gate")

    def files():
        return {path: path.read_bytes() for path in small.path.rglob("*") if path.is_file()}

    before = files()
    served = serve(small, cwd=small.path / ".gtd", env={"GTD_GREETING": "s3cret", "GTD_API_KEY": "s3cret"})
    now = served.until(lambda now: now["gate"])
    assert "s3cret" not in json.dumps([now, served.get("workflow"), served.get("history")])
    assert files() == before


def test_a_transcript_is_read_as_it_grows_and_afresh_once_it_is_replaced(tmp_path):
    def said(text):
        return json.dumps({"type": "message_update", "text": text}) + "\n"

    def read():
        entries, replaced = reader.read()
        return [(entry["text"][0]["children"], entry["continues"]) for entry in entries], replaced

    reader = TranscriptReader(path := tmp_path / "turn.jsonl")
    assert read() == ([], False)
    path.write_text(said("Hel") + said("lo")[:9])
    assert read() == ([(["Hel"], False)], False)
    path.write_text(said("Hel") + said("lo") + "cut sho\n")
    assert read() == ([(["Hello"], True)], False)
    path.write_text(said("Another turn, which is longer than the whole of the first one was."))
    assert read() == ([(["Another turn, which is longer than the whole of the first one was."], False)], True)
    path.unlink()
    assert read() == ([], True)
