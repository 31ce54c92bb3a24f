"""Test your own chords: a `Now` for any time, the due times, and runs that send nothing."""

from contextlib import suppress

from ocarina.model.message import Message
from ocarina.runtime.core.now import Now
from ocarina.testing._runs import Played, PretendRun, pretend_run, run
from ocarina.testing._stage import BrokenChord
from ocarina.testing._times import due_times, now_at

__all__ = [
    "BrokenChord",
    "Message",
    "Now",
    "Played",
    "PretendRun",
    "due_times",
    "now_at",
    "pretend_run",
    "run",
]

with suppress(ImportError):
    import freezegun

    # A timeout must pass under a frozen clock, and freezegun's datetimes lose `fold`.
    freezegun.configure(extend_ignore_list=["ocarina.player", "ocarina.timing", "ocarina.engine"])
