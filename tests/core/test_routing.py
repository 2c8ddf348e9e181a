import pytest

from tests.safety.scenes import pending


def targets(repo, count):
    return [repo.land().target for _ in range(count)]


def fixer(per):
    return {
        "check": {"on": {"A .gtd/green": "$then", "C": "fix"}},
        "fix": {"retry": {"max": 2, "otherwise": "help", "per": per}, "on": {"C": "child"}},
        "child": {"machine": "child", "with": {"back": "check"}},
        "help": {"on": {"C": "check"}},
    }


@pytest.mark.parametrize(("per", "afresh"), [("machine", True), ("process", False)])
def test_a_cap_per_machine_starts_afresh_on_each_stay_and_after_help(repo, declare, per, afresh):
    states = {"work": {"machine": "fixer", "with": {"then": "between"}}, "between": {"on": {"* **": "work"}}}
    declare(states, machines={"fixer": fixer(per), "child": {"step": {"on": {"C": "$back"}}}})
    lap = ["work.fix", "work.child.step", "work.check"]
    assert targets(repo, 8) == [*lap, *lap, "work.help", "work.check"]
    if afresh:
        assert targets(repo, 6) == [*lap, *lap]
    assert repo.engine.status().redirect == "work.help"
    repo.land({".gtd/green": ""})
    repo.land({".gtd/green": None})
    assert repo.land().target == ("work.fix" if afresh else "work.help")


def test_caps_apply_in_a_chain_and_a_cap_of_none_fires_at_once(repo, declare):
    declare(
        {
            "first": {"retry": {"max": 0, "otherwise": "second"}},
            "second": {"retry": {"max": 1, "otherwise": "third"}, "on": {"C": "first"}},
            "third": {},
        }
    )
    assert (repo.state, repo.land().target) == ("second", "third")


def test_a_circle_of_caps_ends(repo, declare):
    declare({"one": {"retry": {"max": 0, "otherwise": "two"}}, "two": {"retry": {"max": 0, "otherwise": "one"}}})
    assert repo.state == "one"


def test_a_pattern_may_include_a_partial(repo, declare):
    declare({"wait": {"on": {'A <% include "name" %>': "idle"}}}, partials={"name": "done.txt"})
    assert repo.land({"done.txt": ""}).target == "idle"


def test_a_steering_file_may_begin_with_a_dash(repo, declare):
    declare({"ask": {"file": "-plan.md", "mode": "qa", "on": {"* **": "idle"}}})
    repo.write({"-plan.md": "Prose.\n"})
    assert repo.bash(repo.engine.validate().script).returncode == 0


def test_what_a_formatter_writes_on_a_clean_landing_is_not_left_for_the_next_state(repo, declare):
    modes = {"note": {"format": "echo tidy ><%= it.file %>"}}
    declare({"read": {"file": "a.txt", "mode": "note", "on": {"C": "next"}}, "next": {}}, modes=modes)
    repo.land()
    assert (pending(repo), repo.git("show", "HEAD:a.txt")) == ([], "tidy")
