"""Each name that a user can meet is taken from the code, and looked for where it belongs."""

import ast
import inspect
import re
from types import SimpleNamespace

import pytest

import ocarina
from ocarina import testing
from ocarina.cli.parser import build_parser, verb_names
from ocarina.model import options, settings
from ocarina.model.run import OUTCOMES
from ocarina.runtime import core
from ocarina.runtime.core import dag, now, report
from ocarina.server.app import make_app
from tests.manual.pages import DOCS, README, anchors, code_spans, rows, terms
from tests.support.home import CHECKOUT

COMMAND_LINE = DOCS / "command-line.md"


def words(spans):
    return {word for span in spans for word in re.findall(r"[\w-]+", span)}


def flags(parser):
    return set(parser._option_string_actions) - {"--help", "-h"}


def parameters(function):
    return set(inspect.signature(function).parameters)


def test_the_options_are_those_that_a_chord_takes():
    assert set(filter(str.isidentifier, terms(DOCS / "options.md"))) == set(options.READERS)


@pytest.mark.parametrize("section", settings.READERS)
def test_the_settings_are_those_that_are_read(section):
    assert set(terms(DOCS / "settings.md", f"`[{section}]`")) == set(settings.READERS[section])


def test_every_global_flag_is_described():
    assert flags(build_parser([])) - words(terms(COMMAND_LINE)) == set()


def test_each_verb_is_listed_with_the_flags_that_it_takes():
    listed = {}
    for forms, its_options, _ in rows(COMMAND_LINE, "Verbs"):
        named = {word for word in words(forms + its_options) if word.startswith("-")}
        listed.setdefault(forms[0].split()[0], set()).update(named)
    verbs = build_parser(verb_names())._subparsers._group_actions[0].choices
    everywhere = flags(build_parser([]))
    assert listed == {verb: flags(parser) - everywhere for verb, parser in verbs.items()}


def test_the_routes_are_those_that_are_served():
    served = {
        f"{method} {route.path}".replace("{name:path}", "NAME").replace("{id}", "ID")
        for route in make_app(SimpleNamespace()).routes
        for method in route.methods - {"HEAD"}
    }
    spans = code_spans(DOCS / "http.md")
    assert {span for span in spans if span.startswith(("GET /", "POST /"))} == served


def test_the_metrics_and_labels_are_those_that_are_printed(home):
    home.chord("job")
    printed = home.run("metrics").stdout
    names = {*re.findall(r"# TYPE (\w+)", printed), *re.findall(r'(\w+)="', printed)} - {"le"}
    assert set(terms(DOCS / "metrics.md", "What is measured")) == names


def test_every_name_in_core_has_a_row():
    facts = [f"run.{name}" for name in dir(core.run) if not name.startswith("_")]
    names = {f"core.{name}" for name in (*core.__all__, *facts)} - {"core.run"}
    assert set(terms(DOCS / "chords.md", "`core`")) == names


def test_every_attribute_and_predicate_of_now_has_a_row():
    page = DOCS / "time.md"
    assert set(terms(page, "Attributes")) == now.ATTRIBUTES
    calls = [term.partition("(")[0] for term in terms(page, "Predicates") if "(" in term]
    assert set(calls) == now.PREDICATES


@pytest.mark.parametrize("name", report.__all__)
def test_each_report_is_shown_with_all_its_parameters(name):
    (shown,) = [span for span in code_spans(DOCS / "reports.md") if span.startswith(f"{name}(")]
    scope = {}
    exec(f"def {shown}: pass", scope)
    real, documented = (
        [(its.name, its.kind, its.default) for its in inspect.signature(call).parameters.values()]
        for call in (getattr(report, name), scope[name])
    )
    assert documented == real


@pytest.mark.parametrize(("module", "page"), [(dag, "dag.md"), (testing, "testing.md")])
def test_every_public_name_and_keyword_is_mentioned(module, page):
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    names = set(module.__all__).union(*map(parameters, functions))
    assert names - words(code_spans(DOCS / page)) == set()


def test_every_outcome_has_a_row():
    assert set(terms(DOCS / "guarantees.md", "Outcomes")) == set(OUTCOMES)


def test_every_finding_of_check_has_a_row():
    made = {
        call.args[1].value
        for file in (CHECKOUT / "ocarina" / "engine" / "checks").glob("*.py")
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call)
        and ast.unparse(call.func) in ("Finding", "from_text")
        and isinstance(call.args[1], ast.Constant)
    }
    page = DOCS / "checking.md"
    assert made == {*terms(page, "Findings in a chord"), *terms(page, "Findings in the home")}


def test_the_changelog_has_this_version():
    assert ocarina.__version__.replace(".", "") in anchors(README.with_name("CHANGELOG.md"))
