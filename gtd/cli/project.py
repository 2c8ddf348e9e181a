"""The commands about a project's config, which work outside a repository too."""

import json
import os
from contextlib import suppress
from pathlib import Path

from gtd import engine
from gtd.cli.output import Output
from gtd.errors import Refusal, RepositoryError, UsageError
from gtd.git.repository import find_directories
from gtd.workflow import analysis, detection
from gtd.workflow.cascade import CONFIG_NAMES
from gtd.workflow.schema import schema
from gtd.workflow.show import show

INIT_FILE = ".gtdrc.json"


def init() -> Output:
    directory = Path.cwd()
    directories = find_directories(directory, os.environ)
    if directories and not directories.root.samefile(directory):
        raise UsageError(f"gtd reads no config in a subdirectory: run this in the repository root, {directories.root}")
    if existing := [name for name in CONFIG_NAMES if os.path.lexists(name)]:
        raise UsageError(f"a gtd config already exists here: {existing[0]}", "Edit that file instead.")
    files = detection.DirectoryFiles(directory)
    test_command = detection.detect_test_command(files)
    settings: dict[str, object] = {"vars": {"testCommand": test_command}}
    if formatter := detection.detect_formatter(files):
        settings["modes"] = {"qa": {"format": formatter}, "review": {"format": formatter}}
    Path(INIT_FILE).write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    advice = (
        'Check it and commit it, then start with: gtd-loop "what you want"'
        if directories
        else "Every repository below this directory will use it."
    )
    guess = " (a guess: nothing here says how the project is tested)" * detection.is_guess(files)
    return Output(
        f"Wrote {INIT_FILE}, with the test command: {test_command}{guess}\n{advice}",
        {"written": INIT_FILE, "inRepo": bool(directories)},
    )


def show_workflow() -> Output:
    directories = find_directories(Path.cwd(), os.environ)
    text = show(directories.root if directories else Path.cwd(), os.environ, directories and directories.root)
    return Output(text, {"yaml": text})


def show_schema() -> Output:
    document = schema()
    return Output(json.dumps(document, indent=2, ensure_ascii=False), document)


def check_workflow() -> Output:
    chart = engine.chart(Path.cwd(), os.environ)
    problems = analysis.check(chart.workflow, chart.vars)
    # Where there is no history to read, there is no process.
    with suppress(RepositoryError, Refusal):
        if stranded := engine.Engine(one_shot=True).stranded():
            state, reason = stranded
            message = f'a process is under way at "{state}", {reason}; finish it under the old workflow, or abandon it'
            problems.append(analysis.Problem("stranded-process", (state,), message))
    text = "\n".join(problem.message for problem in problems) or f"No problem in {len(chart.workflow.states)} states."
    document = {"valid": not problems, "problems": [problem._asdict() for problem in problems]}
    return Output(text, document, code=1 if problems else 0)
