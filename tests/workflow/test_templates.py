from collections.abc import Mapping

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd.errors import ConfigError, RepositoryError
from gtd.workflow import sandbox
from gtd.workflow.model import Edge
from gtd.workflow.templates import PLAIN_TAG, holds, javascript_in, render

IT = {
    "vars": {"a": "<b> & 'c'", "items": "I", "keys": "K", "tag": "<%= it.vars.a %>"},
    "file": "a b",
    "edges": (Edge("C", "x", action="Go"), Edge("* **", "y")),
    "read": lambda path: f"text of {path}\n",
    "yes": True,
}
PARTIALS = {"rules": "Rules for <%~ it.file %>\n", "edge": "<%= e.target %>", "self": '<% include "self" %>'}
VALID = {
    "<%= it.vars.a %>\n<%~ it.vars.a %>\n": "<b> & 'c'\n<b> & 'c'\n",
    "${#a} {{ b }} {% c %} {# d #} 100%>\n\n": "${#a} {{ b }} {% c %} {# d #} 100%>\n\n",
    "<%= it.vars.items ~ it.vars.keys ~ it['vars']['tag'] %>": "IK<%= it.vars.a %>",
    "<%= it.file | quote %> <%= it.yes | quote %>": "'a b' true",
    "<%~ it.read(it.file).strip() | upper %>\nend": "TEXT OF A B\nend",
    "<% for e in it.edges %>\n  <% if e.action %>\n<%= e.action %>\n  <% endif %>\n<% endfor %>\n": "Go\n",
    "<%= it.edges[1].describe %>|<%= it.edges | map(attribute='target') | join(', ') %>": "|x, y",
    "a<%# it's => ; %>b": "ab",
    "<% raw %><%~ a && b %><% endraw %>": "<%~ a && b %>",
    "<%= 'a; b => c? <%~ %>' %> <%= \"don't!\" if 1 != 2 %>": "a; b => c? <%~ %> don't!",
    "<% set var = {'a': 7 % 4} %><%= var.a %>": "3",
    "<%= it.vars.missing | default('none') %>": "none",
    '<% include "rules" %>\nnext\n': "Rules for a b\nnext\n",
    '<% for e in it.edges %><% include "edge" %><%= loop.length %><% endfor %>': "x2y2",
    "<% macro twice(x) %><%= x * 2 %><% endmacro %><%= twice('a') %>": "aa",
    "<% for k, v in it.vars | items if k == 'keys' %><%= v | indent(2, true) %><% endfor %>": "  K",
}


def fill(source, it=IT):
    return render(source, it, where='state "idle"', partials=PARTIALS)


@pytest.mark.parametrize("source", VALID)
def test_valid_templates_render_and_are_not_taken_for_javascript(source):
    assert fill(source) == VALID[source]
    assert javascript_in(source) is None


@pytest.mark.parametrize(
    "source",
    [
        "<% it.edges.forEach(function (e) { %>",
        "<% for (const e of it.edges) { %>",
        "<% } %>",
        "<% const a = 1 %>",
        "<%= it.a ? 'b' : 'c' %>",
        "<%= it.a || 'b' %>",
        "<%~ `${it.a}` %>",
        "<%= !it.a %>",
        "<%= it.edges.length %>",
        "<%= it.read('a').trim() %>",
    ],
)
def test_javascript_is_found_and_the_jinja_spelling_shown(source):
    assert "<% for edge in it.edges %>" in javascript_in(f"<%= it.file %> text {source}")


PIECES = st.sampled_from(
    [
        *("<%= it.vars.a %>", "<%~it.vars.items%>", "<%= it.file|quote %>", "<%~ it.vars.a | quote %>"),
        *("\n", "\r\n", "\r", "  ", "\t", "%>", "<", "%", "-", "'", '"', "{{", "\x0c", "\u2028", "é"),
    ]
)


@settings(max_examples=300)
@given(st.lists(PIECES).map("".join).filter(lambda source: "<%" not in PLAIN_TAG.sub("-", source)), st.text())
def test_plain_tags_give_what_jinja_gives(source, value):
    it = {"vars": {"a": value, "items": "I"}, "file": value}
    assert render(source, it, where="here") == sandbox.render(source, it, {})


@pytest.mark.parametrize("value", [True, False, None, "", "false", 0, 3, (), ("a",)])
@pytest.mark.parametrize("expression", ["it.x", "not it.x", " it.vars.x\n", "not  it.vars.x"])
def test_a_plain_condition_holds_when_jinja_says_so(expression, value):
    it = {"x": value, "vars": {"x": value}}
    expected = bool(value) != ("not" in expression)
    assert holds(expression, it, where="") is holds(f"({expression})", it, where="") is expected


def test_a_condition_is_any_expression_and_its_errors_name_the_place():
    assert holds("it.read(it.file) and\nnot it.edges[1].action", IT, where="")
    assert not holds("it.yes and it.vars.keys == '%>'", IT, where="")
    with pytest.raises(ConfigError, match=r'^here: .*"yess" is undefined; did you mean "yes"'):
        holds("not it.yess", IT, where="here")


@pytest.mark.parametrize("source", ["<%= it.state %>", "<% if true %><%= it.state %><% endif %>"])
def test_only_the_keys_that_are_used_are_read(source):
    asked = []

    class Lazy(Mapping):
        __iter__ = __len__ = None

        def __getitem__(self, key):
            asked.append(key)
            return "idle"

    assert (fill(source, Lazy()), asked) == ("idle", ["state"])


def test_an_error_from_a_function_keeps_its_type_and_gains_the_place():
    def read(path):
        raise RepositoryError(f"cannot read {path}", "Mend it.")

    with pytest.raises(RepositoryError, match=r'^state "idle": cannot read x\nMend it\.$'):
        fill("<%= it.read('x') %>", {"read": read})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<%= it.vars.item %>", '"item" is undefined; did you mean "items"?'),
        ("<%= it.vars.values %>", '"values" is undefined'),
        ("<%= it.nope | quote %>", '"nope" is undefined'),
        ("<%= it.read(it.nope) %>", '"nope" is undefined'),
        ("<%= file %>", "'file' is undefined"),
        ("<%= it.edges.length %>", "write x | length"),
        ("a\n<% if %>", "line 2 of the template"),
        ("<%= 1 / 0 %>", "division by zero"),
        ('<% include "rule" %>', 'there is no partial "rule"; did you mean "rules"?'),
        ('<% include "self" %>', "includes itself"),
        ("<%= it.read.__globals__ %>", "undefined"),
        ("<%= it.read['__globals__'] %>", "undefined"),
        ("<%= ''.__class__.__mro__ %>", "undefined"),
        ("<%= '{0.__class__}'.format(it) %>", "undefined"),
        ("<%= it.edges | map(attribute='__class__') | join %>", "undefined"),
        ("<%= it.read | attr('__globals__') %>", "No filter named 'attr'"),
        ("<%= 'a'.ljust(10 ** 10) %>", "undefined"),
        ("<%= '%9999999999d' % 1 %>", "no % formatting"),
        ("<%= range(10 ** 9) | list %>", "Range too big"),
        ("<%= 'a' * 10 ** 10 %>", "limit"),
        ("<%= 10 ** 10 * [1] %>", "limit"),
        ("<%= 9 ** (9 ** 9) %>", "limit"),
        ("<%= 'a' | indent(10 ** 10) %>", "limit"),
        ("<%= 1 | round(10 ** 9, 'ceil') %>", "limit"),
        ("<%= ('a' * 10 ** 6).replace('a', 'b' * 10 ** 6) %>", "limit"),
        ("<%= ('a' * 10 ** 6) | replace(count=10 ** 6, new='b' * 10 ** 6, old='a') %>", "limit"),
        ("<%= range(9999) | join('a' * 10 ** 6) %>", "limit"),
        ("<% set a = 'ab' %>" + "<% set a = a ~ a %>" * 40, "limit"),
        ("<% set a = 1 %>" + "<% set a = [a, a] %>" * 40, "limit"),
        ("<% for a in range(99999) %><% for b in range(99999) %><% endfor %><% endfor %>", "limit"),
        ("<% set a %><% for a in range(99999) %>" + "x" * 9999 + "<% endfor %><% endset %>", "limit"),
        ("<% macro f(n) %><%= f(n - 1) ~ f(n - 1) if n %><% endmacro %><%= f(40) %>", "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_template_that_fails_escapes_or_runs_away_is_an_error_that_names_the_state(source, cause):
    with pytest.raises(ConfigError, match=r'^state "idle": ') as caught:
        fill(source)
    assert cause in str(caught.value)
