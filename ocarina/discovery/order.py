"""Finding the chords whose `after` can never be met."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from ocarina.model.chord import Chord
from ocarina.model.errors import did_you_mean

_LONGEST_PATH_SHOWN = 20
_MOST_HINTS = 5  # Each one compares a name with all others.


def order_faults(chords: Mapping[str, Chord]) -> dict[str, str]:
    faults = {}
    hints: dict[str, str] = {}
    parents = {
        name: [parent.name for parent in chord.options.after]
        for name, chord in chords.items()
        if chord.options.after and not chord.fault
    }
    for name, its_parents in parents.items():
        for parent in its_parents:
            if parent not in chords:
                if parent not in hints and len(hints) < _MOST_HINTS:
                    hints[parent] = did_you_mean(parent, chords.keys() - {name})
                hint = hints.get(parent, "")
                faults[name] = f"it runs after {parent!r}, but no chord has that name.{hint}"
    while cycle := _a_cycle(parents):
        shown = cycle if len(cycle) <= _LONGEST_PATH_SHOWN else [*cycle[:10], "...", *cycle[-10:]]
        fault = f"`after` goes in a circle: {' -> '.join(shown)}. Remove one of the links."
        for name in cycle[1:]:
            faults[name] = fault
            del parents[name]
    return faults


def _a_cycle(parents: Mapping[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
