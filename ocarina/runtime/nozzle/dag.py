"""Nozzle's place for the graph. In a chord, `core` is a top-level package."""

from core.dag import CyclicDagError, Dag, Operator  # type: ignore[import-not-found]

__all__ = ["CyclicDagError", "Dag", "Operator"]
