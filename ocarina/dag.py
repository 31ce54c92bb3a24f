"""`core.dag` as a plain library, for use outside a chord."""

from ocarina.runtime.core.dag import (
    CyclicDagError,
    Dag,
    Operator,
    OperatorFailedError,
    Results,
    run_dag,
)

__all__ = ["CyclicDagError", "Dag", "Operator", "OperatorFailedError", "Results", "run_dag"]
