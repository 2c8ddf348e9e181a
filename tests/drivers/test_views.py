import sys
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtd
from gtd_drivers import events
from gtd_drivers.cli.views.lines import Narrator, harmless
from tests.drivers.driving import alive, eventually, tiny, written_pid
from tests.drivers.terminal import terminal

HOSTILE = "[bold red]x[/oops]\x1b]0;owned\x07\x1b[2J"
SHOWN = r"[bold red]x[/oops]\x1b]0;owned\x07\x1b[2J"
LIVE = f"""
import sys, threading
from decimal import Decimal
import gtd
from gtd_drivers import events
from gtd_drivers.cli.views.run import view

with view({{}}, threading.Event()) as show:
    show(events.BeatStart("prompt", "work", "Building", gtd.Package(2, 5, "2.md"), Decimal("1.5"), 3))
    show(events.ToolExecutionStart("1", "Bash", {HOSTILE!r}))
    sys.stdin.readline()
    show(events.AgentEnd("work", Decimal(1), None, None, "limit"))
    show(events.Retry("usage-limit", {HOSTILE!r}, 1, 7200))
    sys.stdin.readline()
"""


def texts(event):
    return [line.text for line in Narrator(announce_beats=True).lines(event)]


def test_the_status_line_shows_the_label_package_spend_tool_and_a_countdown(repo):
    with terminal(repo) as pane:
        pane.start(sys.executable, "-c", LIVE)
        assert "Building · package 2 of 5 · $1.50 · 00:" in pane.wait_for(f"Bash {SHOWN}")
        pane.tmux("send-keys", "Enter")
        screen = pane.wait_for("trying again in 1:59:")
        assert "$2.50" in screen
        assert f": {SHOWN}" in screen


def test_ctrl_c_at_a_terminal_says_what_happened_and_gives_the_cursor_back(repo):
    tiny(repo).env["GTD_LOOP_AGENT_CMD"] = "echo $$ >../pid; exec sleep 600"
    with terminal(repo) as pane:
        pane.start("gtd-loop")
        pane.wait_for("Working · 00:")
        written_pid(repo.path.parent / "pid")
        pane.tmux("send-keys", "C-c")
        screen = pane.wait_for("exit 130")
        assert "run again to go on" in screen
        assert "Working ·" not in screen
        assert pane.tmux("display-message", "-p", "#{cursor_flag}") == "1"


def test_closing_the_terminal_ends_the_run_and_its_agent(repo, home):
    tiny(repo).env["GTD_LOOP_AGENT_CMD"] = "echo $PPID >../driver; echo $$ >../agent; exec sleep 600"
    with terminal(repo) as pane:
        pane.start("gtd-loop")
        pids = written_pid(home / "agent"), written_pid(home / "driver")
    eventually(lambda: not any(map(alive, pids)))
    assert "outcome=interrupted" in repo.read(".git/gtd-loop.log")


def test_no_color_means_plain_lines_even_at_a_terminal(repo):
    tiny(repo).env |= {"GTD_LOOP_AGENT_CMD": "echo b >b.txt", "NO_COLOR": "1"}
    with terminal(repo) as pane:
        pane.start("gtd-loop", "--once")
        assert "… Working" in pane.wait_for("exit 0")
        assert "\x1b" not in pane.tmux("capture-pane", "-pe")


@given(st.text(st.characters(max_codepoint=0xA0) | st.characters(categories=["Cs"]) | st.just("\u202e")))
def test_no_text_can_give_the_terminal_orders(text):
    assert all(character.isprintable() or character in "\n\t\xa0" for character in harmless(text))


def test_a_tools_colours_are_dropped():
    assert harmless("\x1b[1;31mFAILED\x1b[0m é\r\n") == "FAILED é\n"


@pytest.mark.parametrize(
    ("usage", "shown"),
    [
        ({}, ""),
        ({"cost": Decimal("0.004")}, " ($0.0040)"),
        ({"tokens": gtd.Tokens(1200, 34)}, " (1,234 tokens)"),
    ],
)
def test_a_landed_turn_is_one_line_and_an_unknown_cost_is_not_zero(usage, shown):
    assert texts(events.Landed("a", "b", "turn", "", (), **usage)) == [f"✓ a → b{shown}"]


def test_a_huge_sketch_is_listed_in_part():
    changes = tuple(gtd.Change("A", f"new\n{number}") for number in range(1000))
    listing, _ = texts(events.Landed("idle", "b", "turn", "", changes, sketch=True))
    assert listing.split("\n")[-2:] == [r"  A 'new\n19'", "  and 980 more"]


def test_a_beat_with_a_label_goes_by_it_and_shows_red_green_and_estimates():
    narrator = Narrator(announce_beats=False)
    narrator.lines(events.BeatStart("script", "a", "Running the tests", None, None, 0))
    landed = events.Landed("a", "b", "turn", "", ())
    narrator.lines(events.AgentEnd("a", Decimal(1), None, None, None, estimated=True))
    shown = [landed._replace(green=True), landed._replace(green=False), landed._replace(cost=Decimal(1))]
    assert [line.text for event in shown for line in narrator.lines(event)] == [
        "✓ Running the tests: green",
        "✗ Running the tests: red",
        "✓ Running the tests (about $1.00)",
    ]
