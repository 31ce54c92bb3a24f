"""Steps inside one chord, each run in a process as soon as the steps before it are done."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from graphlib import CycleError, TopologicalSorter
from typing import Any

__all__ = ["CyclicDagError", "Dag", "Operator", "OperatorFailedError", "Results", "run_dag"]

_open_dags: ContextVar[tuple[Dag, ...]] = ContextVar("open_dags", default=())


class CyclicDagError(ValueError):
    """Some steps wait for each other."""


class OperatorFailedError(RuntimeError):
    """A step raised or was killed. `steps` names the culprits, `results` has what was done."""

    steps: tuple[str, ...] = ()
    results: Mapping[Any, Any]


class Results(dict[Any, Any]):
    """What each step returned, by name. An `Operator` in brackets finds its own result."""

    def __missing__(self, key: object) -> Any:
        if isinstance(key, Operator):
            return self[key.name]
        raise KeyError(key)


class Dag:
    def __init__(self, id: str = "dag") -> None:
        self.id = id
        self.operators: list[Operator] = []
        self._uses_of_name: Counter[str] = Counter()

    def __enter__(self) -> Dag:
        _open_dags.set((*_open_dags.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _open_dags.set(_open_dags.get()[:-1])

    def _unused_name(self, wanted: str) -> str:
        self._uses_of_name[wanted] += 1
        uses = self._uses_of_name[wanted]
        return wanted if uses == 1 else self._unused_name(f"{wanted}#{uses}")

    def _sorter(self) -> TopologicalSorter[int]:
        sorter = TopologicalSorter({step._index: step._upstream for step in self.operators})
        try:
            sorter.prepare()
        except CycleError as error:
            path = " >> ".join(self.operators[index].name for index in error.args[1])
            raise CyclicDagError(
                f"Dag {self.id!r} has a cycle: {path}. Remove one of these arrows."
            ) from None
        return sorter


class Operator:
    """One step: a function and its arguments. `op_args` and `op_kwargs` are Nozzle's names."""

    def __init__(
        self,
        python_callable: Callable[..., Any],
        dag: Dag | None = None,
        op_args: Iterable[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        *,
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        name: str | None = None,
    ) -> None:
        if not callable(python_callable):
            raise TypeError(
                f"A step needs a function, not {python_callable!r:.80}. "
                "Write Operator(f, args=[x]), not Operator(f(x))."
            )
        if dag is None and _open_dags.get():
            dag = _open_dags.get()[-1]
        if not isinstance(dag, Dag):
            raise TypeError(
                "Make an Operator inside `with Dag(id=...):` or give it dag=, "
                "and give its arguments as args=[...]."
            )
        arguments = next((given for given in (args, op_args) if given is not None), ())
        if isinstance(arguments, (str, bytes)) or not isinstance(arguments, Iterable):
            raise TypeError(f"args is a list of arguments. Write args=[{arguments!r:.80}].")
        self.python_callable = python_callable
        self.args = tuple(arguments)
        self.kwargs = dict(kwargs or op_kwargs or {})
        self.dag = dag
        self.name = dag._unused_name(name or _name_of(python_callable))
        self._index = len(dag.operators)
        self._upstream: set[int] = set()
        dag.operators.append(self)

    def __repr__(self) -> str:
        return f"<Operator {self.name}>"

    def set_upstream(self, steps: Operator | Iterable[Operator]) -> None:
        self._upstream.update(step._index for step in self._relatives(steps))

    def set_downstream(self, steps: Operator | Iterable[Operator]) -> None:
        for step in self._relatives(steps):
            step._upstream.add(self._index)

    def __rshift__(self, later: Any) -> Any:
        later = self._one_or_list(later)
        self.set_downstream(later)
        return later

    def __lshift__(self, earlier: Any) -> Any:
        earlier = self._one_or_list(earlier)
        self.set_upstream(earlier)
        return earlier

    def __rrshift__(self, earlier: Iterable[Operator]) -> Operator:
        self.set_upstream(earlier)
        return self

    def __rlshift__(self, later: Iterable[Operator]) -> Operator:
        self.set_downstream(later)
        return self

    def _one_or_list(self, steps: Any) -> Operator | list[Operator]:
        """A generator is used up by one arrow, so the next arrow gets a list."""
        return steps if isinstance(steps, Operator) else _Between(self._relatives(steps), self)

    def _relatives(self, steps: Any) -> list[Operator]:
        listed = list(steps) if isinstance(steps, Iterable) else [steps]
        for step in listed:
            if not isinstance(step, Operator):
                raise TypeError(f"{step!r:.80} is not a step. Wrap a function in Operator(...).")
            if step.dag is not self.dag:
                raise ValueError(
                    f"Step {step.name!r} is in Dag {step.dag.id!r} and step {self.name!r} in "
                    f"Dag {self.dag.id!r}. Make both in one Dag."
                )
        return listed


class _Between(list[Operator]):
    """The list in `a >> [...] >> b`. When it is empty, `b` still waits for `a`."""

    def __init__(self, steps: list[Operator], left: Operator) -> None:
        super().__init__(steps)
        self._left = left

    def __rshift__(self, later: Any) -> Any:
        return NotImplemented if self else self._left >> later

    def __lshift__(self, earlier: Any) -> Any:
        return NotImplemented if self else self._left << earlier


def _name_of(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # functools.partial has no name of its own.
    return str(getattr(inner, "__name__", type(inner).__name__))


def run_dag(dag: Dag, num_of_processes: int | None = None) -> Results:
    """Runs every step, at most `num_of_processes` at once (by default one for each core)."""
    from ._steps import run_steps

    if num_of_processes is None:
        num_of_processes = os.cpu_count() or 1
    if not isinstance(num_of_processes, int) or num_of_processes < 1:
        raise ValueError(f"num_of_processes must be 1 or more, not {num_of_processes!r}.")
    sorter = dag._sorter()
    steps = dag.operators
    if not steps:
        return Results()
    calls = [(step.python_callable, step.args, step.kwargs) for step in steps]
    ending = run_steps(calls, sorter, min(num_of_processes, len(steps)))
    results = Results((steps[i].name, value) for i, value in sorted(ending.values.items()))
    if not ending.failures and ending.death is None:
        return results

    reports = [
        f"Step {steps[index].name!r} of Dag {dag.id!r} {failure.text}"
        for index, failure in ending.failures.items()
    ]
    if ending.death is not None:
        running = ", ".join(repr(steps[index].name) for index in ending.interrupted)
        reports.append(
            f"A process of Dag {dag.id!r} {ending.death}. Steps then running: {running or 'none'}."
        )
    error = OperatorFailedError("\n\n".join(reports))
    error.steps = tuple(steps[index].name for index in (*ending.failures, *ending.interrupted))
    error.results = results
    raise error from next((failure.exception() for failure in ending.failures.values()), None)
