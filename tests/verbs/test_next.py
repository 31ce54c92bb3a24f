import pytest

NOW = "2027-03-01T10:20"


def times(home, *arguments, at=NOW):
    return [row["time"][:16] for row in home.json("next", *arguments, at=at)]


def test_from_is_inclusive_until_is_not_and_rows_are_in_time_order(home):
    home.chord("b", when="now.hour in (9, 11)")
    home.chord("a", when=None, schedule="0 9,10 * * *")
    assert home.json("next", "--from", "2027-03-01 09:00", "--until", "2027-03-01 11:00") == [
        {"chord": "a", "time": "2027-03-01T09:00:00+00:00"},
        {"chord": "b", "time": "2027-03-01T09:00:00+00:00"},
        {"chord": "a", "time": "2027-03-01T10:00:00+00:00"},
    ]


def test_count_is_for_each_chord_and_main_is_never_called(home):
    home.chord("a", "open('ran', 'w').write('x')", when="bool(now)")
    home.chord("leap", when="now.month == 2 and now.day == 29 and now.hour == 0")
    assert times(home, "--count", 2) == [
        "2027-03-01T11:00",
        "2027-03-01T12:00",
        "2028-02-29T00:00",
        "2032-02-29T00:00",
    ]
    assert not home.read("ran")


def test_a_rule_that_is_never_true_says_how_far_it_looked(home):
    home.chord("never", when="now.hour == 24")
    assert "when now.hour == 24 (not due before Thu 2032-03-04" in home.run("next", at=NOW).stdout


def test_it_explains_holidays_clock_changes_and_what_it_cannot_know(home):
    home.configure(ocarina={"timezone": "Europe/Stockholm", "calendar": "SE"})
    home.chord("payday", when="now.isClosestBankDay(26) and now.hour == 9")
    home.chord("night", when=None, schedule="30 2 28 * *")
    home.chord("moody", when="os.path.exists('.')")
    shown = home.run("next", "--count", 2, at=NOW).stdout
    rows = {line[4:20]: line for line in shown.splitlines()}
    assert rows["2027-03-25 09:00"].endswith("moved by Good Friday")
    assert rows["2027-04-26 09:00"].endswith("payday")
    assert rows["2027-03-28 03:00"].endswith("moved from 02:30, as clocks go forward")
    assert rows["2027-03-01 12:00"].endswith("moody*")
    assert "at 02:30" in shown


def test_the_calendar_marks_the_days_with_a_run(home):
    home.chord("a", when="now.day == 17")
    shown = home.run("next", "a", "--calendar", at=NOW).stdout
    assert "March 2027" in shown and "May 2027" in shown and "June" not in shown
    assert shown.count("*") == shown.count("17*") == 3


@pytest.mark.parametrize("rule", ["now.isDay('Mnday')", "now.isDay(str('Mnday'))"])
def test_a_broken_rule_is_named_and_the_others_are_still_shown(home, rule):
    home.chord("bad", when=rule)
    home.chord("good")
    done = home.run("next", "--json", status=1)
    assert '"good"' in done.stdout and '"bad"' not in done.stdout
    assert "bad.py" in done.stderr and "Did you mean 'Monday'?" in done.stderr


def test_a_postponed_chord_is_next_due_after_its_rest(home):
    home.chord("a", "sys.exit(1)", postponeAfter=1)
    home.tick(NOW, status=1)
    assert times(home, "--count", 1) == ["2027-03-01T12:00"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["bakup"], "Did you mean 'backup'?"),
        (["--count", "0"], "'0' is not a whole number from 1"),
        (["--from", "soon"], "'soon' is not a date"),
        (["--until", "2020-01-01"], "is before the start"),
        (["--until", "8000-01-01"], "The limit is 100 years"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(home, arguments, complaint):
    home.chord("backup")
    assert complaint in home.run("next", *arguments, status=2).stderr
