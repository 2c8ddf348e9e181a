import pytest

from gtd_drivers.cli.views.fleet_status import as_text
from gtd_drivers.jobs.status import JobRecord


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("It broke.\nRun again.", "It broke."),
        ("The landing failed:\n\n\tfatal: no space\r\nRun again.", "The landing failed: fatal: no space Run again."),
        ("No:\n" + "x" * 300, "No: " + "x" * 196 + "…"),
        ("No:\n\x1b[2J", r"'No: \x1b[2J'"),
    ],
)
def test_a_jobs_trouble_is_one_line_that_names_the_cause(message, line):
    record = JobRecord("job", "gtd/job", "/jobs/job", "error", reason="error", message=message)
    assert f"job: {line}" in as_text([record]).splitlines()


@pytest.mark.parametrize("local", [True, False])
def test_only_a_job_on_temporal_is_answered_on_its_branch(local):
    host = "local" if local else "temporal"
    text = as_text([JobRecord("job", "gtd/job", "/jobs/job", "blocked", reason="gate", host=host)])
    assert ("gtd-fleet gate NAME" in text, "on the job's branch" in text) == (local, not local)
