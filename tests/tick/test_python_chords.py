"""What a Python chord can rely on."""

import os
import venv

import pytest

from tests.support.home import ALWAYS
from tests.support.pythons import python_or_skip
from tests.support.wheels import make_wheel, only_wheels_in

AT = "2026-03-17T11:00"


def results(home):
    return {row["chord"]: row["error"] or row["result"] for row in home.history()}


def test_main_may_take_now_be_async_or_exit_with_zero(home):
    home.write("takes.py", ALWAYS, "def main(now): return now.datetime.isoformat()")
    home.write("named.py", ALWAYS, "def main(argv=None, now=None): return [argv, now.hour]")
    home.write("later.py", ALWAYS, "async def main(when): return when.day_name")
    home.chord("exits", "core.state['kept'] = 1; sys.exit(0)")
    home.tick(AT, variables={"TZ": "Europe/Stockholm"})
    assert results(home) == {
        "exits": None,
        "later": "Tuesday",
        "named": [None, 12],
        "takes": "2026-03-17T12:00:00+01:00",
    }


def test_a_good_tick_prints_only_what_good_chords_print(home):
    home.chord("b", "print('två'); print('err', file=sys.stderr)")
    home.chord("a", "print('one')")
    home.chord("c", "print('never')", when="False")
    done = home.tick(AT)
    assert (done.stdout, done.stderr) == ("one\ntvå\nerr\n", "")
    assert (home.path / "var").stat().st_mode & 0o777 == 0o700


def test_it_ends_as_python_does(home):
    top = "import atexit, threading\nleft_open = open('unflushed', 'w')"
    body = """
        left_open.write("kept")
        atexit.register(print, "at exit")
        threading.Timer(0.2, print, ["thread"]).start()
    """
    home.chord("job", body, top=top)
    assert home.tick(AT).stdout == "thread\nat exit\n"
    assert home.read("unflushed") == "kept"


def test_a_chord_that_imports_nothing_still_has_its_files_flushed_and_objects_finalised(home):
    top = """
        class Guard:
            def __del__(self):
                print("finalised")
        guard, left_open = Guard(), open("unflushed", "w")
    """
    home.chord("job", "left_open.write('kept'); print('no newline', end=' ')", top=top)
    assert home.tick(AT).stdout == "no newline finalised\n"
    assert home.read("unflushed") == "kept"


def test_libraries_are_found_beside_it_and_by_dotted_path_and_never_stale(home):
    home.write("money/rates.py", "RATE = 1")
    library = home.write("shared/tax.py", "TAX = 1")
    home.chord("money/pay", "import rates, shared.tax; return [rates.RATE, shared.tax.TAX]")
    home.tick(AT)
    before = library.stat()
    home.write("shared/tax.py", "TAX = 2")
    os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))
    home.tick("2026-03-17T12:00")
    assert [row["result"] for row in home.history()] == [[1, 1], [1, 2]]


@pytest.mark.parametrize("body", ["threading.Timer(0.2, done).start()", "atexit.register(done)"])
def test_threads_and_exit_hooks_run_also_when_a_pth_file_has_imported_them(home, tmp_path, body):
    venv.create(tmp_path / "venv", symlinks=True)
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "a.pth").write_text(
        "import threading, atexit"
    )
    top = "import atexit, threading\ndef done(): print('done')"
    home.chord("job", body, top=top, python=str(tmp_path / "venv/bin/python"))
    assert home.tick(AT).stdout == "done\n"


def test_a_chord_may_make_itself_a_process_group(home):
    home.chord("job", "os.setpgrp()")
    home.tick(AT)
    assert home.outcomes("job") == ["success"]


def test_a_slow_should_run_is_decided_by_its_newest_times(home):
    home.chord("job", when="time.sleep(0.1) or True", schedule="* * * * *")
    home.tick("2026-03-17T11:59", prelude="import ocarina.engine.asking as a; a._PATIENCE = 1")
    assert home.outcomes("job") == ["missed", "success"]


def test_a_should_run_that_raises_for_one_time_loses_only_that_time(home):
    home.chord("job", when="24 % now.hour == 0")
    home.tick("2026-03-18T00:00", status=1)
    home.tick("2026-03-18T01:00")
    assert home.outcomes("job") == ["failed_final", "missed", "success"]


@pytest.mark.parametrize(("method", "name"), [("fork", "a"), ("spawn", "a"), ("spawn", "test")])
def test_multiprocessing_works_and_its_children_see_core_and_packages(home, method, name):
    home.chord("signal", when="False")
    top = "def work(n):\n    import yaml\n    return [n, core.run.name, sys.flags.no_site]"
    body = f"""
        import multiprocessing
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            return pool.map(work, [1])
    """
    home.chord(name, body, top=top, timeout=60)
    home.tick(AT)
    assert results(home) == {name: [[1, name, 0]]}


def test_a_dag_runs_inside_a_chord(home):
    body = """
        from nozzle.dag import Dag, Operator
        from nozzle.runtime import run_dag
        with Dag(id="dinner") as dag:
            Operator(chop) >> Operator(cook)
        return run_dag(dag, num_of_processes=2)
    """
    home.chord("my job", body, top="def chop(): return 1\ndef cook(): return core.run.name")
    home.tick(AT)
    assert results(home) == {"my job": {"chop": 1, "cook": "my job"}}


def test_an_imported_should_run_sees_each_time_and_the_bank_days(home):
    top = "def late(now): return now.isClosestBankDay(25) and now.hour in range(9, 10)"
    home.chord(
        "pay",
        "return str(core.run.now.date)",
        when="late(now)",
        top=top,
        calendar="SE",
        catchUp="all",
    )
    home.tick("2026-12-22T00:00")
    home.tick("2026-12-28T00:00")
    assert results(home) == {"pay": "2026-12-23"}


def test_chords_with_requirements_see_their_own_versions_and_nothing_of_ours(home, tmp_path):
    home.variables |= only_wheels_in(tmp_path / "wheels")
    body = "import importlib.util as u; return [tune.__version__, bool(u.find_spec('psutil'))]"
    for version, when in (("1.0", "True"), ("2.0", "bool(tune)")):
        make_wheel(tmp_path / "wheels", "tune", version)
        top = f"requirements = ['tune=={version}']\nimport tune"
        home.chord(f"v{version}", body, top=top, when=when)
    home.chord("unknown", top="requirements = ['no-such-tune']")
    home.tick(AT, status=1)
    found = results(home)
    assert (found["v1.0"], found["v2.0"]) == (["1.0", False], ["2.0", False])
    assert found["unknown"]["kind"] == "environment"
    assert "no-such-tune" in found["unknown"]["message"]


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_a_chord_runs_on_another_python(home, version):
    python = python_or_skip(version)
    body = "import core.report; return '%d.%d %d' % (*sys.version_info[:2], core.run.now.hour)"
    home.chord("job", body, python=python, when="bool(now.isBankDay())")
    home.tick(AT)
    assert results(home) == {"job": f"{version} 11"}


def test_state_is_saved_only_after_a_success(home):
    body = """
        import core.state
        from core import state
        state["count"] = core.state.get("count", 0) + 1
        assert core.run.now.hour != 12
        return [state["count"], core.run.last_success and core.run.last_success.hour]
    """
    home.chord("job", body)
    for hour, status in ((11, 0), (12, 1), (13, 0)):
        home.tick(f"2026-03-17T{hour}:00", status=status)
    assert [row["result"] for row in home.history()] == [[1, None], None, [2, 11]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("core.state['seen'] = {7: True}", "core.state['seen'] has the key 7"),
        ("core.state['pair'] = (1, 2)", "core.state['pair'] is a tuple"),
        ("core.state['big'] = 'x' * 2**25", "more than 16 MiB"),
        ("return 'x' * 2**21", "the limit is 1048576"),
    ],
)
def test_what_cannot_be_stored_as_it_is_fails_the_run_by_name(home, body, words):
    home.chord("job", body)
    home.tick(AT, status=1)
    assert words in results(home)["job"]["message"]


def test_variables_come_from_settings_and_dotenv_and_expose_env_limits_them(home):
    home.configure(environment={"Colour": "red"})
    home.write(".env", "TOKEN=short\nOTHER=x")
    home.chord("all", "return dict(os.environ)")
    home.chord("some", "return dict(os.environ)", exposeEnv=["TOKEN"])
    home.tick(AT, variables={"OCARINA_EMAIL_PASSWORD": "hunter2", "AWS_SECRET_KEY": "hunter2"})
    found = results(home)
    assert {"Colour", "TOKEN", "OTHER", "PATH"} <= found["all"].keys()
    assert "hunter2" not in found["all"].values()
    assert found["some"].keys() & {"Colour", "TOKEN", "OTHER", "PATH"} == {"TOKEN", "PATH"}
