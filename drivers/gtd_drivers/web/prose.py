"""Markdown as a tree of elements and text. The page builds it node by node, so no text can become markup."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Node = str | dict[str, object]

MAX_CHARACTERS = 200_000

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def prose(text: str) -> list[Node]:
    """Return each element as its `tag` and `children`; a text that would take long to parse stays as it is."""
    if len(text) > MAX_CHARACTERS:
        return verbatim(text)
    return _children(SyntaxTreeNode(_PARSER.parse(text)))


def verbatim(text: str) -> list[Node]:
    """Return text whose spacing matters, such as a program's output."""
    return [{"tag": "pre", "children": [text]}]


def phrase(text: str) -> list[Node]:
    """Return words that stand inside a line."""
    # Most have no markup, and a guide may have thousands.
    return _children(SyntaxTreeNode(_PARSER.parseInline(text))) if re.search(r"[`*_\[\\&]", text) else [text]


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [node for child in parent.children for node in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return ["\n"]
        case "code_inline":
            return [{"tag": "code", "children": [node.content]}]
        case "fence" | "code_block":
            return verbatim(node.content)
        case "link" | "image":
            # An image is a link too: loading it would tell its host that it is being read.
            target = str(node.attrs.get("href") or node.attrs.get("src") or "")
            words = _children(node) or [target]
            is_web = target.startswith(("http://", "https://"))
            return [{"tag": "a", "children": words, "href": target}] if is_web else words
        case "ordered_list":
            return [{"tag": "ol", "children": _children(node), "start": node.attrs.get("start", 1)}]
        case _ if node.hidden or not node.tag:
            return _children(node)
        case _:
            return [{"tag": node.tag, "children": _children(node)}]
