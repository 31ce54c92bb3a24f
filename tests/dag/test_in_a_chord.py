"""Whole processes that see only what a chord sees, on the oldest and newest Python."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest

import ocarina.runtime
from tests.support.pythons import python_or_skip

PRELUDE = """
import multiprocessing, os, signal, time
from nozzle.dag import Dag, Operator
from nozzle.runtime import OperatorFailedError, run_dag
"""


@pytest.fixture(scope="module", params=["3.9", "ours", "3.13"])
def python(request):
    return sys.executable if request.param == "ours" else python_or_skip(request.param)


@pytest.fixture
def start(python, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps({"rehearsal": True}))
    started = []

    def start(source):
        (tmp_path / "my job.py").write_text(PRELUDE + textwrap.dedent(source))
        with open(tmp_path / "output", "w") as output:
            process = subprocess.Popen(
                [python, "-B", "-c", "import runpy; runpy.run_path('my job.py', None, 'my job')"],
                env={"PYTHONPATH": ocarina.runtime.__path__[0], "OCARINA_RUN": str(tmp_path)},
                cwd=tmp_path,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        started.append(process)
        return process

    yield start
    for process in started:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def output_of(start, tmp_path):
    def output_of(source):
        start(source).wait(60)
        return (tmp_path / "output").read_text()

    return output_of


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_steps_print_once_in_order_and_return_the_chords_own_classes(output_of):
    assert output_of("""
        class Meal: pass
        print("before")
        with Dag(id="dinner") as dag:
            chop, steam, cook, wash = (Operator(print, args=[word]) for word in "abbc")
            meal = Operator(Meal)
            chop >> [steam, cook] >> wash >> meal
        print(type(run_dag(dag, num_of_processes=4)[meal]) is Meal)
    """).split() == ["before", "a", "b", "b", "c", "True"]


def test_steps_can_report(output_of, tmp_path):
    assert not output_of("""
        import core.report
        with Dag() as dag:
            for number in range(8):
                Operator(core.report.send, args=[f"title {number}", "body"])
        run_dag(dag, 4)
    """)
    messages = (tmp_path / "messages.jsonl").read_text()
    assert [messages.count(f"title {number}") for number in range(8)] == [1] * 8


def test_a_killed_step_names_those_running_even_one_that_ignores_term(output_of):
    output = output_of("""
        both = multiprocessing.get_context("fork").Barrier(2)
        def stubborn():
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            both.wait()
            time.sleep(600)
        def victim():
            both.wait()
            os.kill(os.getpid(), signal.SIGKILL)
        with Dag(id="d") as dag:
            Operator(int) >> [Operator(stubborn), Operator(victim)] >> Operator(float)
        run_dag(dag, 4)
    """)
    assert output.endswith("lack of memory. Steps then running: 'stubborn', 'victim'.\n")


def test_a_killed_step_is_noticed_though_a_process_that_it_forked_lives_on(output_of):
    output = output_of("""
        def victim():
            if not os.fork():
                time.sleep(600)
            os.kill(os.getpid(), signal.SIGTERM)
        with Dag(id="d") as dag:
            Operator(victim)
        run_dag(dag, 1)
    """)
    assert output.endswith("was killed (signal 15). Steps then running: 'victim'.\n")


def test_a_step_killed_while_it_hands_over_a_large_result_never_hangs(output_of):
    output = output_of("""
        def big(delay):
            signal.setitimer(signal.ITIMER_REAL, delay)
            return bytes(20_000_000)
        for delay in (0.001, 0.005, 0.01, 0.02, 0.04, 0.08):
            with Dag() as dag:
                Operator(big, args=[delay]) >> Operator(time.sleep, args=[600])
            try:
                run_dag(dag, 1)
            except OperatorFailedError as error:
                print(error)
    """)
    assert output.count("was killed (signal 14)") == 6


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_workers_do_not_outlive_their_parent(start, tmp_path, ending):
    parent = start("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def nap(name):
            open(name, "w").close()
            time.sleep(600)
        with Dag() as dag:
            [Operator(nap, args=[name]) for name in "ab"] >> Operator(int)
        run_dag(dag, 3)
    """)
    wait_until(lambda: (tmp_path / "a").exists() and (tmp_path / "b").exists())
    workers = psutil.Process(parent.pid).children()
    assert len(workers) >= 2
    parent.send_signal(ending)
    parent.wait(30)
    wait_until(lambda: all(map(has_ended, workers)))
