import pytest

from tests.support.crontab import give_crontab

THURSDAY = "2027-03-25 10:30"


@pytest.fixture(autouse=True)
def hourly_ticks(home):
    give_crontab(home)


def test_a_schedule_that_the_ticks_cannot_keep_is_pointed_out(home):
    assert "--every-minute" in home.run("new", "a", "--schedule", "every 5 minutes").stderr
    assert "--every-minute" not in home.run("new", "b", "--schedule", "daily").stderr


def test_the_plain_template_runs_when_it_says_and_passes_check(home):
    (made,) = home.json("new", "money/pay day.py", at=THURSDAY)
    assert made["next"] == [f"2027-03-{day}T09:00:00+00:00" for day in (26, 29, 30)]
    assert home.json("check", "money/pay day") == []
    assert home.tick(made["next"][0]).stdout == "money/pay day ran for 2027-03-26 09:00\n"


def test_a_schedule_and_requirements_are_written_as_given(home):
    marked = """rich>=13; os_name == "posix" or os_name == 'å'"""
    arguments = ("--schedule", "every day at 3am", "--requires", "requests", marked)
    shown = home.run("new", "backup", *arguments, at=THURSDAY).stdout
    assert "Fri 2027-03-26 03:00" in shown
    assert "Sun 2027-03-28 03:00" in shown
    source = home.read("backup.py")
    declared = {}
    exec(source.partition("\n")[2].partition("def main")[0], declared)
    assert declared["requirements"] == ["requests", marked]
    assert declared["chord"] == {"schedule": "every day at 3am"}


def test_it_never_overwrites_or_doubles_a_name(home):
    home.write("library.py", "precious = 1")
    home.write("nightly.sh", "#!/bin/sh\n# chord: {}\n")
    (home.chords / "link.py").symlink_to(home.path / "elsewhere")
    for name in ("library", "nightly", "link"):
        assert "exists" in home.run("new", name, status=2).stderr
    assert home.read("library.py") == "precious = 1"
    assert not (home.chords / "nightly.py").exists()
    assert not (home.path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name"),
        (["../outside"], "inside the chords folder"),
        (["_hidden"], "never run"),
        (["backup.sh"], "writes Python"),
        (["a", "--schedule", "every blue moon"], "--schedule"),
        (["a", "--requires", "requests,rich"], "not a requirement"),
        (["a", "--schedul", "daily"], "Did you mean '--schedule'?\nSee `ocarina new --help`"),
        (["a", "--schedule", "every", "day"], "quotes"),
        (["a", "--from-crontab"], "takes no NAME"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(home, arguments, words):
    assert words in home.run("new", *arguments, status=2).stderr
    assert list(home.path.rglob("*.py")) == []


def test_a_loose_umask_does_not_break_the_chord(home):
    home.run("new", "a/b", umask=0)
    assert home.run("run", "a/b").stdout.startswith("a/b ran")


def test_a_crontab_file_becomes_chords(home):
    give_crontab(home, "0 3 * * * echo hello", ticks=None)
    assert [row["outcome"] for row in home.json("new", "--from-crontab")] == ["imported"]
