"""The page in a real browser, on the real commands."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.repo import write_executable
from tests.support.small import SMALL, play
from tests.web import story
from tests.web.samples import HOSTILE

pytestmark = pytest.mark.full

WEB = ("gtd-loop", "--web", "--no-open")
QUICK = (*WEB, "--quick", "Change it.")
NUMBERED = "".join(f"line {number}\n" for number in range(1, 201))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def title(page):
    return page.locator("#view h1").first


def line(file, number):
    return file.locator(f'.numbers i:last-child[data-number="{number}"]')


def prompts(home, state):
    return "".join(path.read_text() for path in home.glob(f"prompts/*-{state}/*"))


@pytest.fixture
def quick(repo):
    """Return a function that gives the agent its moves in the quick lane, in a project whose tests always pass."""

    def prepare(*moves, start=None, **others):
        repo.commit("prepare", start or {})
        repo.env["GTD_TESTCOMMAND"] = "true"
        story.direct(repo, {"quick.building": moves, **others})
        return repo

    return prepare


def test_a_whole_process_from_questions_to_the_commit_with_tokens_and_no_dollars(repo, home, serve, visit):
    repo.commit("feat: add up a bill", story.PROJECT)
    story.direct(repo, story.MOVES)
    served = serve(repo, *WEB, story.SKETCH)
    page = visit(served)

    expect(region(page, "The plan")).to_contain_text("The shares add up")
    assert served.token not in page.url
    page.get_by_label("The first people, one cent each").check()
    expect(button(page, "Send answers")).to_be_disabled()
    page.get_by_label("Or answer in your own words").last.fill("No.\nNot even children.")
    page.reload()
    expect(page.get_by_label("The first people, one cent each")).to_be_checked()
    button(page, "Send answers").click()

    expect(page.get_by_role("log")).to_contain_text(re.compile("I will add split to Bill.*Write.*bill.py"))
    expect(page.locator("#view")).to_contain_text(re.compile(f"Package 1 of 1.*{story.SKETCH}"))
    expect(page.locator(".spend")).to_have_text("82K tokens in, 4K out")
    assert "Not even children." in repo.git("log", "-p")
    page.get_by_label("A note for the next agent turn").fill("Mind the odd cents.")
    button(page, "Leave note").click()
    expect(region(page, "Your notes")).to_contain_text("Mind the odd cents.")
    (home / "go").touch()

    expect(region(page, "Evidence")).to_contain_text(re.compile("4 passed.*Tests from before the change now fail"))
    assert "Mind the odd cents." in prompts(home, "packages.item.fix-suite")
    assert page.title() == "Your turn · project · gtd"
    bill = region(page, "bill.py")
    expect(bill.locator(".guide-note").last).to_contain_text("split shares out the total")
    expect(bill.locator(".added mark")).to_have_text("50")
    expect(bill.locator(".added .keyword").first).to_have_text("return")
    line(bill, 32).hover()
    page.mouse.down()
    line(bill, 34).hover()
    page.mouse.up()
    page.keyboard.type("Call it diners.")
    expect(button(page, "Sign off")).to_be_disabled()
    page.reload()
    expect(bill.locator(".comment")).to_contain_text("lines 32 to 34")
    button(page, "Send back").click()

    expect(region(page, "Your comments, and the reply")).to_contain_text(
        re.compile("bill.py:32.*Call it diners.*I renamed people to diners", re.DOTALL)
    )
    expect(page.locator(".file")).to_have_count(1)
    button(page, "The whole change").click()
    expect(page.locator(".file")).to_have_count(3)
    page.get_by_label("Commit message", exact=True).locator("textarea").fill("feat: share a bill")
    button(page, "Sign off").click()
    button(page, "Sign off anyway").click()

    expect(title(page)).to_have_text("The work is committed")
    assert repo.subjects()[:2] == ["feat: share a bill", "feat: add up a bill"]
    page.get_by_role("link", name="History").click()
    expect(region(page, "How it ended")).to_contain_text("feat: share a bill")
    page.get_by_text("Tests fail").click()
    expect(region(page, "What the tests printed")).to_contain_text("test_the_first_people_pay_the_odd_cents")
    page.get_by_text("Fixing the failing tests").click()
    expect(region(page, "The agent")).to_contain_text("The odd cents were lost.")
    expect(region(page, "bill.py").locator(".added")).to_contain_text("[share + 1]")
    assert "$" not in page.locator("#top, .turns summary, dl").evaluate_all("all => all.map(e => e.innerText).join()")
    page.close()
    assert served.process.wait(120) == 0


def test_a_review_by_keyboard_alone_with_an_editor_open_beside_it(quick, serve, visit):
    edited = NUMBERED.replace("line 100\n", "line one hundred\n")
    repo = quick(story.quick({"long.txt": edited, "new.txt": "new\n"}), start={"long.txt": NUMBERED})
    page = visit(serve(repo, *QUICK))
    long, keys = region(page, "long.txt"), page.keyboard
    expect(long.locator(".row")).to_have_count(8)

    keys.press("j")
    expect(long.locator(".file-name")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "ArrowDown", "Shift+ArrowDown", "Enter"):
        keys.press(key)
    expect(long.locator(".comment")).to_contain_text("lines 97 to 98")
    keys.press("Escape")
    expect(long.locator(".comment")).to_have_count(0)
    button(long, "↓ Next 20").press("Enter")
    expect(long.locator(".row").last).to_have_text("line 123")
    button(long, "Show 96 unchanged lines").press("Enter")
    expect(long.locator(".row").first).to_have_text("line 1")

    keys.press("r")
    expect(region(page, "new.txt").locator(".file-name")).to_be_focused()
    keys.press("r")
    page.served.until(lambda now: now["gate"]["review"]["unread"] == ["new.txt"])
    page.reload()
    expect(page.locator(".action-bar")).to_contain_text("2 of 2 read")
    assert "- [x] ./long.txt" in repo.read(".gtd/REVIEW.md")
    assert repo.engine.status().refusal.code == "unfinished-review"

    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[x]", "[ ]"), "a.txt": "edited\n"})
    expect(page.locator(".action-bar")).to_contain_text("1 of 2 read")
    long.get_by_role("checkbox").press("Space")
    page.served.until(lambda now: now["gate"]["review"]["unread"] == ["new.txt"])
    expect(region(page, "Your edits")).to_contain_text("a.txt")
    expect(button(page, "Sign off")).to_be_disabled()
    repo.write({"a.txt": "a\n"})
    expect(button(page, "Sign off")).to_be_enabled()
    button(page, "Sign off").press("Enter")
    expect(title(page)).to_have_text("The work is committed")


def test_a_run_that_fails_or_is_stopped_says_so_and_goes_on(quick, home, serve, visit):
    blocked = {"files": {".gtd/BLOCKED.md": "Which port?"}}
    repo = quick(
        {"fail": "Something broke."}, {"say": "Thinking.", "hold": "never"}, blocked, story.quick({"b.txt": "b\n"})
    )
    page = visit(serve(repo, *QUICK))
    expect(title(page)).to_have_text("The run failed")
    expect(page.locator("#view .alarm")).to_contain_text("Something broke.")
    button(page, "Try again").click()
    expect(page.get_by_role("log")).to_contain_text("Thinking.")
    button(page, "Stop").click()
    expect(title(page)).to_have_text("The run was interrupted")
    button(page, "Go on").click()

    expect(page.locator("#view")).to_contain_text("Which port?")
    page.get_by_label("Your reply to the agent").fill("Port 8080.")
    button(page, "Send reply").click()
    expect(button(page, "Sign off")).to_be_visible()
    assert "Port 8080." in prompts(home, "quick.building")


def test_a_stalled_agent_gets_another_try_only_when_you_say_so(small, serve, visit):
    story.direct(small, {"work.building": [{"say": "I see no way."}, {"say": "Now I do.", "hold": "never"}]})
    page = visit(serve(small, *WEB, "Add b."))
    expect(title(page)).to_have_text("The agent is getting nowhere")
    expect(page.locator("#view .alarm")).to_contain_text("I see no way.")
    button(page, "Try again").click()
    expect(page.get_by_role("log")).to_contain_text("Now I do.")


def test_a_choice_shows_the_output_and_goes_on_unchanged(quick, serve, visit):
    repo = quick(story.quick({"b.txt": "b\n"}), **{"quick.fix": [{"say": "On it.", "hold": "never"}]})
    repo.env["GTD_TESTCOMMAND"] = "printf 'no such %s' database; false"
    page = visit(serve(repo, *QUICK))
    expect(page.locator("#view pre").last).to_contain_text("no such database")
    assert not re.search(r"<%|\* \*\*", page.locator("#view").inner_text())
    expect(button(page, "Send back")).to_have_count(0)
    page.locator(".ways button:enabled").click()
    expect(page.get_by_role("log")).to_contain_text("On it.")


def test_a_plan_is_sent_back_with_remarks_and_then_approved(quick, serve, visit):
    plan = ".gtd/ARCHITECTURE.md"
    moves = {
        "design.triage": [{"files": {plan: story.PLAN}}],
        "architecture.author": [{"files": {plan: f"{story.PLAN}\nNow with diners.\n"}}],
        "packages.item.building": [{"say": "Building it.", "hold": "never"}],
    }
    repo = quick(**moves)
    page = visit(serve(repo, *WEB, "--plan", story.SKETCH))
    page.get_by_label("What should change?").fill("Call them diners.")
    button(page, "Send back").click()
    expect(region(page, plan)).to_contain_text("Now with diners.")
    assert "\n+Call them diners.\n" in repo.git("log", "-p", "--", plan)
    expect(page.get_by_label("What should change?")).to_be_empty()
    button(page, "Approve").click()
    expect(page.get_by_role("log")).to_contain_text("Building it.")


def test_visualize_follows_another_terminal_and_has_no_controls(quick, home, serve, visit):
    repo = quick(story.quick({"b.txt": "b\n"}, say="Writing b.", hold="go", cost=0.25))
    page = visit(serve(repo))
    expect(page.locator("#view")).to_contain_text("Nothing is under way")
    loop = serve(repo, *QUICK)
    expect(page.get_by_role("log")).to_contain_text("Writing b.")
    expect(page.locator("#view").locator("button:visible, textarea")).to_have_count(0)
    loop.stop()
    expect(title(page)).to_have_text("The run was interrupted")
    (home / "go").touch()
    repo.run("gtd-loop", "--max-turns", "0")
    expect(title(page)).to_have_text("The run reached a limit")
    expect(page.locator("#view .alarm")).to_contain_text("--max-turns")
    repo.run("gtd-loop")
    expect(region(page, "b.txt").locator(".added")).to_have_text("b")
    expect(page.locator(".spend")).to_have_text("$0.25")
    expect(page.locator("textarea, input:enabled, .action-bar")).to_have_count(0)


def test_a_fleet_puts_those_that_wait_first_and_merges(quick, home, serve, visit):
    busy = {"busy:quick.building": [{"say": "Still at it.", "hold": "never"}]}
    repo = quick(story.quick({"b.txt": "b\n"}, cost=0.5), **busy)
    for name in ("busy", "ready"):
        assert repo.run("gtd-fleet", "add", "--quick", name, "Change it.").returncode == 0
    page = visit(served := serve(repo, "gtd-fleet", "run", "--web", "--no-open"))
    expect(title(page)).to_have_text("1 job needs you")
    expect(page.locator(".jobs a")).to_have_text(["ready", "busy"])

    page.get_by_role("link", name="busy").click()
    expect(page.get_by_role("log")).to_contain_text("Still at it.")
    button(page, "Stop").click()
    expect(title(page)).to_have_text("The run was interrupted")
    page.get_by_role("link", name="All jobs").click()
    page.get_by_role("link", name="ready").click()
    region(page, "b.txt").get_by_role("checkbox").check()
    button(page, "Sign off").click()
    expect(title(page)).to_have_text("The work is committed")
    page.get_by_role("link", name="All jobs").click()
    assert not repo.exists("b.txt")
    button(region(page, "Ready to merge"), "Merge").click()
    expect(region(page, "Merged")).to_contain_text("ready")
    assert repo.read("b.txt") == "b\n"
    assert "[ready] Merged into trunk" in served.stop()


def test_a_fleets_page_says_what_to_do_about_a_conflict_and_a_red_baseline(quick, serve, visit):
    repo = quick(story.quick({"b.txt": "b\n"}))
    repo.env["GTD_TESTCOMMAND"] = 'test "$GTD_FLEET_JOB" != red'
    for argv in (["add", "--quick", "clash", "Do."], ["add", "red", "Do."], ["run"], ["approve", "clash"]):
        assert repo.run("gtd-fleet", *argv).returncode == 0
    repo.commit("meanwhile", {"b.txt": "other\n"})
    page = visit(serve(repo, "gtd-fleet", "run", "--web", "--no-open"))
    page.get_by_role("link", name="clash").click()
    expect(page.locator("#view")).to_contain_text(re.compile(r"git rebase .* in /.*worktrees/clash"))
    page.get_by_role("link", name="All jobs").click()
    page.get_by_role("link", name="red").click()
    expect(page.locator("#view")).to_contain_text("loop.setup")


def test_agents_text_diffs_and_file_names_stay_text(quick, home, serve, visit):
    markdown = f"{HOSTILE} [link](javascript:alert(1)) ![picture](http://127.0.0.1:1/x.png)"
    name = "<img src=y>.html"
    files = {name: f"<script>alert(1)</script>\n{HOSTILE}\nif \u202e admin\n", ".gtd/COMMIT_MSG.md": HOSTILE}
    repo = quick({"say": markdown, "files": files, "hold": "go"})
    page = visit(serve(repo, *WEB, "--quick", markdown))
    foreign = page.locator("#view").locator("img, script, a[href^='javascript' i]")
    expect(page.get_by_role("log")).to_contain_text("</text><img src=x>")
    expect(page.get_by_role("log")).to_contain_text(name)
    expect(region(page, "You asked for")).to_contain_text("</text><img src=x>")
    expect(foreign).to_have_count(0)
    (home / "go").touch()
    expect(region(page, name).locator(".row")).to_have_text(["<script>alert(1)</script>", HOSTILE, "if U+202E admin"])
    expect(page.get_by_role("complementary", name="Guide")).to_contain_text(name)
    expect(page.locator("textarea")).to_have_value(HOSTILE)
    expect(foreign).to_have_count(0)


def test_a_large_review_builds_only_what_is_near_and_fits_a_phone(repo, serve, visit):
    repo.commit("configure", {".gtdrc.yaml": SMALL})
    play(repo, "work.building")
    repo.land({"a.py": "x = 1\n" * 50_000} | {f"many/{'long' * 20}{number}.txt": "x\n" for number in range(300)})
    play(repo, "gate")
    page = visit(serve(repo))
    expect(page.locator(".file")).to_have_count(301)
    expect(region(page, "a.py").locator(".constant").first).to_have_text("1")
    assert page.locator(".row").count() < 1000
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator(".file").last.scroll_into_view_if_needed()
    expect(page.locator(".file").last.locator(".row")).to_have_text("x")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_page_names_each_fault_and_recovers_by_itself(small, serve, visit):
    play(small, "work.building")
    small.write({".gtdrc.yaml": "workflow: ["})
    served = serve(small)
    page = visit(served, "view=history")
    expect(page.locator("#problem")).to_contain_text(".gtdrc.yaml")
    expect(page.locator("#view")).not_to_contain_text("No turns")
    small.write({".gtdrc.yaml": f"{SMALL}loop: {{maxCost: lots}}\n"})
    expect(page.locator("#problem")).to_contain_text("maxCost must be a number")
    small.write({".gtdrc.yaml": SMALL})
    expect(page.locator("#problem")).to_be_empty()
    small.commit("Something else")
    expect(page.locator("#problem")).to_contain_text("gtd resume")

    served.process.send_signal(signal.SIGSTOP)
    expect(page.locator(".connection")).to_have_text("Not connected")
    served.process.send_signal(signal.SIGCONT)
    expect(page.locator(".connection")).to_have_text("Live")
    page.goto(f"http://{served.host}/#token=wrong")
    page.reload()
    expect(page.locator("#problem")).to_contain_text("Open the whole address")
    page.goto(served.address)
    expect(page.locator("#problem")).to_contain_text("gtd resume")


def test_the_browser_that_gtd_opens_gets_in_with_its_ticket(small, home, serve, visit):
    opened = home / "opened"
    browser = write_executable(home / "bin/browser", f'printf %s "$1" >{opened}.new; mv {opened}.new {opened}')
    served = serve(small, "gtd", "visualize", env={"BROWSER": str(browser)})
    served.until(lambda _: opened.exists())
    served.address = opened.read_text()
    page = visit(served)
    expect(page.locator("#view")).to_contain_text("hello")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_from_its_ground(small, serve, visit, scheme):
    play(small, "gate")
    page = visit(serve(small))
    page.emulate_media(color_scheme=scheme)

    def luminance(selector, style):
        colour = page.locator(selector).first.evaluate("(each, style) => getComputedStyle(each)[style]", style)
        channels = (((int(value) / 255 + 0.055) / 1.055) ** 2.4 for value in re.findall(r"\d+", colour))
        return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))

    ground = luminance("body", "backgroundColor")
    assert (ground < 0.5) == (scheme == "dark")
    for selector in ("h1", ".turn", ".numbers", ".size ins", ".size del"):
        darker, lighter = sorted([luminance(selector, "color"), ground])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5
