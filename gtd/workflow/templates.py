"""Templates: Jinja between `<%` and `%>`, with the plainest of them filled in without importing Jinja."""

import re
from collections.abc import Mapping
from functools import lru_cache

from gtd.errors import GtdError
from gtd.text import quote
from gtd.workflow.cached_renderings import render_with_jinja
from gtd.workflow.findings import quoted
from gtd.workflow.tags import STRING, TAG

_PLAIN_NAME = r"it\.(?P<vars>vars\.)?(?P<name>[A-Za-z_][A-Za-z0-9_]*)"
PLAIN_TAG = re.compile(rf"<%[=~] *{_PLAIN_NAME} *(?P<quote>\| *quote *)?%>")
_UNDEFINED = object()
_JAVASCRIPT = (
    r"=>|===|!(?!=)|!==|&&|\|\||[?;`]|/\*|\.forEach\(|\A[-+_\s]*+(?:\}|(?:const|let|var) +\w+ *=)|\{[-_\s]*+\Z"
    r"|(?<!vars)(?<!loop)\.length\b|\.(?:trim|to[A-Z]\w+|includes|startsWith|endsWith|map|filter|slice)\("
)
_JINJA_SPELLING = (
    "<% for edge in it.edges %>…<% endfor %>, <% if a and not b %>…<% else %>…<% endif %>, "
    "<%= a if b == c else d %>, <% set a = b %>, <%= a | trim | length %>"
)


def render(source: str, it: Mapping[str, object], *, where: str, partials: Mapping[str, str] | None = None) -> str:
    """Return the filled template, reading only the keys of `it` that it uses; errors start with `where`."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    if "<%" not in source:
        return source
    try:
        if (text := _fill_plain_tags(source, it)) is not None:
            return text
        return render_with_jinja(source, it, partials or {}, where)
    except GtdError as error:
        GtdError.__init__(error, f"{where}: {error.message}", error.hint)
        raise


def holds(expression: str, it: Mapping[str, object], *, where: str) -> bool:
    """Return whether a Jinja expression is true, as an `if` tag would judge it; errors start with `where`."""
    plain = re.fullmatch(rf"(?P<not>not +)?{_PLAIN_NAME}", expression.strip())
    if plain and (value := _look_up(plain, it)) is not _UNDEFINED:
        return not value if plain["not"] else bool(value)
    return render(condition(expression), it, where=where) == "true"


def condition(expression: str) -> str:
    """Return the template that `holds` renders, which can be checked like any other."""
    return f"<% if {expression} %>true<% endif %>"


def javascript_in(source: str) -> str | None:
    """Return a finding for the first tag that holds JavaScript, without compiling anything."""
    return _javascript_in(source) if "<%" in source else None


@lru_cache(maxsize=1024)
def _javascript_in(source: str) -> str | None:
    if "<%" not in PLAIN_TAG.sub("", source):
        return None
    for tag in re.finditer(TAG, source):
        if tag["code"] and re.search(_JAVASCRIPT, re.sub(STRING, "''", tag["code"], flags=re.DOTALL)):
            return f"the tag {quoted(tag[0] + '%>')} is JavaScript, and templates are Jinja: {_JINJA_SPELLING}"
    return None


def _fill_plain_tags(source: str, it: Mapping[str, object]) -> str | None:
    """Return None where Jinja is needed, be it only to word the error or to keep a large template within bounds."""
    tags = list(PLAIN_TAG.finditer(source))
    if len(tags) != source.count("<%") or len(tags) > 100:
        return None
    pieces: list[str] = []
    end = 0
    for tag in tags:
        value = _look_up(tag, it)
        if not isinstance(value, str) or len(value) > 65536:
            return None
        pieces += source[end : tag.start()], quote(value) if tag["quote"] else value
        end = tag.end()
    return "".join(pieces) + source[end:]


def _look_up(plain: re.Match[str], it: Mapping[str, object]) -> object:
    holder = it.get("vars") if plain["vars"] else it
    return holder.get(plain["name"], _UNDEFINED) if isinstance(holder, Mapping) else _UNDEFINED
