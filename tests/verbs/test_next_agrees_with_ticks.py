"""The forecast is what ticks then do."""

import tempfile
from unittest import mock

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ocarina.engine.control import pause
from ocarina.engine.forecast import forecast
from tests.support.home import Home, instant
from tests.support.simulation import Simulation

HOUR = 3600
STEP = 1800
HOURS = 96

# Each is shortly before a clock change, a holiday or the turn of a month.
PLACES = [
    ("Europe/Stockholm", "2027-03-26T00:00"),
    ("Europe/Stockholm", "2027-10-29T00:00"),
    ("Europe/Stockholm", "2027-12-22T00:00"),
    ("America/Santiago", "2027-04-02T00:00"),
    ("America/Santiago", "2027-09-03T00:00"),
    ("Australia/Lord_Howe", "2027-10-01T00:00"),
    ("Asia/Kolkata", "2027-05-29T00:00"),
]
PREDICATES = st.one_of(
    st.builds("now.hour {} {}".format, st.sampled_from(["==", ">=", "<"]), st.integers(0, 4)),
    st.sampled_from(["isHourly", "isDaily", "isWeekend", "isBankDay"]).map("now.{}()".format),
    st.sampled_from(["now.isClosestBankDay(25)", "now.isNthBankDay(-1)", "now.hour % 5 == 2"]),
)
RULES = st.one_of(
    st.none(),
    PREDICATES,
    st.builds("{} {} {}".format, PREDICATES, st.sampled_from(["and", "or", "and not"]), PREDICATES),
)
CHORDS = st.fixed_dictionaries(
    {
        "when": RULES,
        "schedule": st.sampled_from(
            [None, "30 2 * * *", "*/30 * * * *", "0 0-3 * * *", "every 90m"]
        ),
        "oncePer": st.sampled_from([None, None, "day", "week", "month"]),
        "calendar": st.sampled_from([None, "SE"]),
    }
)
HOURLY_ONCE_A_DAY = {"when": "True", "oncePer": "day"}


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@example(PLACES[0], [HOURLY_ONCE_A_DAY], 5, 30, 0)
@example(PLACES[0], [HOURLY_ONCE_A_DAY], 5, 0, 30)
@example(PLACES[1], [{"when": "now.hour == 2"}, {"when": "True"}], 0, 0, 0)
@given(
    place=st.sampled_from(PLACES),
    chords=st.lists(CHORDS, min_size=1, max_size=4),
    warm_up=st.integers(0, 12),
    paused_for=st.sampled_from([0, 0, 7, 30]),
    lead=st.sampled_from([0, 0, 9, 30]),
)
def test_it_foretells_exactly_the_runs_that_ticks_make(place, chords, warm_up, paused_for, lead):
    zone, first = place[0], int(instant(place[1]))
    asked = first + warm_up * HOUR
    start, until = asked + 1 + lead * HOUR, asked + HOURS * HOUR
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        for number, options in enumerate(chords):
            home.chord(f"c{number}", **options)
        simulation = Simulation(home, zone)
        with simulation.session as session:
            assert not any(chord.fault for chord in session.chords.values())
            simulation.tick(*range(first, asked + 1, STEP))
            if paused_for:
                pause(session, ["c0"], asked + paused_for * HOUR)
            with mock.patch("time.time", return_value=asked):
                foretold = forecast(session, session.chords.values(), start, until)
            simulation.tick(*range(asked + STEP, until, STEP))

            for its in foretold:
                rows = [row for row in simulation.rows(its.chord.name) if row.due >= start]
                assert [(row.due, row.wall, row.outcome) for row in rows] == [
                    (moment.at, moment.wall, "success") for moment in its.moments
                ]


def test_real_ticks_do_what_the_verb_said_through_a_clock_change(home):
    home.configure(ocarina={"timezone": "Europe/Stockholm"})
    home.chord("read", when="now.hour == 2")
    home.chord("imported", when="now.hour in HOURS", top="HOURS = (2, 3)")
    home.chord("hourly", when="bool(now)")
    start = instant("2027-10-30T23:00")

    said = home.json("next", "--from", "2027-10-30T23:00Z", "--until", "2027-10-31T03:00Z")
    for hour in range(4):
        home.tick(start + hour * HOUR + 1)

    ran = sorted(home.history(), key=lambda row: (instant(row["due"]), row["chord"]))
    assert said == [{"chord": row["chord"], "time": row["due"]} for row in ran]
    assert len(said) == 1 + 2 + 4
