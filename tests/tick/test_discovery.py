"""What counts as a chord, and what is read from it without running it."""

import os
import runpy
import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ocarina.discovery
from ocarina.discovery import discover
from ocarina.model.rules import load_rule
from ocarina.model.settings import Settings
from ocarina.runtime.core.now import BankDays, Now

GOOD = "def shouldRun(now):\n    return True\ndef main():\n    pass\n"
MAIN = "\ndef main():\n    pass\n"


def found(home, **options):
    return discover(Settings(str(home.path), **{"inherited": {}, **options}))


def test_it_skips_what_is_no_chord(home):
    for name in [
        "a.py",
        "money/pay.day.py",
        ".hidden.py",
        "_private.py",
        "_lib/x.py",
        "a.py~",
        "#a.py",
        "a.py.bak",
        "node_modules/x.py",
        "venv/lib/x.py",
    ]:
        home.write(name, GOOD)
    home.write("venv/pyvenv.cfg", "")
    home.write("library.py", "chord = 'C major'\ndef main(): pass\nmain()")
    os.mkfifo(home.chords / "pipe.py")
    assert list(found(home)) == ["a", "money/pay.day"]


def test_a_linked_folder_is_read_once_under_its_real_name(home):
    home.write("real/job.py", GOOD)
    (home.chords / "alias").symlink_to("real")
    (home.chords / "real" / "loop").symlink_to("..")
    assert list(found(home)) == ["real/job"]


def test_discovery_executes_nothing(home):
    home.write("job.py", f"open({str(home.chords / 'ran')!r}, 'w')\n", GOOD)
    assert found(home)["job"].rule
    assert not (home.chords / "ran").exists()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = (\n" + GOOD, "line 1: SyntaxError"),
        (GOOD + "print 'hi'", "line 5: SyntaxError: this is Python 2"),
        (GOOD + "return 1", "line 5: SyntaxError"),
        (GOOD + "main()", "line 5: main() is called at top level"),
        (GOOD + "import asyncio\nasyncio.run(main())", "line 6: main() is called"),
        ("def shouldRun(now): return True", "no function called main"),
        ("chord = dict(timeout=5)" + MAIN, "line 1: `chord` must be a literal"),
        ("chord = {}\nchord['timeout'] = 5" + MAIN, "line 2: `chord` is read without"),
        ("requirements = []\nrequirements.append('x')\n" + GOOD, "line 2: `requirements`"),
        ("requirements = [name]\n" + GOOD, "`requirements` must be a literal"),
        (
            "chord = {\n'timeuot': 5}" + MAIN,
            "line 2: unknown option 'timeuot'. Did you mean 'timeout'",
        ),
        ("chord = {'retries': -1}" + MAIN, "option 'retries': expected a whole number"),
        ("chord = {'retries': 1, 'retries': 2}" + MAIN, "given twice"),
        ("chord = {'python': 3.10}" + MAIN, "put the version in quotes"),
        ("chord = {'timeout': {'env': 'NOPE'}}" + MAIN, "the variable NOPE, which is not set"),
        ("# /// script\n# dependencies = ['x']\n" + GOOD, "never closed"),
        ("# /// script\n# dependencies = [\n# ///\n" + GOOD, "is not TOML"),
        ("x = " + "(" * 5000 + ")" * 5000 + "\n" + GOOD, "job.py"),
        ("#" * 5_000_000, "larger than the limit of 4 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_names_file_line_and_cause(home, source, expected):
    path = home.write("job.py", source)
    fault = found(home)["job"].fault
    assert str(path) in fault
    assert expected in fault


def test_a_guarded_main_is_fine(home):
    home.write("job.py", GOOD + "if __name__ == '__main__':\n    main()\n")
    assert found(home)["job"].fault is None


def test_a_world_writable_chord_is_broken(home):
    home.write("job.py", GOOD).chmod(0o666)
    assert "chmod o-w" in found(home)["job"].fault


def test_requirements_come_from_the_list_and_the_inline_block(home):
    block = '# /// script\n# requires-python = ">=3.9"\n# dependencies = ["b>=2"]\n# ///\n'
    home.write("job.py", block + "requirements = ['a']\n" + GOOD)
    assert found(home)["job"].spec == (("a", "b>=2"), ">=3.9")


def test_options_lie_on_the_defaults_and_may_come_from_variables(home):
    home.chord("job", timeout={"env": "LIMIT"}, retries=None)
    home.write(".env", "LIMIT=1h30m")
    options = found(home, defaults={"retries": 3, "alert_after": 2})["job"].options
    assert (options.timeout, options.retries, options.alert_after) == (5400, 0, 2)


def test_a_circle_or_an_unknown_parent_breaks_only_those_involved(home):
    for name, parent in {"a": "b", "b": "a", "c": "a", "d": "extrakt", "e": "extract"}.items():
        home.chord(name, when=None, after=parent)
    home.chord("extract")
    chords = found(home)
    assert [name for name in chords if chords[name].fault] == ["a", "b", "d"]
    assert "a -> b -> a" in chords["a"].fault
    assert "Did you mean 'extract'" in chords["d"].fault


def test_the_cache_spares_reading_but_misses_no_edit(home, monkeypatch):
    monkeypatch.setattr(ocarina.discovery, "SETTLES_NS", 0)
    path = home.chord("job", retries=1)
    before = path.stat()
    assert found(home)["job"].options.retries == 1
    with monkeypatch.context() as patch:
        patch.setattr(ocarina.discovery, "read_chords", None)
        assert found(home)["job"].options.retries == 1
    time.sleep(0.02)
    home.chord("job", retries=2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(home)["job"].options.retries == 2

    cache = home.path / "var" / "cache" / "chords"
    cache.write_bytes(cache.read_bytes().replace(b"job", b"jab"))
    assert list(found(home)) == ["job"]


@pytest.mark.parametrize(
    "source",
    [
        "LIMIT = 9\ndef shouldRun(now): return now.hour == LIMIT",
        "def shouldRun(now): return len(now.day_name) == 6",
        "def shouldRun(now): return 9 ** 9 ** 9",
        "def shouldRun(now): return now.day_name * 9999999999",
        "def shouldRun(now): return now.__class__",
        "def shouldRun(now): return now.isDaily",
        "@staticmethod\ndef shouldRun(now): return True",
        "def shouldRun(now): return True\nshouldRun = lambda now: False",
        "def shouldRun(now): return True\nfrom os import *",
        "def shouldRun(now): return True\nglobals().update(x=1)",
        "if 0:\n    def shouldRun(now): return True",
        "from rules import shouldRun",
    ],
)
def test_any_other_should_run_is_left_to_be_imported(home, source):
    home.write("job.py", source + MAIN)
    chord = found(home)["job"]
    assert (chord.fault, chord.has_should_run, chord.rule) == (None, True, None)


NUMBERS = st.recursive(
    st.sampled_from(["now.hour", "now.day", "now.weekday", "now.yday", "0", "2", "7", "-1.5"]),
    lambda inner: st.builds(
        "({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner
    ),
    max_leaves=3,
)
CONDITIONS = st.recursive(
    st.one_of(
        st.sampled_from(["now.isDaily()", "now.isDay('fri')", "now.isDay('x')", "None", "''"]),
        st.builds("now.isClosestBankDay({}, roll='nearest')".format, NUMBERS),
        st.builds("{} {} {}".format, NUMBERS, st.sampled_from(["<", "==", ">="]), NUMBERS),
        st.builds("{} in {{1, 2, {}}}".format, NUMBERS, NUMBERS),
    ),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner),
        st.builds("(not {})".format, inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
    ),
    max_leaves=4,
)


def outcome(function, now):
    try:
        return function(now)
    except Exception as error:
        return repr(error)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(CONDITIONS, CONDITIONS, CONDITIONS)
def test_a_rule_read_as_data_agrees_with_importing_its_file(home, test, early, late):
    body = f"def shouldRun(now):\n  'Why.'\n  if {test}:\n    return {early}\n  return {late}"
    path = home.write("job.py", body + MAIN)
    as_data, imported = load_rule(found(home)["job"].rule), runpy.run_path(path)["shouldRun"]
    for step in range(40):
        now = Now(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=step * 211), BankDays())
        assert outcome(as_data, now) == outcome(imported, now)
