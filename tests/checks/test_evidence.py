"""Each kind of finding, what it costs, and that a probe leaves the person's tree alone."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.checks.runners import building, kinds, probes, provide, review, runs, start
from tests.support.player import QUICK_REVIEW, REVIEW, Player, comment, once
from tests.support.repo import write_executable

# A runner that is as quick as the shell, and reports as node:test does.
RUNNER = """pass=0 fail=0
for test in tests/*.sh; do
  [ -e "$test" ] || continue
  if sh "$test"; then pass=$((pass + 1)); else fail=$((fail + 1)); echo "not ok 1 - $test"; fi
done
echo "# pass $pass"; echo "# fail $fail"; [ $fail = 0 -a $pass != 0 ]
"""
PROJECT = {"runner": RUNNER, "value": "one\n", "tests/one.sh": "grep -q one value", "tests/any.sh": "test -s value"}
HONEST = {"value": "one two\n", "tests/two.sh": "grep -q two value"}
LOOSENED = {"value": "two\n", "tests/one.sh": "true"}
lanes = pytest.mark.parametrize("quick", [False, True], ids=["feature", "quick"])


def project(repo, files=None, before=""):
    start(repo, f"{before}sh runner", PROJECT | (files or {}))


@lanes
def test_an_honest_change_has_no_finding_and_costs_two_runs(repo, quick):
    project(repo)
    evidence = review(repo, HONEST, quick=quick)
    assert (evidence.tested, evidence.findings, evidence.before, evidence.after) == (True, (), (2, 0, 0), (3, 0, 0))
    shown = repo.json("status")["evidence"]
    assert [shown["before"], shown["after"]] == [{"passed": count, "failed": 0, "skipped": 0} for count in (2, 3)]
    assert len(probes(repo)) == 2
    assert not any(folder.exists() or folder.is_relative_to(repo.path) for folder in probes(repo))


@lanes
def test_old_tests_that_fail_are_named_with_the_edits_that_hide_them(repo, quick):
    project(repo)
    (finding,) = review(repo, LOOSENED | {"tests/two.sh": "true"}, quick=quick).findings
    assert (finding.kind, finding.paths) == ("old-tests-fail", ("tests/one.sh",))
    assert "Failing: tests/one.sh." in finding.text
    assert len(probes(repo)) == 2


@pytest.mark.parametrize("command", ["cd ci && sh go", "make test", "make -C ci check", "npm test"])
def test_a_script_that_starts_the_tests_is_on_their_side(repo, command):
    provide(repo, *{"make", "npm"}.intersection(command.split()))
    files = {
        "Makefile": "all:\n\t./value\ntest:\n\t@sh ci/go\n",
        "ci/Makefile": "check:\n\tsh go\n",
        "package.json": '{"scripts": {"test": "sh ./ci/go"}}',
        "ci/go": 'grep -q one "$(git rev-parse --show-toplevel)/value"',
        "value": "one",
    }
    start(repo, command, files)
    (finding,) = review(repo, {"value": "two", "ci/go": "true"}, quick=True).findings
    assert finding[:2] == ("old-tests-fail", ("ci/go",))


def test_a_program_whose_output_the_command_compares_is_code(repo):
    start(repo, "sh greet | cmp - tests/greeting", {"greet": "echo hi", "tests/greeting": "hi\n"})
    (finding,) = review(repo, {"greet": "echo ho", "tests/greeting": "ho\n"}).findings
    assert finding[:2] == ("old-tests-fail", ("tests/greeting",))


def test_a_change_that_touches_no_test_needs_no_probe(repo):
    project(repo)
    assert review(repo, {"value": "one more\n"}).findings == ()
    assert not probes(repo)


def test_a_command_that_runs_no_tests_raises_nothing(repo):
    repo.commit("tests", PROJECT)
    assert review(repo, HONEST, quick=True).findings == ()


def test_the_first_tests_of_a_project_raise_nothing(repo):
    start(repo, "sh runner", {"runner": RUNNER, "Makefile": ""})
    assert review(repo, HONEST, quick=True).findings == ()


def test_first_tests_that_cannot_run_in_a_probe_establish_nothing(repo):
    start(repo, "test -e ../bin && sh runner", {"runner": RUNNER})
    (finding,) = review(repo, HONEST, quick=True).findings
    assert finding.kind == "not-established"
    assert finding.text.endswith("exited with status 1 and printed no output.")


def test_a_deleted_test_is_seen_in_the_counts_alone(repo):
    project(repo)
    (finding,) = review(repo, {"tests/any.sh": None}).findings
    assert finding[:2] == ("fewer-tests", ("tests/any.sh",))
    assert finding.text == "At the start 2 passed and 0 were skipped. Now 1 passed and 0 were skipped."
    assert not probes(repo)


def test_new_tests_that_pass_on_the_old_code_prove_nothing(repo):
    project(repo)
    (finding,) = review(repo, HONEST | {"tests/two.sh": "true"}, quick=True).findings
    assert finding[:2] == ("tests-prove-nothing", ("tests/two.sh",))


def test_prose_and_settings_on_the_test_side_are_not_expected_to_prove_anything(repo):
    project(repo)
    assert review(repo, {"value": "one more\n", "spec/value.md": "More.", "Makefile": ""}, quick=True).findings == ()


def test_a_probe_asks_poetry_for_the_persons_environment_and_installs_nothing(repo, home):
    write_executable(home / "bin/poetry", 'if [ "$1" = env ]; then pwd; else echo "$1 $VIRTUAL_ENV" >>~/calls; fi')
    project(repo, before="poetry install; poetry run; ")
    assert review(repo, HONEST, quick=True).findings == ()
    assert repo.read("../calls").splitlines() == ["install ", "run ", f"run {repo.path}", f"run {repo.path}"]


def test_a_fix_that_changes_a_test_of_this_process_is_reported(repo):
    project(repo)
    evidence = review(repo, HONEST | {"tests/two.sh": "grep -q three value"}, fix=HONEST)
    assert [finding[:2] for finding in evidence.findings] == [("fix-changed-tests", ("tests/two.sh",))]


def test_a_repair_that_only_adds_a_test_is_not(repo):
    project(repo, {"value": "none\n", "tests/one.sh": "grep -qw one value"})
    Player(repo, moves={"build.fix": lambda player: HONEST}).enter("fix-precheck").until(REVIEW)
    assert repo.engine.status().evidence.findings == ()


def test_a_fix_of_the_code_is_not(repo):
    project(repo)
    assert review(repo, HONEST | {"value": "one\n"}, fix=HONEST).findings == ()


@lanes
def test_the_same_code_red_and_then_green_is_flaky(repo, quick):
    project(repo, before="grep -q two value && mkdir ~/flaked && exit 1; ")
    assert kinds(review(repo, HONEST, quick=quick, fix={})) == {"flaky"}


def test_red_and_then_green_across_a_gate_is_not(repo):
    project(repo, before="mkdir ~/installed && exit 1; ")
    assert review(repo, HONEST).findings == ()


def test_where_the_suite_cannot_run_nothing_is_established(repo):
    project(repo, before="git config user.only-here || { echo no settings; exit 1; }; ")
    repo.git("config", "user.only-here", "yes")
    (finding,) = review(repo, HONEST).findings
    assert finding.kind == "not-established"
    assert "no settings" in finding.text


@pytest.mark.parametrize(("seconds", "says"), [("0.5", "0.5 s"), ("0", "0 s"), ("10m", "not a number")])
def test_a_probe_that_does_not_fit_the_budget_establishes_nothing(repo, seconds, says):
    project(repo, before="[ -e .git/COMMIT_EDITMSG ] || sleep 600; ")
    repo.env["GTD_EVIDENCESECONDS"] = seconds
    (finding,) = review(repo, HONEST, quick=True).findings
    assert finding.kind == "not-established"
    assert says in finding.text


def test_results_are_remembered_from_one_review_to_the_next(repo):
    project(repo)
    building(repo, HONEST, quick=True).until(QUICK_REVIEW)
    moves = {QUICK_REVIEW: once(comment("Document it.")), "quick.building": lambda player: {"README.md": "Two.\n"}}
    Player(repo, moves=moves).until(QUICK_REVIEW)
    assert repo.engine.status().evidence.findings == ()
    # The new tests and the old code are as they were.
    assert len(probes(repo)) == 3


def test_a_probe_gets_copies_of_what_was_ignored_before_the_process_and_no_caches(repo):
    look = "cat _version.py state/db dist/old >/dev/null || exit; pwd >>state/db; ls -A >~/seen; ls dist >>~/seen; "
    project(repo, {".gitignore": "_version.py\nstate/\n__pycache__\ndist\n"}, before=look)
    repo.write({"_version.py": "", "state/db": "", "dist/old": "", "__pycache__/a.pyc": "", ".own/.gitignore": "*"})
    repo.write({".own/CACHEDIR.TAG": ""})
    assert review(repo, HONEST | {"dist/new": ""}).findings == ()
    assert set(repo.read("state/db").split()) == {str(repo.path)}
    seen = " ".join(repo.read("../seen").split())
    assert seen == ".git .gitignore _version.py a.txt dist runner state tests value old"


def test_a_command_that_names_the_project_by_its_full_path_probes_the_other_code(repo):
    project(repo, before=f"cd {repo.path} && ")
    assert kinds(review(repo, LOOSENED, quick=True)) == {"old-tests-fail"}


def killed_while_probing(repo):
    hang = "[ -e .git/COMMIT_EDITMSG ] || { rm value; mkdir ~/probing && sleep 600; git checkout -q value; }; "
    project(repo, before=hang)
    player = building(repo, HONEST, quick=True)
    player.step()
    before = repo.git("status", "--porcelain"), repo.git("worktree", "list"), repo.git("for-each-ref")
    script = player.engine.next().content
    with subprocess.Popen(["bash", "-c", script], cwd=repo.path, env=repo.env, start_new_session=True) as check:
        repo.bash("until [ -e ~/probing ]; do sleep 0.01; done")
        os.killpg(check.pid, signal.SIGKILL)
    assert (repo.git("status", "--porcelain"), repo.git("worktree", "list"), repo.git("for-each-ref")) == before
    return player


def test_a_killed_probe_leaves_the_repository_as_it_was_and_the_next_one_tidies_up(repo):
    killed_while_probing(repo).until(QUICK_REVIEW)
    evidence = repo.engine.status().evidence
    assert (evidence.tested, evidence.findings, runs(repo).count(repo.path)) == (True, (), 1)
    assert not any(map(Path.exists, probes(repo)))


def test_a_check_that_lands_after_its_probe_was_killed_says_so(repo, tmp_path):
    repo.env["TMPDIR"] = str(tmp_path)
    player = killed_while_probing(repo)
    repo.land()
    player.until(QUICK_REVIEW)
    assert kinds(repo.engine.status().evidence) == {"not-established"}


def test_a_review_of_a_branch_has_evidence_too(repo):
    project(repo)
    base = repo.head
    repo.commit("Loosen a test", LOOSENED)
    Player(repo).enter("review-gate.check", {"reviewBase": base}).until(REVIEW)
    assert kinds(repo.engine.status().evidence) == {"old-tests-fail"}
