"""`gtd visualize`: the live page, the diagram as a file, or the workflow as JSON."""

import json
import os
from collections import defaultdict
from pathlib import Path

from gtd import diagram
from gtd.cli.documents import Document, present
from gtd.cli.output import Output
from gtd.core.results import Chart
from gtd.errors import UsageError
from gtd.workflow.model import RetryCap, State


def visualize(*, port: int | None, open_browser: bool, output: Path | None, as_json: bool) -> Output:
    modes = {"--json": as_json, "--output": output is not None, "--port": port is not None}
    if len(given := [flag for flag, is_given in modes.items() if is_given]) > 1:
        raise UsageError(
            f"{given[0]} does not go with {given[1]}",
            "--json prints the workflow, --output writes its diagram, and --port serves the page.",
        )
    if as_json:
        return Output(json.dumps(model(diagram.read_chart(Path.cwd(), os.environ)), indent=2))
    if output is not None:
        return _write(output)
    # The engine's one use of the drivers: there is one page, and they serve it.
    from gtd_drivers.cli import web

    raise SystemExit(web.show_page(web.PageOptions(port, open_browser)))


def model(chart: Chart) -> Document:
    """Return the flat workflow, with its patterns rendered and its other templates as typed."""
    workflow = chart.workflow
    incoming: defaultdict[str, list[Document]] = defaultdict(list)
    for source, edges in chart.edges.items():
        for edge in edges:
            incoming[edge.target].append({"from": source, "pattern": edge.pattern})
    return {
        "initial": workflow.initial,
        "vars": dict(chart.vars),
        "states": [_state(chart, state) | {"incoming": incoming[name]} for name, state in workflow.states.items()],
        "groups": [present(**group._asdict()) for group in workflow.groups],
    }


def _state(chart: Chart, state: State) -> Document:
    return present(
        name=state.name,
        kind=state.kind,
        actor=state.actor,
        content=state.content,
        model=state.model,
        file=state.file,
        mode=state.mode,
        retry=state.retry and _retry(state.retry),
        instead=[{"if": condition, "to": target} for condition, target in state.instead] or None,
        initial=state.name == chart.workflow.initial or None,
        flags=sorted({*state.flags, "reviewBase"} if state.review_base else state.flags),
        group=state.scope or None,
        on=[
            present(pattern=edge.pattern, to=edge.target, describe=edge.describe, action=edge.action)
            for edge in chart.edges[state.name]
        ],
    )


def _retry(retry: RetryCap) -> Document:
    return present(max=retry.max, otherwise=retry.otherwise, per=None if retry.per == "process" else retry.per)


def _write(output: Path) -> Output:
    if output.suffix.lower() != ".svg":
        raise UsageError(f"--output writes SVG, so the file's name must end in .svg: {output}")
    svg = diagram.standalone(diagram.read_chart(Path.cwd(), os.environ))
    try:
        output.write_text(svg, "utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from error
    return Output(f"Wrote {output}")
