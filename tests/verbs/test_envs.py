import json

import pytest

from tests.support.wheels import make_wheel, only_wheels_in


@pytest.fixture
def wheels(home, tmp_path):
    """The chord `song` has run once, with tune 1.0."""
    folder = tmp_path / "wheels"
    make_wheel(folder, "tune", "1.0")
    home.variables |= only_wheels_in(folder)
    home.chord("song", "import tune; return tune.__version__", top="requirements = ['tune']")
    home.run("run", "song")
    return folder


def version_played(home):
    return home.json("run", "song")[0]["result"]


def test_only_an_upgrade_moves_a_version(home, wheels):
    make_wheel(wheels, "tune", "2.0")
    assert version_played(home) == "1.0"
    assert home.run("envs", "--upgrade", "song").stdout == "song\n  tune 1.0 -> 2.0\n"
    assert version_played(home) == "2.0"
    (listed,) = home.json("envs")
    assert (listed["chord"], listed["versions"], listed["in_use"]) == (
        "song",
        {"tune": "2.0"},
        True,
    )
    assert listed["size"] > 0


def test_a_failed_upgrade_keeps_the_old_environment(home, wheels):
    next(wheels.glob("*.whl")).unlink()
    (result,) = json.loads(home.run("envs", "--upgrade", "--json", status=1).stdout)
    assert "tune" in result["error"]
    assert version_played(home) == "1.0"


def test_prune_spares_a_broken_chord_and_removes_a_gone_ones(home, wheels):
    path = home.write("song.py", "def shouldRun(:")
    assert home.json("envs", "--prune") == []
    path.unlink()
    assert "--prune removes it" in home.run("envs").stdout
    assert [removed["chord"] for removed in home.json("envs", "--prune")] == ["song"]
    assert home.json("envs") == []


def test_upgrading_what_has_no_environment_says_so(home):
    home.chord("plain")
    assert "no requirements" in home.run("envs", "--upgrade", "plain", status=2).stderr
    assert "Did you mean 'plain'?" in home.run("envs", "--upgrade", "plan", status=2).stderr
    assert "nothing to upgrade" in home.run("envs", "--upgrade").stdout
