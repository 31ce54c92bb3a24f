import asyncio
import functools
import multiprocessing
import os
import sys
import threading
import time

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.dag import CyclicDagError, Dag, Operator, OperatorFailedError, run_dag


def failure_of(function):
    with Dag(id="one") as dag:
        Operator(function, name="step")
    with pytest.raises(OperatorFailedError) as caught:
        run_dag(dag)
    return caught.value


def test_results_are_found_by_name_and_by_operator():
    async def later():
        await asyncio.sleep(0)
        return "awaited"

    lock = threading.Lock()
    with Dag(id="kinds") as dag:
        Operator(pow, args=[2, 3])
        second = Operator(pow, op_args=[2], op_kwargs={"exp": 4})
        Operator(functools.partial(pow, 2), kwargs={"exp": 5})
        Operator(lambda held: held.locked(), args=[lock])
        Operator(later)
        Operator(sys.exit, args=[0], name="pow#2")
    results = run_dag(dag)
    assert list(results.items()) == [
        ("pow", 8),
        ("pow#2", 16),
        ("pow#3", 32),
        ("<lambda>", False),
        ("later", "awaited"),
        ("pow#2#2", None),
    ]
    assert results[second] == 16


def test_ready_steps_run_at_the_same_time():
    barrier = multiprocessing.get_context("fork").Barrier(3)
    with Dag() as dag:
        Operator(int) >> [Operator(barrier.wait, args=[30]) for _ in range(3)]
    assert sorted(run_dag(dag, 3).values()) == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "wire",
    [
        lambda a, b, c: a >> b >> c,
        lambda a, b, c: c << b << a,
        lambda a, b, c: a >> [b] >> c,
        lambda a, b, c: c << (b,) << a,
        lambda a, b, c: a >> iter([b]) >> c,
        lambda a, b, c: a >> [] >> b >> [] >> c,
        lambda a, b, c: c << [] << b << a,
        lambda a, b, c: (b.set_upstream(a), b.set_downstream([c])),
    ],
)
def test_every_way_to_write_an_arrow_orders_steps(wire):
    with Dag() as dag:
        c, b, a = (Operator(time.monotonic_ns) for _ in range(3))
        wire(a, b, c)
    results = run_dag(dag, 1)
    assert results[a] < results[b] < results[c]


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.permutations(range(12)), st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11))))
def test_no_step_runs_before_one_that_it_waits_for(order, pairs):
    with Dag() as dag:
        made = [Operator(time.monotonic_ns) for _ in order]
    arrows = [
        (made[order[min(pair)]], made[order[max(pair)]]) for pair in pairs if len({*pair}) > 1
    ]
    for earlier, later in arrows:
        earlier >> later
    results = run_dag(dag, 3)
    assert len(results) == 12
    assert all(results[earlier] < results[later] for earlier, later in arrows)


def test_large_results_arrive_whole():
    with Dag() as dag:
        for number in range(20):
            Operator(lambda n: bytes([n]) * (300 + n * 50_000), args=[number])
    assert list(run_dag(dag, 4).values()) == [bytes([n]) * (300 + n * 50_000) for n in range(20)]


def test_a_cycle_is_named_before_anything_runs(tmp_path):
    with Dag(id="loop") as dag:
        Operator((tmp_path / "ran").touch)
        a, b = Operator(int, name="a"), Operator(int, name="b")
        a >> b >> a
    with pytest.raises(CyclicDagError, match="'loop' has a cycle: a >> b >> a"):
        run_dag(dag)
    assert not (tmp_path / "ran").exists()


def test_after_a_failure_no_step_starts_not_even_a_queued_one(tmp_path):
    def steam():
        raise KeyError("basket")

    with Dag(id="dinner") as dag:
        Operator(int)
        Operator(steam) >> Operator((tmp_path / "child").touch)
        for number in range(100):
            Operator((tmp_path / str(number)).touch)
    with pytest.raises(OperatorFailedError) as caught:
        run_dag(dag, 1)
    error = caught.value
    assert str(error).startswith("Step 'steam' of Dag 'dinner' failed: KeyError: 'basket'\n")
    assert 'raise KeyError("basket")' in str(error)
    assert "_steps.py" not in str(error)
    assert (error.steps, error.results, type(error.__cause__)) == (("steam",), {"int": 0}, KeyError)
    assert list(tmp_path.iterdir()) == []


def test_a_step_that_is_running_when_another_fails_may_finish():
    barrier = multiprocessing.get_context("fork").Barrier(2)
    with Dag() as dag:
        Operator(lambda: (barrier.wait(30), 1 / 0))
        Operator(lambda: (barrier.wait(30), time.sleep(0.2), "done")[-1], name="slow")
    with pytest.raises(OperatorFailedError) as caught:
        run_dag(dag, 2)
    assert caught.value.results == {"slow": "done"}


class NeedsTwo(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def throw(error):
    raise error


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (threading.Lock, "its result cannot be sent between processes"),
        (lambda: NeedsTwo(1, 2), "its result cannot be sent between processes"),
        (lambda: throw(NeedsTwo(1, 2)), "NeedsTwo: 1 and 2"),
        (lambda: throw(ValueError(threading.Lock())), "ValueError: <unlocked"),
        (lambda: sys.exit(3), "SystemExit: 3"),
        (lambda: os._exit(4), "exited with status 4. Steps then running: 'step'"),
    ],
)
def test_an_odd_ending_is_a_clear_error(function, words):
    error = failure_of(function)
    assert words in str(error)
    assert error.steps == ("step",)


def test_a_step_may_run_a_dag_of_its_own():
    def inner():
        with Dag() as dag:
            Operator(abs, args=[-1])
        return run_dag(dag)

    with Dag() as dag:
        Operator(inner)
    assert run_dag(dag) == {"inner": {"abs": 1}}


def test_a_dag_can_run_again_and_leaves_no_process_or_open_file():
    dag = Dag("again")
    assert run_dag(dag) == {}
    Operator(int, dag)
    run_dag(dag)
    me = psutil.Process()
    files, children = me.num_fds(), set(me.children())
    assert [run_dag(dag) for _ in range(3)] == [{"int": 0}] * 3
    assert me.num_fds() <= files
    assert set(me.children()) <= children


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda dag: Operator(int), "inside `with Dag"),
        (lambda dag: Operator(None, dag), r"not Operator\(f\(x\)\)"),
        (lambda dag: Operator(len, dag, args="abc"), r"args=\['abc'\]"),
        (lambda dag: Operator(abs, dag, args=0), r"args=\[0\]"),
        (lambda dag: Operator(int, dag) >> int, "is not a step"),
        (lambda dag: Operator(int, dag) >> Operator(int, Dag("other")), "in one Dag"),
        (lambda dag: run_dag(dag, 0), "1 or more, not 0"),
    ],
)
def test_a_mistake_names_its_fix(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake(Dag())
