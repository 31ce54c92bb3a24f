"""From a chord's requirements to an interpreter that has them."""

from ocarina.environments.lookup import interpreter_for, own_interpreter
from ocarina.environments.records import Needs
from ocarina.environments.upkeep import Listed, forget_unused, listing, prune, rename, upgrade

__all__ = [
    "Listed",
    "Needs",
    "forget_unused",
    "interpreter_for",
    "listing",
    "own_interpreter",
    "prune",
    "rename",
    "upgrade",
]
