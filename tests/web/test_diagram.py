from itertools import combinations
from xml.etree import ElementTree

import pytest

from gtd import engine
from gtd.diagram import layout, svg
from gtd.diagram.figure import figure
from gtd.errors import GtdError
from tests.support.repo import private_env
from tests.web import samples


@pytest.fixture(scope="module")
def bundled(tmp_path_factory, tools):
    home = tmp_path_factory.mktemp("home")
    return engine.chart(home, private_env(home, tools))


def everything(chart):
    return {group.name for group in chart.workflow.groups}


def arrow(shown, tail, head, *, diverts=False):
    [found] = [each for each in shown.arrows if (each.tail, each.head, each.diverts) == (tail, head, diverts)]
    return found


def test_a_folded_machine_hides_all_inside_it_and_takes_over_its_edges(bundled):
    shown = figure(bundled, {"packages", "build.review"})
    boxes = {box.name: box for box in shown.boxes}
    assert shown.frames == ("packages",)
    assert {name for name in boxes if name.startswith(("packages", "build"))} == {
        "packages.picking",
        "packages.item",
        "build",
    }
    assert [line.text for line in boxes["packages.item"].lines] == ["+ item", "Building the package + 11 more"]
    assert arrow(shown, "packages.item", "packages.picking").moves == (("packages.item.closing", "packages.picking"),)
    assert not [each for each in shown.arrows if each.tail == each.head]


def test_many_patterns_from_one_state_do_not_decide_how_a_machine_is_described(bundled):
    [health] = [box for box in figure(bundled, {"build"}).boxes if box.name == "build.health"]
    assert health.lines[1].text == "Running the tests + 2 more"


@pytest.mark.parametrize(
    ("tail", "head", "caption"),
    [
        ("idle", "unwind", ["Start", "any change"]),
        ("unwind-blocked", "unwind", ["Clear the way", "any change", "Try again", "no change"]),
        ("unwind", "unwind-blocked", ["FEEDBACK.md added or edited"]),
        ("unwind", "start-gate.check", ["otherwise"]),
        ("packages.picking", "build.review.reviewing", ["NEXT.md deleted", "or REVIEW.md edited", "or no change"]),
        ("re-unwind", "design.triage", []),
    ],
)
def test_a_caption_leads_with_the_action_and_puts_patterns_into_words(bundled, tail, head, caption):
    assert [line.text for line in arrow(figure(bundled, everything(bundled)), tail, head).caption] == caption


def test_a_turn_that_a_cap_redirects_belongs_to_the_arrow_of_the_cap(bundled):
    capped = arrow(figure(bundled, everything(bundled)), "build.fix", "build.health.escalate", diverts=True)
    assert ("build.health.check", "build.health.escalate") in capped.moves


def test_a_turn_that_takes_a_shortcut_belongs_to_its_arrow_however_many_states_it_passes_over(repo):
    def state(target, **more):
        return {"actor": "human", "message": "Hi.", "on": {"* **": target}, **more}

    states = {"a": state("b"), "b": state("c", instead={"it.tested": "c"}), "c": state("d", instead={"it.hasRun": "d"})}
    repo.write(samples.config({"main": {"entry": "a", "states": states | {"d": state("a")}}}))
    shown = figure(repo.engine.chart(), set())
    assert arrow(shown, "a", "b").moves == (("a", "b"), ("a", "c"), ("a", "d"))
    shortcut = arrow(shown, "c", "d", diverts=True)
    assert (set(shortcut.moves), shortcut.tooltip) == ({("a", "d"), ("b", "d")}, "c → d · passed over if it.hasRun")


def test_a_caption_of_many_ways_is_cut_short(repo):
    ways = {f"A {name}": "only" for name in "abcd"}
    states = {"only": {"actor": "human", "message": "Hi.", "on": ways}}
    repo.write(samples.config({"main": {"entry": "only", "states": states}}))
    caption = arrow(figure(repo.engine.chart(), set()), "only", "only").caption
    assert [line.text for line in caption] == ["a added", "or 3 more"]


def test_boxes_stand_apart_inside_their_machines_and_arrows_join_them(bundled):
    shown = figure(bundled, everything(bundled))
    placed = layout.lay_out(shown)

    def near(area, x, y, slack):
        return -slack <= x - area.x <= area.width + slack and -slack <= y - area.y <= area.height + slack

    boxes = {box.name: placed.areas[box.name] for box in shown.boxes}
    assert boxes.keys() == bundled.workflow.states.keys()
    assert min(boxes, key=lambda name: boxes[name].y) == "idle"
    for a, b in combinations(boxes.values(), 2):
        assert a.x + a.width < b.x or b.x + b.width < a.x or a.y + a.height < b.y or b.y + b.height < a.y
    for group in bundled.workflow.groups:
        assert all(near(placed.areas[group.name], *boxes[name][:2], slack=0) for name in group.states)
    for each, route in zip(shown.arrows, placed.routes, strict=True):
        assert near(boxes[each.tail], *route.curve[0], slack=4)
        assert near(boxes[each.head], *route.tip, slack=4)


@pytest.mark.parametrize(
    ("typed", "drawn"),
    [
        (samples.HOSTILE, samples.HOSTILE),
        ("two\nlines\\", "two lines\\"),
        ("bell\a 日本語 🙂", "bell\ufffd 日本語 🙂"),
        ("x" * 100_000, "x" * 43 + "…"),
    ],
    ids=["markup", "newline", "unicode", "long"],
)
def test_text_is_drawn_as_it_was_typed(repo, typed, drawn):
    repo.write(samples.hostile(typed))
    elements = list(ElementTree.fromstring(svg.standalone(repo.engine.chart())).iter())
    tags = {element.tag.partition("}")[2] for element in elements}
    assert tags == {"svg", "style", "g", "title", "rect", "path", "polygon", "text"}
    assert [element.text for element in elements if element.get("class") in ("title", "action")] == [drawn] * 4
    assert "<i>&lt; added" in [element.text for element in elements]


def test_a_workflow_with_no_edge_is_drawn(repo):
    repo.write(samples.config({"main": {"entry": "only", "states": {"only": {"actor": "human", "message": "Hi."}}}}))
    assert 'data-name="only"' in svg.standalone(repo.engine.chart())


def test_a_layout_that_outlasts_its_deadline_is_an_error(bundled, monkeypatch):
    monkeypatch.setattr(layout, "DEADLINE_SECONDS", 0)
    with pytest.raises(GtdError, match="did not lay out"):
        svg.standalone(bundled)
