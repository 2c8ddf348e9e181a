"""Files that hold code and test settings at once."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd_drivers.checks.manifests import format_of

RUST = "fn a() {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    fn t() {{\n        {}\n    }}\n}}\n\nfn b() {{}}\n"
TEMPLATES = [
    ("package.json", '{{"version": "{}", "scripts": {{"test": "{}"}}}}'),
    ("web/package.json", '{{"scripts": {{"lint": "{}", "test": "npm run -s unit", "unit": "{}"}}}}'),
    ("package.json", '\ufeff{{"dependencies": {{"jest": "{}"}}, "jest": {{"testRegex": "{}"}}}}'),
    ("pyproject.toml", '[project]\nversion = "{}"\n[tool]\npytest.ini_options.addopts = "{}"'),
    ("setup.cfg", "[metadata]\nversion = {}\n[tool:pytest]\naddopts =\n  -q\n  {}"),
    ("Cargo.toml", '[dependencies]\na = "{}"\n[[test]]\nname = "{}"'),
    ("src/lib.rs", RUST),
    ("src/lib.rs", RUST.replace("\n", "\r\n")),
    ("src/lib.rs", "fn a() {{ {} }}\n\n#[test]\nfn t() {{\n    {}\n}}\n"),
    ("src/lib.rs", "fn a() {{ {} }}\n#[{}]\n#[tokio::test]\nasync fn t() {{}}\n"),
    ("build.gradle", "version = '{}'\ntest {{\n    exclude '{}'\n}}\n"),
    ("build.gradle.kts", 'version = "{}"\ntasks.withType<Test> {{ exclude("{}") }}\n'),
]


@pytest.mark.parametrize(("path", "template"), TEMPLATES)
def test_the_new_code_can_be_joined_with_the_old_test_side(path, template):
    form = format_of(path)
    (new_code, _), (_, old_tests) = (
        form.part(template.format("new", "loose")),
        form.part(template.format("old", "strict")),
    )
    joined = form.join(new_code | old_tests)
    assert [word for word in ("new", "loose", "old", "strict") if word in joined] == ["new", "strict"]
    assert form.part(joined)[1] == old_tests


KEYS = st.sampled_from(["tool", "pytest", "scripts", "test", "a b", 'é"'])
SCALARS = st.booleans() | st.integers() | st.text('a\n\t"\\é😀')
DOCUMENTS = st.dictionaries(KEYS, st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))


@given(DOCUMENTS)
def test_parting_and_joining_loses_nothing(document):
    code, tests = format_of("package.json").part(json.dumps(document))
    assert json.loads(format_of("package.json").join(code | tests)) == document
    assert tomllib.loads(format_of("pyproject.toml").join(code | tests)) == document


def test_a_pom_that_only_skips_the_tests_has_the_same_code():
    pom = "<project><properties>{}</properties><plugins><plugin>jar</plugin>{}</plugins></project>"
    surefire = "\n<plugin><artifactId>maven-surefire-plugin</artifactId><exclude>Two</exclude></plugin>"
    plain, *edited = (pom.format(*parts) for parts in [("", ""), ("<skipTests>true</skipTests>", ""), ("", surefire)])
    code, tests = format_of("pom.xml").part(plain)
    for new_code, new_tests in map(format_of("pom.xml").part, edited):
        assert (new_code == code, new_tests == tests) == (True, False)
