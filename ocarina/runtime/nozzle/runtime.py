"""Nozzle's place for running a graph. In a chord, `core` is a top-level package."""

from core.dag import OperatorFailedError, run_dag  # type: ignore[import-not-found]

__all__ = ["OperatorFailedError", "run_dag"]
