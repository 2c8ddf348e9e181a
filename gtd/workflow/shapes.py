"""What a config may hold: the one definition that the loader checks against and the JSON Schema is made from."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Text(NamedTuple):
    """A scalar, which must match `pattern` in full if there is one; `expected` says so in words."""

    expected: str = "text"
    pattern: re.Pattern[str] | None = None
    template: bool = False
    content: bool = False
    """Whether a `./path` stands for the text of that file."""
    empty: bool = False
    types: tuple[str, ...] = ("string", "number", "boolean")


class Record(NamedTuple):
    """A mapping with known keys, each with its shape and its description; a scalar stands for the key `short`."""

    keys: "Mapping[str, tuple[Shape, str]]"
    required: tuple[str, ...] = ()
    short: str | None = None


class Table(NamedTuple):
    """A mapping whose keys the user chooses."""

    key: Text
    value: "Shape"


class Items(NamedTuple):
    """A list."""

    item: Text


class Open(NamedTuple):
    """A value that is checked where it is used, against one of `shapes` if any are given."""

    shapes: tuple[Record, ...] = ()


Shape = Text | Record | Table | Items | Open

PARAM = re.compile(r"\$[A-Za-z_][\w-]*")
TEXT = Text()
TEMPLATE = Text(template=True)
CONTENT = Text(template=True, content=True, empty=True)
NAME = Text("a name of up to 100 letters, digits, _ and -", re.compile(r"[A-Za-z0-9_-]{1,100}"))
BOOLEAN = Text("true or false", re.compile("true|True|TRUE|false|False|FALSE"), types=("boolean", "string"))
GUARD = Text(
    'true or false, or "if" and a condition',
    re.compile("true|True|TRUE|false|False|FALSE|if .+"),
    types=("boolean", "string"),
)
COUNT = Text("a whole number, 0 or more", re.compile("[0-9]{1,9}"), types=("integer", "string"))

VARS = Table(Text("a name with no spaces and no =", re.compile(r"[^\s=]+")), Text(empty=True))
MODE = Record(
    {
        "format": (TEMPLATE, "A shell command that rewrites it.file in place without changing its meaning."),
        "validate": (TEMPLATE, "A shell command that fails, and says why, if it.file is malformed."),
    }
)
MODES = Table(TEXT, MODE)
EDGE = Record(
    {
        "to": (TEXT, "The target: a state of this machine, a child machine, a dotted path into one, or a $param."),
        "describe": (Text(empty=True), "A sentence that tells a person when to take this edge."),
        "action": (Text(empty=True), "A short name for the choice, such as Accept plan."),
    },
    required=("to",),
    short="to",
)
RETRY = Record(
    {
        "max": (COUNT, "How often the state may be entered."),
        "otherwise": (TEXT, "Where a turn goes instead once the cap is reached."),
        "per": (Text("process or machine", re.compile("process|machine")), "What the count runs over."),
    },
    required=("max", "otherwise"),
)
STATE = Record(
    {
        "actor": (NAME, "Who acts here; human is a person. A commit state has none."),
        "script": (CONTENT, "Bash that the driver runs, or the ./path of a file that holds it."),
        "prompt": (CONTENT, "The text for an agent, or the ./path of a file that holds it."),
        "message": (CONTENT, "The text for a person, or the ./path of a file that holds it."),
        "commit": (CONTENT, "The message of the squash that ends the process, or the ./path of a file that holds it."),
        "run": (TEMPLATE, "A command whose exit status chooses between pass and fail."),
        "pass": (TEXT, "Where the process goes if the run command exits 0."),
        "fail": (TEXT, "Where the process goes otherwise, with the command's output in the state's file."),
        "on": (Table(TEMPLATE, EDGE), "Patterns and their targets; the first that matches wins."),
        "retry": (RETRY, "A cap on how often the state is entered."),
        "instead": (Table(TEXT, TEXT), "Conditions, and where a turn that aims here goes if one holds."),
        "label": (Text(empty=True), "A name to display."),
        "file": (TEMPLATE, "The state's steering file."),
        "mode": (TEXT, "The mode that formats and validates the file."),
        "drains": (TEMPLATE, "The path of a queue that every visit makes shorter."),
        "entry": (BOOLEAN, "Count the state as reachable, since processes start here with gtd --entry."),
        "reviewWindow": (BOOLEAN, "Show the work as uncommitted changes while the process rests here."),
        "reviewBase": (TEMPLATE, "true: later reviews start at this state's turn. A template: an entry's diff base."),
        "requireProgress": (GUARD, "Refuse a turn that deletes the file and changes no code."),
        "answerGate": (BOOLEAN, "Refuse a turn while the file has an unanswered question."),
        "requireRevert": (GUARD, "Refuse a turn until the review round's code edits are reverted."),
        "forbidCodeChange": (GUARD, "Refuse a turn that changes code."),
        "requireFollowUp": (GUARD, "Refuse a turn that leaves the file unwritten after a reviewer edited code."),
        "completeGuide": (BOOLEAN, "Add the evidence and every unread file to the review on the way here."),
        "helpGate": (BOOLEAN, "A blocked agent waits here: a note is a reply, and the way back uses no retry."),
        "fix": (BOOLEAN, "A turn here is a fix, so the evidence names the tests that it changes."),
        "keepTests": (BOOLEAN, "List the test files that a turn here deletes in it.removedTests."),
        "sketching": (BOOLEAN, "Text added to the notes file here belongs to the sketch, and is no note."),
        "ignoresNotes": (BOOLEAN, "A turn here cannot act on a person's notes, so they stay unheard."),
    }
)
REFERENCE = Record(
    {
        "machine": (TEXT, "The machine to place here as a child."),
        "with": (Table(NAME, Open()), "The values of the child's $params."),
    },
    required=("machine",),
)
MACHINE = Record(
    {
        "model": (TEMPLATE, "The model for this machine's own prompt states."),
        "params": (Items(TEXT), "The $params that the machine takes, as a note to its readers."),
        "entry": (TEXT, "The state, or child machine, where the machine starts."),
        "states": (Table(NAME, Open((STATE, REFERENCE))), "States and child machines by name."),
    },
    required=("entry", "states"),
)
TESTS = Record(
    {
        "command": (TEMPLATE, "The command whose green run makes code count as tested."),
        "files": (TEMPLATE, "Globs, separated by spaces, for the tests and what decides which of them run."),
    }
)
WORKFLOW = Record(
    {
        "extends": (Text("builtin", re.compile("builtin")), "Merge this workflow over the bundled one."),
        "vars": (VARS, "The workflow's vars and their defaults."),
        "modes": (MODES, "The workflow's kinds of steering file."),
        "partials": (Table(TEXT, CONTENT), 'Text, or a ./path, that templates share with <% include "name" %>.'),
        "stateDir": (TEMPLATE, "The directory of gtd's own files; .gtd by default."),
        "steering": (Table(NAME, TEMPLATE), "The paths of the files and folders that steer, by their role."),
        "tests": (TESTS, "What counts as the tests."),
        "entry": (Record({"default": (TEXT, "The root machine.")}, required=("default",)), "Where a process starts."),
        "machines": (Table(TEXT, Open((MACHINE,))), "Machines by name."),
    },
    required=("entry", "machines"),
)
CONFIG = Record(
    {
        "$schema": (Text(empty=True), "Where an editor finds this schema."),
        "vars": (VARS, "Values for it.vars, over the workflow's own."),
        "modes": (MODES, "Commands for steering files, over the workflow's own."),
        "workflow": (WORKFLOW, "A workflow that replaces or extends the bundled one."),
        "loop": (Table(TEXT, Open()), "Settings for gtd-loop."),
    }
)
