"""Whatever is written, a reader gives a result or a sentence, and no other error."""

from graphlib import TopologicalSorter
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.cli.crontab_jobs import LeftOut, read_jobs
from ocarina.discovery.order import order_faults
from ocarina.model.chord import Chord
from ocarina.model.option_text import option_value
from ocarina.model.options import READERS, Options, Parent, parse_options

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=400)


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@seeded
@given(
    st.sampled_from(list(READERS)),
    texts(*'[]{}":,.%/~\n 19²-', '"env"', '"name"', '"on"', "null", "1e999", "h", "UTC", "daily"),
)
def test_any_text_is_an_option_or_a_clear_error(key, text):
    try:
        parsed = parse_options({key: option_value(key, text, "/home")})
    except ValueError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert list(parsed) == [READERS[key][0]]


@seeded
@given(texts(*" \t%\\='\"@#a9", "* ", "* * * * * ", "@daily ", "CRON_TZ=", "ocarina", "\n"))
def test_any_crontab_line_is_a_job_a_variable_or_left_out_with_a_reason(text):
    lines = text.split("\n")
    found = {job.number: job for job in read_jobs(lines)}
    for number, line in enumerate(lines, 1):
        if isinstance(job := found.get(number), LeftOut):
            assert job.reason.endswith((".", "?"))
        elif job:
            assert job.command.strip() and parse_options({"schedule": job.schedule})
        else:
            assert line.strip()[:1] in ("", "#") or "=" in line


@seeded
@given(
    st.fixed_dictionaries(dict.fromkeys("abcdef", st.lists(st.sampled_from("abcdef"), max_size=2)))
)
def test_any_links_lose_their_circles_and_nothing_else(parents):
    chords = {
        name: Chord(name, "", "", options=Options(after=tuple(map(Parent, its))))
        for name, its in parents.items()
    }
    faults = order_faults(chords)
    for name, fault in faults.items():
        circle = fault.partition(": ")[2].partition(".")[0].split(" -> ")
        assert name in circle and circle[0] == circle[-1]
        assert all(parent in parents[child] for parent, child in pairwise(circle))
    TopologicalSorter({name: parents[name] for name in parents.keys() - faults.keys()}).prepare()
