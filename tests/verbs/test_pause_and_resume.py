import pytest


def hours(home, chord):
    return [row["due"][11:13] for row in home.history(chord)]


def test_a_paused_chord_sits_out_and_makes_nothing_up(home):
    home.chord("a", catchUp="all")
    home.chord("b")
    home.tick("2027-03-01T10:00")
    home.run("pause", "a", at="2027-03-01T10:30")
    home.tick("2027-03-01T11:00")
    assert home.run("resume", "a", at="2027-03-01T12:30").stdout == "Resumed a.\n"
    home.tick("2027-03-01T13:00")
    assert hours(home, "a") == ["10", "13"]
    assert hours(home, "b") == ["10", "11", "13"]


@pytest.mark.parametrize("until", ["2027-03-01 12:00", "80m"])
def test_a_pause_for_all_covers_later_chords_and_ends_by_itself(home, until):
    home.run("pause", "--until", until, at="2027-03-01T10:30")
    home.chord("a")
    home.tick("2027-03-01T11:00")
    home.tick("2027-03-01T12:00")
    assert hours(home, "a") == ["12"]


def test_resume_ends_postponing(home):
    home.chord("a", "sys.exit(1)", postponeAfter=1)
    home.tick("2027-03-01T10:30", status=1)
    assert home.json("resume", "--all", at="2027-03-01T10:40") == [{"chord": "a"}]
    home.tick("2027-03-01T11:00", status=1)
    assert home.outcomes("a") == ["failed_final", "failed_final"]


def test_resume_between_two_rests_starts_the_doubling_anew(home):
    home.chord("a", "sys.exit(1)", when="now.hour % 2 == 0", postponeAfter=1)
    assert f"--home {home.path} resume a" in home.tick("2027-03-01T10:00", status=1).stderr
    assert home.json("resume", "a", at="2027-03-01T11:30") == [{"chord": "a"}]
    home.tick("2027-03-01T12:10", status=1)
    home.tick("2027-03-01T14:00", status=1)
    assert home.outcomes("a") == ["failed_final"] * 3


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["a", "typo"], "no chord called 'typo'"),
        (["a", "--all"], "not both"),
        (["a", "--until", "2020-01-01"], "has already passed"),
        (["a", "--until", "9"], "A length such as 2h works too"),
    ],
)
def test_a_refused_pause_pauses_nothing(home, arguments, complaint):
    home.chord("a")
    assert complaint in home.run("pause", *arguments, status=2).stderr
    assert home.json("status")[0]["state"] == "new"
