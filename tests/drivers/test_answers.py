import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtd
from gtd_drivers import Answers, events
from gtd_drivers.agents import Said
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from tests.drivers.driving import drive, failing, tiny
from tests.support import small
from tests.support.player import Player

ASK = ".gtd/ASK.md"
QUESTIONS = """## Open Questions

### Which `colour`?

- [ ] Red
- [ ] Blue
- [ ] _your answer_

### Which version?

- [ ] 3.11
- [ ] _your answer_
"""
SECRET = 'hunter"2é'
WITH_SECRET = Answers(secrets={"DATABASE": SECRET})


def ticked(repo):
    return [line[6:] for line in repo.git("show", f"HEAD:{ASK}").split("\n") if line.startswith("- [x]")]


def test_questions_get_an_option_or_free_text_and_each_answer_is_reported(repo):
    answers = Answers({"### which colour": "blue", "Which version?": "3.10, if possible"})
    run = drive(tiny(repo), {ASK: QUESTIONS}, answers=answers)
    assert (run.outcome.state, ticked(repo)) == ("gate", ["Blue", "3.10, if possible"])
    assert [answer for start in run.of(events.BeatStart) for answer in start.answers] == [
        ("Which `colour`?", "blue"),
        ("Which version?", "3.10, if possible"),
    ]


def test_by_default_an_unforeseen_question_leaves_the_gate_to_a_person(repo):
    run = drive(tiny(repo), {ASK: QUESTIONS}, answers=Answers({"Which colour?": "Blue"}))
    assert (run.reason, run.outcome.state, repo.read(ASK)) == ("gate", "ask", QUESTIONS)


def test_first_option_answers_the_rest_but_not_over_a_person(repo):
    tiny(repo).land({ASK: QUESTIONS})
    repo.write({ASK: QUESTIONS.replace("[ ] Blue", "[x] Blue")})
    drive(repo, answers=Answers({"Which colour?": "Red"}, strategy="first_option"))
    assert ticked(repo) == ["Blue", "3.11"]


def test_a_question_that_is_asked_twice_is_answered_twice(repo):
    drive(tiny(repo), {ASK: QUESTIONS.replace("version", "`colour`")}, answers=Answers({"Which colour?": "Green"}))
    assert ticked(repo) == ["Green", "Green"]


def test_first_option_does_not_pick_the_empty_slot(repo):
    run = drive(tiny(repo), {ASK: QUESTIONS.replace("- [ ] 3.11\n", "")}, answers=Answers(strategy="first_option"))
    assert run.outcome.state == "ask"


def test_answers_never_sign_off_a_review(repo):
    repo.commit("configure", {".gtdrc": small.SMALL})
    small.play(repo, "writing")
    run = drive(repo, {".gtd/REVIEW.md": small.REVIEW}, answers=Answers({"The change": "yes"}, {}, "first_option"))
    assert (run.reason, repo.read(".gtd/REVIEW.md")) == ("gate", small.REVIEW)


def test_a_secret_reaches_the_agent_but_neither_the_log_nor_the_events(repo):
    def blurt(task):
        secret = task.env["DATABASE"]
        task.report(Said(f"it is {secret}"))
        task.log(f"{secret} {json.dumps(secret)}\n".encode())
        return failing("error")._replace(failure=failing("error").failure._replace(message=secret))

    run = drive(tiny(repo), blurt, answers=WITH_SECRET)
    assert '[secret] "[secret]"' in repo.read(".git/gtd-loop.log")
    assert "hunter" not in repo.read(".git/gtd-loop.log") + repr(run.events) + run.message


def test_a_secret_that_a_red_suite_prints_is_not_committed(repo):
    repo.env["GTD_TESTCOMMAND"] = 'echo "no route to $DATABASE"; false'
    Player(repo).enter("start-gate.check")
    drive(repo, answers=WITH_SECRET)
    assert "no route to [secret]" in repo.git("show", "HEAD:.gtd/FEEDBACK.md")


def test_a_secret_in_code_stops_the_run_and_the_file_is_left_alone(repo):
    tip = tiny(repo).head
    run = drive(repo, {"b.txt": f"url={SECRET}\n", "empty.txt": ""}, answers=WITH_SECRET)
    assert (run.reason, repo.head, repo.read("b.txt")) == ("refused", tip, f"url={SECRET}\n")
    assert "b.txt holds the value of the secret DATABASE" in run.message


def test_a_secret_does_not_enter_with_an_entry(repo):
    tiny(repo, at="idle").write({"b.txt": SECRET})
    with pytest.raises(gtd.Refusal, match="DATABASE"):
        drive(repo, entry="judge", answers=WITH_SECRET)


@given(st.lists(st.integers(0, 40)))
def test_a_secret_is_masked_wherever_the_output_is_cut(tmp_path_factory, cuts):
    output = f"a {SECRET} b {SECRET}{SECRET}".encode()
    log = RunLog(tmp_path_factory.getbasetemp() / "cut.log", Secrets(WITH_SECRET.secrets))
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        log.output(output[start:stop])
    log.close()
    assert log.path.read_text() == "a [secret] b [secret][secret]"


FILE = '{\n\t"questions": {"Vérsion?": 3.10},\n"secrets": {"A": "1234"},\n"defaults": {"strategy": "First_Option "}}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_save_it(tmp_path, encoding):
    (tmp_path / "a.json").write_text(FILE, encoding, newline="\r\n")
    assert Answers.load(tmp_path / "a.json") == ({"Vérsion?": "3.10"}, {"A": "1234"}, "first_option")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not valid JSON"),
        (b'{\n"questions": {"a": "b",}}', ":2: not valid JSON"),
        (b'{"questions": {"\xe9": "b"}}', "UTF-8"),
        (b"[]", "must be a JSON object"),
        (b"[" * 100_000, "a.json"),
        (b'{"question": {}}', "unknown key 'question'"),
        (b'{"questions": {"a": ["b"]}}', "'a' needs some text"),
        (b'{"questions": {"a": " "}}', "'a' needs some text"),
        (b'{"questions": {"a": "b", "a": "c"}}', "'a' is given twice"),
        (b'{"defaults": {"strategy": "guess"}}', "cancel or first_option"),
        (b'{"secrets": {"A=B": "hunter2"}}', "cannot be an environment variable"),
        (b'{"secrets": {"A": "1"}}', "too short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause_and_no_secret(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(gtd.UsageError, match=cause) as error:
        Answers.load(tmp_path / "a.json")
    assert "hunter2" not in str(error.value)
