"""Files that hold both code and a part of the test side, such as `package.json`, and how to take them apart."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from posixpath import basename
from typing import Any, NamedTuple

Part = dict[tuple[str, ...], Any]
"""Some of a file's content, by the keys that lead to each value."""

_TEST_KEY = re.compile(
    r"(scripts|tasks)/(pre|post)?test[^/]*|(jest|mocha|ava|vitest|tap|c8|nyc|test)(/.*)?"
    r"|tool/(pytest|tox|coverage|nox)(/.*)?|tool/(hatch|pdm|poe|pixi)/(.*/)?[^/]*test[^/]*(/.*)?"
    r"|(tool:pytest|tox:tox|testenv[^/]*|coverage:\w+)/.*"
    r"|lib/(test|doctest|harness)|package/autotests|workspace/default-members"
)
# As their formatters write them: a block ends at the first brace that starts a line.
_RUST_TESTS = (
    r"(?ms)^(?:#\[[^\n]*\n)*#\[(?:cfg\((?:all\()?|\w+::)?test\b[^\n]*\s+(?:#\[[^\n]*\s+)*"
    r"(?:pub )?(?:mod|(?:async )?fn) [^\n;{]+(?:;|\{[^\n]*\}$|\{.*?^\})"
)
_GRADLE_TESTS = r"(?ms)^(?:tasks\.)?(?:test\b|\w+[(<][\"']?[Tt]est\b)[^\n{]*(?:\{[^\n]*\}$|\{.*?^\}|$)"
_MAVEN_TESTS = (
    r"(?s)\s*<(?:skipTests|maven\.test\.[\w.]+)>[^<]*</[\w.]+>"
    r"|\s*<plugin>(?:(?!</plugin>).)*maven-(?:surefire|failsafe)-plugin.*?</plugin>"
)


class ManifestFormat(NamedTuple):
    """How to part a text into its code and its test side, and how to make a text of such parts."""

    part: Callable[[str], tuple[Part, Part]]
    join: Callable[[Part], str]


def format_of(path: str) -> ManifestFormat | None:
    name = basename(path)
    if name in ("package.json", "deno.json", "composer.json"):
        return _keyed(json.loads, lambda document: json.dumps(document, indent=2))
    if name in ("pyproject.toml", "Cargo.toml"):
        return _keyed(tomllib.loads, lambda document: "\n".join(_toml_pairs(document)))
    if name == "setup.cfg":
        return _keyed(_read_ini, _write_ini)
    if name in ("build.gradle", "build.gradle.kts"):
        return _blocks(_GRADLE_TESTS)
    if name == "pom.xml":
        # These settings have no meaning out of their place, so a joined file has Maven's defaults.
        return ManifestFormat(_blocks(_MAVEN_TESTS).part, lambda parts: str(parts["code",]))
    return _blocks(_RUST_TESTS) if name.endswith(".rs") else None


def _keyed(read: Callable[[str], Any], write: Callable[[dict[str, Any]], str]) -> ManifestFormat:
    def part(text: str) -> tuple[Part, Part]:
        code = dict(_leaves(read(text.removeprefix("\ufeff")), ()))
        tests = {keys: code.pop(keys) for keys in list(code) if _TEST_KEY.fullmatch("/".join(keys))}
        while called := [keys for keys in code if keys[:1] == ("scripts",) and _runs(tests, keys[-1])]:
            tests |= {keys: code.pop(keys) for keys in called}
        return code, tests

    def join(leaves: Part) -> str:
        document: dict[str, Any] = {}
        for keys, value in leaves.items():
            table = document
            for key in keys[:-1]:
                table = table.setdefault(key, {})
            table[keys[-1]] = {} if value == {} else value
        return write(document)

    return ManifestFormat(part, join)


def _blocks(pattern: str) -> ManifestFormat:
    def part(text: str) -> tuple[Part, Part]:
        text = text.replace("\r\n", "\n")
        return {("code",): re.sub(pattern, "", text).strip()}, {("tests",): "\n".join(re.findall(pattern, text))}

    return ManifestFormat(part, lambda parts: "\n\n".join(filter(None, parts.values())) + "\n")


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and (value or not keys):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    else:
        yield keys, value


def _runs(tests: Part, script: str) -> bool:
    call = rf"\b(npm run|run-script|yarn|pnpm|bun run|run-[sp])\b[^&|;]* {re.escape(script)}(\s|;|$)"
    return any(re.search(call, str(value)) for value in tests.values())


def _toml_pairs(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{_toml(key)} = {_toml(value)}" for key, value in table.items())


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)


def _read_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[method-assign, assignment]
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message) from error
    return {section: dict(parser[section]) for section in parser.sections()}


def _write_ini(document: dict[str, dict[str, str]]) -> str:
    lines = []
    for section, options in document.items():
        lines += [f"[{section}]", *(f"{key} = {value}".replace("\n", "\n  ") for key, value in options.items())]
    return "\n".join(lines) + "\n"
