"""Whatever a person does, in whatever order, nothing that they wrote is lost and gtd's answers stay true."""

import itertools
import re
import shutil
from decimal import Decimal

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import gtd
from tests.safety.scenes import REVIEW_FILE, STATES, copy, follow, stored, tree
from tests.support.small import REVIEW, TICKED

FILES = st.sampled_from(["a.txt", "b.txt", "dir/c d.txt", "é\n.txt"])
USUAL = {
    "idle": {".gtd/TODO.md": "Add b.\n"},
    "writing": {REVIEW_FILE: REVIEW},
    "gate": {REVIEW_FILE: TICKED},
    "squashing": {"MESSAGE.md": "feat: add b\n"},
}
GIT = [
    "add -A",
    "add -N .",
    "add a.txt",
    "reset -q",
    "rm -q --cached -f a.txt",
    "commit -qam ordinary",
    "stash -qu",
    "switch -q trunk",
    "switch -q other",
    "switch -qC other",
]


class Person(RuleBasedStateMachine):
    """Every edit adds a word of its own, which only the person may make disappear."""

    def __init__(self, prepared, directory, reached):
        super().__init__()
        self.prepared, self.directory, self.reached = prepared, directory, reached
        self.numbers = itertools.count()
        self.words = set()

    @initialize(state=st.sampled_from(STATES[::-1]))
    def start(self, state):
        self.repo = copy(self.prepared(state), self.directory)
        self.engine = self.repo.engine

    def teardown(self):
        shutil.rmtree(self.directory, ignore_errors=True)

    @rule(name=FILES)
    def edit(self, name):
        word = f"word{next(self.numbers)}"
        self.repo.write({name: f"{self.repo.read(name) if self.repo.exists(name) else ''}{word}\n"})
        self.words.add(word)

    @rule(name=FILES)
    def delete(self, name):
        if self.repo.exists(name):
            self.words -= set(self.repo.read(name).split())
            self.repo.write({name: None})

    @rule(command=st.sampled_from(GIT))
    def use_git(self, command):
        before = self.in_tree()
        self.repo.run("git", *command.split())
        if command.startswith("stash"):
            self.words -= before - self.in_tree()
        try:
            self.engine.status()
        except gtd.Refusal as refusal:
            follow(self.repo, refusal)
        self.words &= self.within_reach()

    @rule(count=st.integers(1, 4))
    def work(self, count):
        for _ in range(count):
            state = self.engine.next().position.state
            self.repo.write(USUAL.get(state, {}))
            if state == "deciding":
                (self.repo.path / REVIEW_FILE).unlink(missing_ok=True)
            elif state in ("work.building", "work.stuck"):
                self.edit("b.txt")
            self.land()

    @rule()
    def land(self):
        status = self.engine.status()
        if status.refusal:
            with pytest.raises(gtd.Refusal, match=re.escape(str(status.refusal))):
                self.engine.land()
            return
        landing = self.repo.land(usage=gtd.Usage(Decimal(1)))
        after = self.engine.status().position
        self.reached.add(landing.outcome)
        assert after.state == (status.target or status.position.state)
        assert (after.tip == status.position.tip) == (status.target is None)
        if landing.outcome == "turn":
            assert self.diff("diff-tree", "-r", status.position.tip, after.tip) == status.position.changes

    @rule(verb=st.sampled_from(["abandon", "restore", "resume", "undo"]))
    def ask(self, verb):
        before = self.engine.status().position
        try:
            decided = getattr(self.engine, verb)()
        except gtd.Refusal:
            return
        self.reached.add(verb)
        self.repo.apply(decided)
        after = self.engine.next().position
        assert decided.state == after.state
        if verb == "undo":
            assert (after.agent_turns, after.usage) == (before.agent_turns, before.usage)
            assert self.repo.git("for-each-ref", "--contains", before.tip, "refs/gtd/retained")
            self.words -= self.words_in(before.tip) - self.within_reach()

    @invariant()
    def nothing_written_is_out_of_reach(self):
        assert self.words <= self.within_reach()

    @invariant()
    def reading_changes_nothing_and_tells_what_a_commit_would_record(self):
        before = stored(self.repo)
        position = self.engine.next().position
        self.engine.status()
        assert stored(self.repo) == before
        env = {"GIT_INDEX_FILE": str(self.directory / ".git/oracle")}
        self.repo.git("add", "-A", env=env)
        assert position.changes == self.diff("diff-index", "--cached", position.tip, env=env)
        (self.directory / ".git/oracle").unlink()

    def diff(self, command, *args, **options):
        words = self.repo.git(command, "--name-status", "-z", *args, **options).split("\0")
        return tuple(zip(words[::2], words[1::2], strict=False))

    def within_reach(self):
        """Return the words in the working tree and at the tips of the branches: no digging in history is needed."""
        branches = self.repo.git("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        return self.words_in(*branches) | self.in_tree()

    def words_in(self, *commits):
        return set(self.repo.run("git", "grep", "-h", "word", *commits).stdout.split())

    def in_tree(self):
        return set(b"".join(tree(self.repo).values()).decode().split())


@pytest.mark.parametrize(("examples", "steps"), [(6, 12), pytest.param(24, 25, marks=pytest.mark.full)])
def test_no_history_loses_work_or_misleads(prepared, tmp_path, examples, steps):
    reached = set()
    # Shrinking a history on real git takes many minutes.
    limits = settings(
        phases=[Phase.generate], report_multiple_bugs=False, max_examples=examples, stateful_step_count=steps
    )
    run_state_machine_as_test(lambda: Person(prepared, tmp_path / "project", reached), settings=limits)
    assert {"turn", "squash"} <= reached
