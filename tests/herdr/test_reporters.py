import signal
from decimal import Decimal

import pytest

import gtd_herdr
from gtd_drivers import events
from gtd_herdr import reporters
from tests.drivers.driving import drive, eventually, loop, spawn, tiny, written_pid
from tests.drivers.terminal import terminal
from tests.support.repo import write_executable

B = {"b.txt": "b\n"}


@pytest.fixture
def calls(repo, home, monkeypatch):
    """Put the repository in a pane of a scripted herdr, and return a function that lists the calls to it."""
    monkeypatch.setattr(reporters, "TIMEOUT_SECONDS", 60)
    write_executable(home / "bin" / "herdr", f"IFS=$'\\t'; echo \"$*\" >>{home}/calls")
    (home / "calls").touch()
    repo.env["HERDR_PANE_ID"] = "w1:p2"
    return lambda: [line.split("\t") for line in (home / "calls").read_text().splitlines()]


def states(calls):
    return [call[call.index("--state") + 1] for call in calls() if call[1] == "report-agent"]


def test_gtdh_reports_working_and_then_blocked_with_the_label_and_spend(repo, calls):
    agent = 'echo "[${HERDR_PANE_ID-}]" >b.txt; echo 1.5 >$GTD_LOOP_COST_FILE'
    done = loop(tiny(repo), command="gtdh", agent=agent)
    assert (done.returncode, repo.read("b.txt")) == (0, "[]\n")
    assert (set(states(calls)[:-1]), states(calls)[-1]) == ({"working"}, "blocked")
    report, metadata = calls()[-2:]
    assert report[:7] == ["pane", "report-agent", "w1:p2", "--source", "custom:gtd", "--agent", "gtd"]
    assert metadata[2:7] == ["w1:p2", "--source", "custom:gtd-display", "--token", "summary=Approval · $1.50"]
    numbers = [int(call[-1]) for call in calls() if call[1] == "report-agent"]
    assert numbers == sorted(set(numbers))


@pytest.mark.parametrize(
    ("outcome", "actor", "state"),
    [
        ("gate", "reviewer", "blocked"),
        ("error", "agent", "blocked"),
        ("stalled", "agent", "blocked"),
        ("limit", "agent", "blocked"),
        ("complete", "human", "blocked"),
        ("paused", "human", "blocked"),
        ("paused", "check", "idle"),
        ("idle", "check", "idle"),
    ],
)
def test_a_pane_is_blocked_when_the_next_move_is_a_persons(repo, calls, outcome, actor, state):
    reporter = gtd_herdr.Herdr("7", repo.env)
    reporter(events.RunStart("."))
    reporter(events.RunEnd(outcome, "", "somewhere", actor))
    reporter.flush()
    assert states(calls) == ["working", state]


def test_a_pane_is_blocked_while_a_run_waits(repo, calls):
    reporter = gtd_herdr.Herdr("7", repo.env)
    reporter(events.Waiting("gate", "Have a look.", "trunk", repo.head, None))
    reporter(events.BeatStart("capture", "gate", None, None, None, 0))
    reporter.flush()
    assert states(calls) == ["blocked", "working"]


def test_a_signal_leaves_the_pane_blocked(repo, home, calls):
    driver = spawn(tiny(repo), command=["gtdh"], agent=f"echo $$ >{home}/pid; exec sleep 600")
    written_pid(home / "pid")
    driver.send_signal(signal.SIGTERM)
    driver.communicate()
    assert (driver.returncode, states(calls)[-1]) == (143, "blocked")


def test_a_usage_mistake_leaves_the_pane_blocked(repo, calls):
    done = loop(repo, "--jsn", command="gtdh")
    assert (done.returncode, states(calls)[-1:]) == (1, ["blocked"])
    assert done.stderr.startswith("gtdh: ")


def test_outside_a_multiplexer_gtdh_is_gtd_loop(repo, calls):
    del repo.env["HERDR_PANE_ID"]
    assert (loop(tiny(repo), "--headless", command="gtdh").returncode, calls()) == (2, [])


@pytest.mark.parametrize("herdr", [None, "echo no server; echo no server >&2; exit 1", "exec sleep 600"])
def test_a_missing_failing_or_hanging_multiplexer_does_not_affect_the_run(repo, home, herdr, capfd, monkeypatch):
    monkeypatch.setattr(reporters, "TIMEOUT_SECONDS", 0.2)
    if herdr:
        write_executable(home / "bin" / "herdr", herdr)
    reporter = gtd_herdr.Herdr("7", repo.env)
    assert drive(tiny(repo), B, on_event=reporter).reason == "gate"
    reporter.flush()
    assert capfd.readouterr() == ("", "")


def test_tmux_shows_the_status_on_the_pane_that_gtdh_runs_in(repo, home):
    tiny(repo).env["GTD_LOOP_AGENT_CMD"] = f"until [ -e {home}/go ]; do sleep 0.02; done; echo b >b.txt"
    with terminal(repo) as server:
        server.start("gtdh")
        server.tmux("split-window", "sleep 600")

        def shown():
            return server.tmux("list-panes", "-F", "[#{@gtd_status}]").split("\n")

        eventually(lambda: shown() == ["[working: Working]", "[]"])
        (home / "go").touch()
        eventually(lambda: shown() == ["[blocked: Approval]", "[]"])


def test_a_label_stays_text_in_tmux(repo):
    with terminal(repo) as server:
        server.start("true")
        reporter = gtd_herdr.Tmux("%0", repo.env | {"TMUX": f"{server.socket},0,0"})
        reporter(events.BeatStart("prompt", "work", "#[bg=red]\x1b a\nb", None, Decimal(2), 0))
        reporter.flush()
        assert server.tmux("show-options", "-pv", "@gtd_status") == "working: ##[bg=red] a b · $2.00"
