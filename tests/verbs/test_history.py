import pytest


def test_it_filters_by_chord_outcome_and_due_time(home):
    home.write("a.py", "def shouldRun(now): return True\ndef main(now): assert now.hour != 11")
    home.chord("b")
    for hour in (10, 11, 12):
        home.tick(f"2027-03-01T{hour}:00:01", status=None)

    def found(*arguments):
        return [row["chord"] + row["due"][11:13] for row in home.json("history", *arguments)]

    assert found("a", "--limit", 2) == ["a12", "a11"]
    assert found("--outcome", "failed") == ["a11"]
    assert found("a", "--outcome", "SUCCESS,missed") == ["a12", "a10"]
    assert found("--since", "2027-03-01 11:00", "--until", "2027-03-01 12:00") == ["b11", "a11"]
    (home.chords / "b.py").unlink()
    assert found("b") == ["b12", "b11", "b10"]


def test_output_shows_what_was_printed_without_its_control_codes(home):
    home.chord("a", r"print('\x1b[31mred\x1b[0m\n\x1b[2Jtwo'); raise OSError('disk full')")
    home.tick(status=1)
    shown = home.run("history", "--output").stdout
    assert "red\n\\x1b[2Jtwo\n" in shown and "\x1b" not in shown
    assert shown.count("Traceback") == 1
    assert "failed_final" in home.run("history").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--outcome", "sucess"], "Did you mean 'success'?"),
        (["--limit", "-1"], "'-1' is not a whole number"),
        (["--since", "yesterday"], "--since: 'yesterday' is not a date"),
        (["nobody"], "There is no chord called 'nobody'"),
    ],
)
def test_bad_filters_are_refused(home, arguments, complaint):
    assert complaint in home.run("history", *arguments, status=2).stderr
