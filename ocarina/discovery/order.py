"""Finding the chords whose `after` can never be met."""

from collections.abc import Iterator, Mapping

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
    for cycle in _cycles(parents):
        shown = cycle if len(cycle) <= _LONGEST_PATH_SHOWN else [*cycle[:10], "...", *cycle[-10:]]
        fault = f"`after` goes in a circle: {' -> '.join(shown)}. Remove one of the links."
        faults.update(dict.fromkeys(cycle, fault))
    return faults


def _cycles(parents: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """Circles that share no chord and leave none, in one walk. graphlib finds one for each walk."""
    unseen = dict(parents)
    for start in parents:
        trail = {start: iter(unseen.pop(start, ()))}
        while trail:
            name, rest = trail.popitem()
            if (parent := next(rest, None)) is None:
                continue
            trail[name] = rest
            if parent in unseen:
                trail[parent] = iter(unseen.pop(parent))
            elif parent in trail:
                cycle = [parent]
                while parent in trail:
                    cycle.append(trail.popitem()[0])
                yield cycle
