"""Templates: Jinja between `<%` and `%>`, with the plainest of them filled in without importing Jinja."""

import re
from collections.abc import Mapping
from functools import lru_cache

from gtd.errors import GtdError
from gtd.text import quote
from gtd.workflow.findings import quoted

IT_KEYS = (
    *("vars", "state", "actor", "stateDir", "file", "edges", "configFiles", "read", "exists", "openQuestions"),
    *("startCommit", "reviewBase", "retainedBase", "currentCommit", "previousCommit", "reviewHasComment"),
    *("processCost", "processCostByModel"),
)
PLAIN_TAG = re.compile(
    r"<%[=~] *it\.(?P<vars>vars\.)?(?P<name>[A-Za-z_][A-Za-z0-9_]*) *(?P<quote>\| *quote *)?%>"
    r'|<% *include "(?P<partial>[\w-]+)" *%>\n?'
)
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
# A raw block, a comment, or a tag with its code. Each may run to the end, so that an unclosed one is scanned once.
TAG = (
    r"(?s)<%[-+]?\s*raw\s*[-+]?%>.*?(?:<%[-+]?\s*endraw|\Z)|<%#.*?(?:%>|\Z)"
    rf"""|<%(?P<sign>[=~]?)(?P<code>(?:[^"'%]++|{_STRING}|%(?!>))*+)"""
)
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
        if (text := _fill_plain_tags(source, it, partials or {})) is not None:
            return text
        from gtd.workflow import sandbox

        return sandbox.render(source, it, partials or {})
    except GtdError as error:
        GtdError.__init__(error, f"{where}: {error.message}", error.hint)
        raise


def javascript_in(source: str) -> str | None:
    """Return a finding for the first tag that holds JavaScript, without compiling anything."""
    return _javascript_in(source) if "<%" in source else None


@lru_cache(maxsize=1024)
def _javascript_in(source: str) -> str | None:
    if "<%" not in PLAIN_TAG.sub("", source):
        return None
    for tag in re.finditer(TAG, source):
        if tag["code"] and re.search(_JAVASCRIPT, re.sub(_STRING, "''", tag["code"], flags=re.DOTALL)):
            return f"the tag {quoted(tag[0] + '%>')} is JavaScript, and templates are Jinja: {_JINJA_SPELLING}"
    return None


def _fill_plain_tags(source: str, it: Mapping[str, object], partials: Mapping[str, str], depth: int = 0) -> str | None:
    """Return None where Jinja is needed, be it only to word the error or to keep a large template within bounds."""
    tags = list(PLAIN_TAG.finditer(source))
    if len(tags) != source.count("<%") or len(tags) > 100 or sum(bool(tag["partial"]) for tag in tags) > 4 - depth:
        return None
    pieces: list[str] = []
    end = 0
    for tag in tags:
        before = source[end : tag.start()]
        if name := tag["partial"]:
            value = _fill_plain_tags(partials[name], it, partials, depth + 1) if name in partials else None
            # A statement takes the indentation before it along.
            indent = source[source.rfind("\n", 0, tag.start()) + 1 : tag.start()]
            before = before.removesuffix(indent) if indent.isspace() else before
        else:
            holder = it.get("vars") if tag["vars"] else it
            found = holder.get(tag["name"]) if isinstance(holder, Mapping) else None
            value = found if isinstance(found, str) else None
        if value is None or len(value) > 65536:
            return None
        pieces += before, quote(value) if tag["quote"] else value
        end = tag.end()
    return "".join(pieces) + source[end:]
