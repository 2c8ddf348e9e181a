import re
import shutil
from decimal import Decimal

import pytest
from playwright.sync_api import expect, sync_playwright

import gtd
from tests.support.player import REVIEW, play_until
from tests.support.small import SMALL, play
from tests.web import samples
from tests.web.samples import HOSTILE

pytestmark = pytest.mark.full

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, serve):
    """Open a directory's page. No test may see an error in a script, a breach of the policy or a foreign request."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    faults = []

    def start(directory, *environment):
        page = context.new_page()
        page.server = serve(directory, *environment)
        page.on("pageerror", faults.append)
        page.on("console", lambda entry: "Content Security Policy" in entry.text and faults.append(entry.text))
        page.on("request", lambda request: request.url.startswith(page.server.url) or faults.append(request.url))
        page.goto(page.server.url)
        expect(page.locator(".box").first).to_be_attached()
        return page

    yield start
    context.close()
    assert faults == []


def box(page, name):
    return page.locator(f'[data-name="{name}"]')


def expect_current(page, name):
    expect(page.locator(".current")).to_have_attribute("data-name", name)


def transform(page):
    return page.locator("#canvas svg").get_attribute("style")


def test_the_bundled_workflow_opens_legibly_on_the_run(repo, visit):
    play_until(repo, REVIEW, usage=gtd.Usage(Decimal("0.25"), model="sonnet"))
    page = visit(repo.path, repo.env)
    expect(page.locator("#now")).to_contain_text(re.compile("Your turn.*Waiting for your review.*Sign off or comment"))
    expect_current(page, REVIEW)
    assert page.locator(".heading title").all_text_contents() == ["build", "build.review"]
    expect(box(page, "design")).to_contain_class("machine visited")
    expect(box(page, "quick")).not_to_contain_class("visited")
    expect(page.locator("#cost")).to_contain_text(re.compile(r"1\.50.*sonnet1\.50"))
    for width in (1366, 900, 360):
        page.set_viewport_size({"width": width, "height": 1100})
        expect(page.locator(".current")).to_be_in_viewport(ratio=0.99)
        assert page.locator(".current .title").bounding_box()["height"] >= 11
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_landing_shows_without_a_reload(small, visit):
    page = visit(small.path)
    small.write({".gtd/TODO.md": "Add b.\n"})
    expect(page.locator("#now")).to_contain_text(re.compile(r"\.gtd/TODO\.md.*→ Building"))
    expect(page.locator(".next")).to_have_attribute("data-moves", "idle>work.building")
    small.land(usage=gtd.Usage(Decimal("0.4"), model="coder"))
    expect_current(page, "work.building")
    assert page.locator(".taken").get_attribute("data-moves") == "idle>work.building"
    assert "0.40" in page.locator("#turns li").inner_text()
    assert "coder" in page.locator("#cost").inner_text()
    assert page.title() == "The agent’s turn · project · gtd"


def test_pan_zoom_focus_and_open_turns_outlast_a_landing(small, visit):
    play(small, "work.building")
    page = visit(small.path)
    page.locator("#turns summary").click()
    followed = transform(page)
    canvas = page.locator("#canvas").bounding_box()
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
    expect(page.locator("#turns > li").last).to_contain_text(".gtd/TODO.md")
    page.get_by_role("button", name="Follow").click()
    expect(page.locator("#canvas svg")).not_to_have_attribute("style", chosen)


def test_folding_moves_the_mark_to_the_machine_and_keeps_that_in_place(small, visit):
    play(small, "work.building")
    page = visit(small.path)
    before = box(page, "work").bounding_box()
    box(page, "work").click()
    expect_current(page, "work")
    expect(box(page, "work.building")).to_have_count(0)
    after = box(page, "work").bounding_box()
    assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=2)
    page.get_by_role("button", name="Unfold all").click()
    expect_current(page, "work.building")


def test_the_keyboard_alone_folds_inspects_pans_and_zooms(small, visit):
    page = visit(small.path)
    keys = page.keyboard

    def tab_to(name):
        for _ in range(60):
            keys.press("Tab")
            if page.evaluate("document.activeElement.dataset.name") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("work")
    keys.press("Enter")
    expect(box(page, "work")).to_have_attribute("aria-expanded", "false")
    expect(box(page, "work")).to_be_focused()
    tab_to("gate")
    keys.press("Space")
    expect(page.locator("#inspector")).to_be_focused()
    expect(page.locator("#inspector")).to_contain_text(re.compile(r"reviewWindow.*Decide.*\* \*\*.*Hand in the review"))
    keys.press("Escape")
    expect(page.locator("#inspector")).to_be_hidden()
    expect(box(page, "gate")).to_be_focused()
    for key in ("ArrowDown", "ArrowLeft", "+", "-", "0"):
        before = transform(page)
        keys.press(key)
        assert transform(page) != before
    keys.press("c")
    expect(page.get_by_role("button", name="Follow")).to_have_attribute("aria-pressed", "true")


def test_outside_a_repository_any_state_can_be_found_and_inspected(home, visit):
    page = visit(home)
    expect(page.locator("#now")).to_be_hidden()
    page.get_by_label("Inspect a state").select_option("quick.fix")
    expect(box(page, "quick.fix")).to_be_in_viewport()
    inspector = page.locator("#inspector")
    expect(inspector).to_contain_text(re.compile(r"Modelbase.*\.gtd/FEEDBACK\.md.*3 visits per machine"))
    inspector.get_by_role("button", name="The tests still fail").click()
    expect(box(page, "quick.health.escalate")).to_contain_class("selected")
    expect(inspector).to_contain_text("the retry cap of Fixing the failing tests")


def test_hostile_text_stays_text_in_every_panel(repo, visit):
    repo.commit("configure", samples.hostile())
    repo.land({"<img src=y>": ""}, gtd.Usage(Decimal(1), model=HOSTILE))
    repo.write({"<img src=z>": "", "caf\udce9": ""})
    page = visit(repo.path)
    page.locator("#turns summary").click()
    expect(page.locator("#turns")).to_contain_text("<img src=y>")
    box(page, "__proto__").click()
    for panel in ("now", "canvas", "inspector", "cost", "turns"):
        expect(page.locator(f"#{panel}")).to_contain_text(HOSTILE)
    expect(page.locator("#now")).to_contain_text("<img src=z>")
    repo.write({".gtdrc.json": '{"<img src=w>": 1}'})
    expect(page.locator("#problem")).to_contain_text("<img src=w>")
    expect(page.locator("img, i")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_from_its_ground(small, visit, scheme):
    page = visit(small.path)
    page.emulate_media(color_scheme=scheme)

    def luminance(selector, style):
        colour = page.locator(selector).first.evaluate("(each, style) => getComputedStyle(each)[style]", style)
        channels = (((int(value) / 255 + 0.055) / 1.055) ** 2.4 for value in re.findall(r"\d+", colour))
        return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))

    assert (luminance("body", "backgroundColor") < 0.5) == (scheme == "dark")
    for pair in (
        [("#now .muted", "color"), ("body", "backgroundColor")],
        [(".arrow .condition", "fill"), (".paper", "fill")],
        [(".current .title", "fill"), (".current .shape", "fill")],
    ):
        darker, lighter = sorted(luminance(*each) for each in pair)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_the_page_recovers_from_each_fault_by_itself(small, serve, visit):
    play(small, "work.building")
    page = visit(small.path)
    small.write({".gtdrc.yaml": "workflow: ["})
    expect(page.locator("#problem")).to_contain_text(".gtdrc.yaml")
    small.write({".gtdrc.yaml": SMALL.replace("label: Building", "label: Making")})
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.locator(".current")).to_contain_text("Making")

    small.commit("Something else")
    expect(page.locator("#now")).to_contain_text(re.compile("Interrupted.*gtd resume", re.DOTALL))
    page.server.shutdown()
    page.server.server_close()
    expect(page.locator("#connection")).to_contain_text("Not connected")
    small.apply(small.engine.resume())
    serve(small.path, port=page.server.server_address[1])
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#now .badge")).to_have_text("The agent’s turn")


def test_two_hundred_states_and_a_thousand_turns_stay_usable(repo, visit):
    repo.commit("configure", samples.tangle(200))
    samples.walk(repo, turns=1000, states=200)
    page = visit(repo.path)
    expect(page.locator(".box")).to_have_count(200)
    expect(page.locator("#cost .total")).to_have_text("10.00")
    repo.land({"b.txt": "b\n"})
    expect_current(page, "s6")
    expect(page.locator(".current")).to_be_in_viewport()
    expect(page.locator("#turns > li")).to_have_count(1001)
