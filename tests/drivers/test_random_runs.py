"""The loop on the bundled workflow, beside a busy person and a sloppy agent: nothing is lost, approved or refunded.

GTD_RANDOM_RUNS=200 tries that many histories, and GTD_RANDOM_SEED picks other ones.
"""

import itertools
import os
import shutil
import sys
from collections import Counter
from functools import partial

import anyio
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import gtd_drivers
from gtd_drivers import events
from tests.drivers.cast import DIARY, IGNORE_RULES, Dice, Person, SloppyAgent
from tests.safety.scenes import copy, tree
from tests.support.player import REVIEW, TEST_COMMAND, play_until

STARTS = ("idle", "packages.item.building", "packages.item.spec.review", REVIEW)
MOMENTS = (events.BeatStart, events.AgentStart, events.AgentEnd, events.Landed)


class WorkingDay(RuleBasedStateMachine):
    """Each line that anyone writes is a word of its own, so that it can be followed wherever it goes."""

    def __init__(self, prepared, directory, reached):
        super().__init__()
        self.prepared, self.directory, self.reached = prepared, directory, reached
        self.story = []

    @initialize(start=st.sampled_from(STARTS), dice=st.integers(0, 2**32).map(Dice))
    def start(self, start, dice):
        self.repo = copy(self.prepared[start], self.directory)
        self.dice = dice
        words = (f"word{number}." for number in itertools.count())
        self.person = Person(self.repo, dice, words, self.story)
        self.agent = SloppyAgent(self.repo, dice, words, self.person, self.story)
        self.outcome = None
        self.person.look()

    def teardown(self):
        try:
            if not sys.exception():
                self.finish_calmly()
        finally:
            print(*self.story, sep="\n", end="\n\n")
            shutil.rmtree(self.directory, ignore_errors=True)

    def finish_calmly(self):
        """Whatever has happened, doing as the messages say leads to the end of the process."""
        self.story.append("all is calm from here on")
        self.dice.calm = True
        for _ in range(10):
            if self.outcome and self.outcome.reason == "complete":
                break
            self.run(self.person.attend(self.outcome))
        assert self.outcome.reason == "complete"
        self.nothing_that_the_person_wrote_is_lost()

    @rule(runs=st.integers(1, 3))
    def work(self, runs):
        for _ in range(runs):
            if self.dice.chance(0.3):
                self.person.meddle(between_runs=True)
            self.nothing_that_the_person_wrote_is_lost()
            self.run(self.person.attend(self.outcome))
            self.nothing_that_the_person_wrote_is_lost()

    @rule()
    def meddle_and_run_again(self):
        self.person.meddle(between_runs=True)
        self.run({})

    def run(self, options):
        options |= {"agent": self.agent, "on_event": self.hear, "env": self.repo.env}
        self.outcome = anyio.run(partial(gtd_drivers.run, self.repo.path, **options))
        self.story.append(f"the run ends: {self.outcome.reason} at {self.outcome.state}: {self.outcome.message!r}")
        self.reached[self.outcome.reason] += 1
        if self.outcome.state:
            assert (self.outcome.cost or 0) == self.agent.paid, f"${self.agent.paid} was spent: {self.outcome}"
        if self.outcome.reason == "complete":
            self.agent.paid = 0
        self.person.look()

    def hear(self, event):
        if isinstance(event, events.BeatStart | events.Retry):
            self.person.busy = False
        if isinstance(event, events.Landed):
            self.story.append(f"landed: {event.subject} {[' '.join(change) for change in event.changes]}")
            self.reached[event.outcome] += 1
            if event.outcome == "squash":
                self.check_squash(event.commit)
            elif event.target.endswith("await-review"):
                self.person.approves = False
        # Between a mend's prompt and the agent's undoing, an edit to the same file is beyond anyone's saving.
        if isinstance(event, MOMENTS) and not getattr(event, "mend", 0) and self.dice.chance(0.05):
            self.person.meddle()

    def check_squash(self, commit):
        assert self.person.approves, "the person did not sign this round off"
        unseen = self.person.lines(commit) - self.person.lines(f"{commit}^") - self.person.shown
        assert not unseen, f"no window showed {unseen}"

    @invariant()
    def nothing_that_the_person_wrote_is_lost(self):
        refs = self.repo.git("for-each-ref", "--format=%(objectname)").split()
        stored = self.repo.git("log", "--patch", "--format=%B", "HEAD", *refs)
        inbox = "".join(path.read_text() for path in self.person.inbox if path.exists())
        everything = stored + inbox + b"".join(tree(self.repo).values()).decode()
        lost = [word for word in self.person.words if word not in everything]
        assert not lost, f"{lost} is nowhere"
        assert f"b/{DIARY}" not in stored, "an ignored file was committed"


@pytest.fixture
def prepared(repo, home):
    """Return a repository at rest in each of the states that a history may start from."""
    repo.env["GTD_TESTCOMMAND"] = TEST_COMMAND
    repo.commit("ignore", {".gitignore": IGNORE_RULES, DIARY: "Dear diary.\n"})
    copies = {}
    for state in STARTS:
        if state != "idle":
            play_until(repo, state, packages=2, short=True)
        copies[state] = copy(repo, home / state)
    return copies


@pytest.mark.timeout(0 if "GTD_RANDOM_RUNS" in os.environ else 600)
@pytest.mark.parametrize(("histories", "steps"), [(3, 3), pytest.param(8, 6, marks=pytest.mark.full)])
def test_no_working_day_loses_approves_or_refunds_anything(prepared, tmp_path, histories, steps):
    reached = Counter()
    # Shrinking a history on real git takes many minutes.
    limits = settings(
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        max_examples=int(os.environ.get("GTD_RANDOM_RUNS", histories)),
        stateful_step_count=steps,
    )
    machine = seed(int(os.environ.get("GTD_RANDOM_SEED", 0)))(lambda: WorkingDay(prepared, tmp_path / "day", reached))
    run_state_machine_as_test(machine, settings=limits)
    print(dict(reached))
    assert reached["squash"]
