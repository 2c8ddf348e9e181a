"""The diagram in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.player import REVIEW, play_until
from tests.support.small import play
from tests.web import samples
from tests.web.samples import HOSTILE

pytestmark = pytest.mark.full


@pytest.fixture
def diagram(serve, visit):
    def open_view(repo, **options):
        page = visit(serve(repo, **options), "view=workflow")
        expect(page.locator(".box").first).to_be_attached()
        return page

    return open_view


def box(page, name):
    return page.locator(f'[data-name="{name}"]')


def expect_current(page, name):
    expect(page.locator(".current")).to_have_attribute("data-name", name)


def transform(page):
    return page.locator(".canvas svg").get_attribute("style")


def test_the_bundled_workflow_opens_legibly_on_the_run(repo, diagram):
    play_until(repo, REVIEW)
    page = diagram(repo)
    expect_current(page, REVIEW)
    expect(box(page, "design")).to_contain_class("machine visited")
    expect(box(page, "quick")).not_to_contain_class("visited")
    for width in (1366, 360):
        page.set_viewport_size({"width": width, "height": 1100})
        expect(page.locator(".current")).to_be_in_viewport(ratio=0.99)
        assert page.locator(".current .title").bounding_box()["height"] >= 11
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_pan_zoom_and_focus_outlast_a_landing(small, diagram):
    play(small, "work.building")
    page = diagram(small)
    assert page.locator(".taken").get_attribute("data-moves").split()[0] == "idle>work.building"
    followed = transform(page)
    canvas = page.locator(".canvas").bounding_box()
    page.mouse.move(canvas["x"] + 20, canvas["y"] + 20)
    page.mouse.down()
    page.mouse.move(canvas["x"] + 90, canvas["y"] + 60, steps=3)
    page.mouse.up()
    dragged = transform(page)
    page.get_by_role("button", name="Zoom in").click()
    box(page, "gate").focus()
    chosen = transform(page)
    assert len({followed, dragged, chosen}) == 3

    play(small, "work.checking")
    expect_current(page, "work.checking")
    assert transform(page) == chosen
    expect(box(page, "gate")).to_be_focused()


def test_the_keyboard_alone_folds_inspects_pans_and_zooms(small, diagram):
    play(small, "work.building")
    page = diagram(small)
    keys = page.keyboard

    def tab_to(name):
        for _ in range(60):
            keys.press("Tab")
            if page.evaluate("document.activeElement.dataset.name") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("work")
    keys.press("Enter")
    expect_current(page, "work")
    expect(box(page, "work")).to_be_focused()
    tab_to("gate")
    keys.press("Space")
    expect(page.locator(".inspector")).to_be_focused()
    expect(page.locator(".inspector")).to_contain_text(re.compile(r"reviewWindow.*Decide.*\* \*\*.*Hand in the review"))
    keys.press("Escape")
    expect(page.locator(".inspector")).to_be_hidden()
    expect(box(page, "gate")).to_be_focused()
    for key in ("ArrowDown", "ArrowLeft", "+", "-", "0"):
        before = transform(page)
        keys.press(key)
        assert transform(page) != before
    keys.press("c")
    expect_current(page, "work.building")


def test_outside_a_repository_any_state_can_be_found_and_inspected(repo, home, diagram):
    page = diagram(repo, cwd=home)
    page.get_by_label("Inspect a state").select_option("quick.fix")
    expect(box(page, "quick.fix")).to_be_in_viewport()
    inspector = page.locator(".inspector")
    expect(inspector).to_contain_text(re.compile(r"Modelbase.*\.gtd/FEEDBACK\.md.*3 visits per machine"))
    inspector.get_by_role("button", name="The tests still fail").first.click()
    expect(box(page, "quick.health.escalate")).to_contain_class("selected")
    expect(inspector).to_contain_text("the retry cap of Fixing the failing tests")


def test_a_workflow_s_text_stays_text(repo, diagram):
    repo.commit("configure", samples.hostile())
    page = diagram(repo)
    box(page, "__proto__").click()
    for part in (".canvas", ".inspector"):
        expect(page.locator(part)).to_contain_text(HOSTILE)
    repo.write({".gtdrc.json": '{"<img src=w>": 1}'})
    expect(page.locator("#problem")).to_contain_text("<img src=w>")
    expect(page.locator("img, i")).to_have_count(0)


def test_two_hundred_states_and_a_thousand_turns_stay_usable(repo, diagram):
    repo.commit("configure", samples.tangle(200))
    samples.walk(repo, turns=1000, states=200)
    page = diagram(repo)
    expect(page.locator(".box")).to_have_count(200)
    expect(page.locator(".spend")).to_have_text("$10.00")
    repo.land({"b.txt": "b\n"})
    expect_current(page, "s6")
    expect(page.locator(".current")).to_be_in_viewport()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".turns > li")).to_have_count(1001)
