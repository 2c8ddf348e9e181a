"""The names that a template uses and will not be given, found without rendering it."""

from collections.abc import Collection, Iterator, Mapping

from jinja2 import nodes

from gtd.errors import ConfigError
from gtd.workflow.findings import quoted, suggestion
from gtd.workflow.sandbox import syntax_tree

JINJA_NAMES = ("it", "loop", "range", "namespace", "caller", "varargs", "kwargs")


def faults(source: str, keys: Collection[str], variables: Collection[str], partials: Mapping[str, str]) -> list[str]:
    """Return what would fail in a template, or a partial that it includes, when `it` has these keys and vars."""
    try:
        trees = list(_with_partials(source, partials))
    except ConfigError as error:
        return [error.message]
    local = {name.name for tree in trees for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    local.update(JINJA_NAMES, (macro.name for tree in trees for macro in tree.find_all(nodes.Macro)))
    used = dict.fromkeys(_path(node) for tree in trees for node in tree.find_all(nodes.Expr))
    guarded = {_path(node) for tree in trees for node in _guarded(tree)}
    found = []
    for path in used:
        match () if path in guarded else path:
            case (name,) if name not in local:
                found.append(f"{name} is undefined{suggestion(f'it.{name}', _spellings(keys, variables))}")
            case ("it", key) if key not in keys:
                found.append(f"it.{key} is undefined here{suggestion(f'it.{key}', _spellings(keys, variables))}")
            case ("it", "vars", name) if name not in variables:
                found.append(f"the var {quoted(name)} is not declared{suggestion(name, variables)}")
    return found


def _with_partials(source: str, partials: Mapping[str, str]) -> Iterator[nodes.Template]:
    trees: dict[str | None, nodes.Template] = {None: syntax_tree(source)}
    pending = [trees[None]]
    while pending:
        yield (tree := pending.pop())
        for include in tree.find_all(nodes.Include):
            if not isinstance(include.template, nodes.Const) or (name := str(include.template.value)) in trees:
                continue
            if name not in partials:
                raise ConfigError(f"there is no partial {quoted(name)}{suggestion(name, partials)}")
            try:
                trees[name] = syntax_tree(partials[name])
            except ConfigError as error:
                raise ConfigError(f"partial {quoted(name)}: {error.message}") from error
            pending.append(trees[name])


def _guarded(tree: nodes.Template) -> Iterator[nodes.Node | None]:
    """Yield the values that the template expects might be undefined."""
    yield from (test.node for test in tree.find_all(nodes.Test) if test.name in ("defined", "undefined"))
    yield from (call.node for call in tree.find_all(nodes.Filter) if call.name == "default")


def _path(node: nodes.Node | None) -> tuple[str, ...]:
    """Return `("it", "vars", "x")` for `it.vars.x`, and nothing for what is not such a chain."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    if isinstance(node, nodes.Getattr) and (holder := _path(node.node)):
        return (*holder, node.attr)
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (holder := _path(node.node)):
        return (*holder, str(node.arg.value))
    return ()


def _spellings(keys: Collection[str], variables: Collection[str]) -> list[str]:
    return [*(f"it.{key}" for key in keys), *(f"it.vars.{name}" for name in variables)]
