"""Jinja, held to what a template from a stranger's repository may do: read `it`, and finish soon."""

import marshal
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from gtd.cache import Inputs, remembered
from gtd.errors import ConfigError, GtdError
from gtd.text import MAX_FILE_BYTES, quote
from gtd.workflow.findings import quoted, suggestion
from gtd.workflow.tags import TAG

MAX_STEPS = 200_000
MAX_CHARACTERS = 4 * MAX_FILE_BYTES
MAX_NUMBER_BITS = 4096

# Left out: whatever pads or repeats to a size that an argument names, other than the few that `_growth` foresees.
FILTERS = """
    abs capitalize default dictsort first float indent int items join last length list lower map max min
    reject rejectattr replace reverse round select selectattr sort string title tojson trim truncate unique upper
""".split()  # noqa: SIM905
TEXT_METHODS = frozenset(
    "endswith lower lstrip removeprefix removesuffix replace rstrip split splitlines startswith strip upper".split()  # noqa: SIM905
)


class _Budget:
    """What one rendering has used up."""

    steps = 0
    characters = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self.steps += steps
        self.characters += characters
        if self.steps > MAX_STEPS:
            raise ConfigError(f"the template is over the limit of {MAX_STEPS:,} steps")
        if self.characters > MAX_CHARACTERS * 4:
            raise ConfigError(f"the template handles more than the limit of {MAX_CHARACTERS * 4 >> 20} MiB")


_budget: ContextVar[_Budget] = ContextVar("budget")


def render(source: str, it: Mapping[str, object], partials: Mapping[str, str]) -> str:
    """Return the filled template, or raise a `GtdError`."""
    with _bounded():
        return _compiled(source, tuple(partials.items())).render(it=it)


def syntax_tree(source: str) -> nodes.Template:
    """Return the tree of a template that compiles, or raise a `ConfigError`."""
    with _bounded():
        _compiled(source, ())
        return _environment(()).parse(_one_printing_tag(source))


@contextmanager
def _bounded() -> Iterator[None]:
    token = _budget.set(_Budget())
    try:
        yield
    except GtdError:
        raise
    except jinja2.TemplateSyntaxError as error:
        raise ConfigError(f"line {error.lineno} of the template: {error.message}") from error
    except RecursionError as error:
        raise ConfigError("the template nests too deeply, or includes itself") from error
    except Exception as error:  # A template is a program: it can raise whatever its operators and filters do.
        raise ConfigError(f"the template failed: {error}") from error
    finally:
        _budget.reset(token)


@lru_cache(maxsize=512)
def _compiled(source: str, partials: tuple[tuple[str, str], ...]) -> jinja2.Template:
    environment = _environment(partials)

    def make(_: Inputs) -> bytes:
        tree = _Metering().visit(environment.parse(_one_printing_tag(source)))
        return marshal.dumps(environment.compile(tree.set_environment(environment)))

    code = marshal.loads(remembered("code", (source, jinja2.__file__, os.stat(jinja2.__file__).st_ctime_ns), make))
    return jinja2.Template.from_code(environment, code, environment.make_globals(None))


@lru_cache(maxsize=16)
def _environment(partials: tuple[tuple[str, str], ...]) -> "_Environment":
    return _Environment(partials)


def _one_printing_tag(source: str) -> str:
    """Spell `<%~` as `<%=`, since Jinja has one delimiter for printing."""
    return re.sub(TAG, lambda tag: f"<%={tag['code']}" if tag["sign"] else tag[0], source)


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, partials: tuple[tuple[str, str], ...]) -> None:
        super().__init__(
            *("<%", "%>", "<%=", "%>", "<%#", "%>"),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
            finalize=_printed,
            optimized=False,
        )
        self._partials = partials
        self.globals = {name: self.globals[name] for name in ("range", "namespace")}
        self.filters = {name: _metered(name, self.filters[name]) for name in FILTERS}
        self.filters |= {"quote": _metered("quote", _quote), "_each": _each, "_sized": _sized}

    @staticmethod
    def concat(pieces: Iterable[str]) -> str:
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            size += len(piece)
            _allow(size)
        _budget.get().spend(characters=size)
        return "".join(kept)

    def get_template(self, name: Any, *_: Any, **__: Any) -> jinja2.Template:
        partials = dict(self._partials)
        if name not in partials:
            raise ConfigError(f"there is no partial {quoted(str(name))}{suggestion(str(name), partials)}")
        _budget.get().spend(10)
        return _compiled(partials[name], self._partials)

    def get_or_select_template(self, name: Any, *_: Any, **__: Any) -> jinja2.Template:  # type: ignore[override]
        return self.get_template(name)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Mapping):
            return self.getitem(obj, attribute)
        allowed = TEXT_METHODS if isinstance(obj, str) else getattr(obj, "_fields", ())
        if attribute in allowed or isinstance(obj, LoopContext | Namespace | jinja2.Undefined):
            return super().getattr(obj, attribute)
        hint = "; write x | length" if attribute == "length" else suggestion(attribute, allowed)
        return self.undefined(f"{quoted(attribute)} is undefined{hint}")

    def getitem(self, obj: Any, argument: Any) -> Any:
        if not isinstance(obj, Mapping):
            return self.getattr(obj, argument) if isinstance(argument, str) else super().getitem(obj, argument)
        try:
            return obj[argument]
        except KeyError:
            return self.undefined(f"{quoted(str(argument))} is undefined{suggestion(str(argument), map(str, obj))}")

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(text := getattr(function, "__self__", None), str):
            _spend_on(function.__name__, (text, *args))
        for argument in args:
            _defined(argument)
        _budget.get().spend(5)
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > MAX_NUMBER_BITS:
                raise ConfigError(f"the template makes a number over the limit of {MAX_NUMBER_BITS} bits")
        elif operator == "%" and isinstance(left, str):
            raise ConfigError("templates have no % formatting; join text with ~")
        _spend_on(operator, (left, right))
        return super().call_binop(context, operator, left, right)


class _Metering(NodeTransformer):
    """Routes loops, and the values that a template builds, through the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            if node.recursive:
                raise ConfigError("templates have no recursive loops")
            weight = 1 + sum(1 for _ in node.find_all(nodes.Node)) // 10
            node.iter = _filtered(node.iter, "_each", nodes.Const(weight))
        elif isinstance(node, nodes.Concat):
            node.nodes = [_filtered(part, "_sized") for part in node.nodes]
        elif isinstance(node, nodes.List | nodes.Dict | nodes.Tuple) and getattr(node, "ctx", "load") == "load":
            return _filtered(node, "_sized")
        return node


def _filtered(value: nodes.Node, name: str, *args: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(args), [], None, None, lineno=value.lineno)


# Asking for the context keeps Jinja from running these two once, while it compiles.
@jinja2.pass_context
def _each(_: Context, items: Iterable[object], weight: int) -> Iterator[object]:
    for item in items:
        _budget.get().spend(max(weight, 1))
        yield item


@jinja2.pass_context
def _sized(_: Context, value: object) -> object:
    _spend_on("", (value,))
    return value


def _metered(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def metered(*args: Any, **kwargs: Any) -> Any:
        hidden = int(hasattr(function, "jinja_pass_arg"))
        values = [list(value) if isinstance(value, Iterator) else value for value in args[hidden:]]
        _spend_on(name, (*values, *kwargs.values()))
        return function(*args[:hidden], *values, **kwargs)

    return metered


def _spend_on(operation: str, values: tuple[Any, ...]) -> None:
    """Charge for an operation before it runs, by the most that it can return."""
    size = sum(map(_size, values))
    if len(values) > 1:
        size += _growth(operation, values[0], values[1:])
    _allow(size)
    _budget.get().spend(characters=size)


def _growth(operation: str, subject: Any, arguments: tuple[Any, ...]) -> int:
    """Return the most that an operation can add by repeating one of its operands."""
    widest = max(abs(value) if isinstance(value, int) else _size(value) for value in arguments)
    match operation, subject, arguments[0]:
        case ("*", int(times), repeated) | ("*", repeated, int(times)):
            return max(times, 0) * _size(repeated)
        case "replace", _, _:
            return max(str(subject).count(str(old)) for old in arguments) * widest
        case "indent", _, _:
            return (len(str(subject).splitlines()) + 1) * widest
        case "join", list() | tuple() | dict(), _:
            return len(subject) * widest
        case "join" | "tojson", _, _:
            return _size(subject) * widest
        case "round", _, _:
            return widest**2
    return 0


def _size(value: object) -> int:
    """Return about how many characters a value would print as."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        _budget.get().spend(len(value) // 4 + 1)
        return sum(map(_size, value)) + 8 * len(value)
    return 64 * len(value) if isinstance(value, range) else 0


def _allow(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise ConfigError(f"the template makes text over the limit of {MAX_CHARACTERS >> 20} MiB")


def _defined(value: object) -> object:
    return str(value) if isinstance(value, jinja2.Undefined) else value


def _printed(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else value


def _quote(value: object) -> str:
    return quote(str(_printed(value)))
