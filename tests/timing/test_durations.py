import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.timing.durations import LONGEST, format_duration, friendly_duration, parse_duration


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (0, 0),
        (1.5, 1.5),
        (" 90 ", 90),
        ("1h30m", 5400),
        ("90 s", 90),
        ("2 Days", 172800),
        ("350ms", 0.35),
        ("1.1h", 3960),
        ("1 hour and 5 minutes", 3900),
    ],
)
def test_a_duration_is_seconds_or_text(value, seconds):
    assert parse_duration(value) == seconds


@pytest.mark.parametrize(
    "value",
    [
        True,
        None,
        -1,
        "-1",
        float("nan"),
        "nan",
        float("inf"),
        "",
        "1h30",
        "1h 1h",
        "1,5h",
        "1 month",
    ],
)
def test_anything_else_is_refused(value):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(value)


@pytest.mark.parametrize(
    ("seconds", "short", "friendly"),
    [
        (0, "0s", "0 seconds"),
        (0.35, "350ms", "0.35 seconds"),
        (2.54, "2.5s", "2.54 seconds"),
        (22.345, "22s", "22.345 seconds"),
        (59.9999, "1m", "1 minute"),
        (61, "1m 1s", "1 minute, 1 second"),
        (5400, "1h 30m", "1 hour, 30 minutes"),
        (172805, "2d", "2 days, 5 seconds"),
    ],
)
def test_durations_are_written_short_or_in_words(seconds, short, friendly):
    assert (format_duration(seconds), friendly_duration(seconds)) == (short, friendly)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, LONGEST * 1000))
def test_words_read_back_as_the_same_duration(milliseconds):
    assert parse_duration(friendly_duration(milliseconds / 1000)) == milliseconds / 1000


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("019.,-e hmsdand²", max_size=120) | st.floats() | st.integers() | st.binary())
def test_any_value_is_a_bounded_duration_or_a_clear_error(value):
    try:
        seconds = parse_duration(value)
    except ValueError as error:
        assert "duration. Use" in str(error)
    else:
        assert 0 <= seconds <= LONGEST
