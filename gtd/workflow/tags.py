"""How to find a template's tags without compiling it."""

STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
# A raw block, a comment, or a tag with its code. Each may run to the end, so that an unclosed one is scanned once.
TAG = (
    r"(?s)<%[-+]?\s*raw\s*[-+]?%>.*?(?:<%[-+]?\s*endraw|\Z)|<%#.*?(?:%>|\Z)"
    rf"""|<%(?P<sign>[=~]?)(?P<code>(?:[^"'%]++|{STRING}|%(?!>))*+)"""
)
