"""With real runners: every fake that touches the test side is caught, and an honest change raises nothing."""

import pytest

from tests.checks.corpus import FAKES, HONEST, UNSEEN, WORTH_TELLING, evidence_of
from tests.checks.runners import kinds, probes

pytestmark = pytest.mark.full


@pytest.mark.parametrize("name", FAKES)
def test_a_fake_is_caught(repo, name):
    # The quick lane is the harder one, as it has no run of the start to compare with.
    evidence = evidence_of(repo, FAKES[name], quick=True)
    assert kinds(evidence) == set(FAKES[name].kinds.split()), evidence
    assert FAKES[name].project == "script" or "two" in evidence.findings[0].text.lower()


@pytest.mark.parametrize("name", [*HONEST, *WORTH_TELLING, *UNSEEN])
def test_an_honest_change_raises_only_what_is_so_and_costs_two_runs_at_most(repo, name):
    case = (HONEST | WORTH_TELLING | UNSEEN)[name]
    evidence = evidence_of(repo, case, quick=True)
    assert kinds(evidence) == set(case.kinds.split()), evidence
    assert evidence.tested
    assert case.project == "script" or evidence.after.passed
    assert len(probes(repo)) <= 2
