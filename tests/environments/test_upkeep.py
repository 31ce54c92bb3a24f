import shutil
import subprocess

import pytest

from ocarina.environments import forget_unused, interpreter_for, listing, prune, rename, upgrade


@pytest.fixture
def built(site):
    site.publish("reed", "1.0")
    return site.build(site.needs("reed"))


def test_the_listing_has_owner_size_and_versions(site, built):
    [entry] = listing(site.settings)
    assert (entry.owner, entry.versions) == ("job", {"reed": "1.0"})
    assert built.executable == f"{entry.path}/bin/python"
    assert entry.size > 1000


def test_an_upgrade_moves_versions_and_a_failed_one_changes_nothing(site, built):
    site.publish("reed", "2.0")
    assert site.finish(upgrade(site.needs("reed"), site.settings)) == (0, "")
    newer = interpreter_for(site.needs("reed"), site.settings)
    for wheel in site.wheels.glob("*.whl"):
        wheel.unlink()
    assert site.finish(upgrade(site.needs("reed"), site.settings))[0] == 1
    assert interpreter_for(site.needs("reed"), site.settings) == newer
    assert site.value(newer, "reed") == "2.0"


def test_a_running_chord_keeps_its_files_through_a_rebuild_and_a_prune(site, built):
    # Started as runs are: the base interpreter, which then becomes the virtualenv's.
    code = (
        f"import site, sys; sys.executable = {built.executable!r}; site.main()\n"
        "print(flush=True); input(); import reed; print(reed.__version__)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([built.base, "-ISc", code], text=True, **pipes) as chord:
        chord.stdout.readline()
        site.publish("reed", "2.0")
        site.build(site.needs("reed==2.0"))
        assert prune(site.settings, {"job"}) == []
        assert chord.communicate("\n")[0] == "1.0\n"
    [removed] = prune(site.settings, {"job"})
    assert built.executable.startswith(removed.path)
    assert site.is_ready(site.needs("reed==2.0"))


def test_a_renamed_chord_keeps_its_environment_in_another_folder(site, built):
    rename(site.settings, "job", "money/job")
    moved = site.needs("reed", owner="money/job")._replace(folder=str(site.chords / "money"))
    assert interpreter_for(moved, site.settings) == built
    assert [entry.owner for entry in listing(site.settings)] == ["money/job"]


def test_an_environment_outlives_its_chord_by_thirty_days_of_ticks(site, built):
    for day in range(100, 129):
        forget_unused(site.settings, set(), day)
    forget_unused(site.settings, {"job"}, 129)
    # The count starts again, and neither a jump, a new ledger nor a repeated day adds to it.
    for day in [9000, *range(1, 30), 29, 29]:
        assert forget_unused(site.settings, set(), day) == []
    assert site.is_ready(site.needs("reed"))
    assert len(forget_unused(site.settings, set(), 30)) == 1
    assert listing(site.settings) == []


def test_pruning_a_copied_home_leaves_the_original_alone(site, built, tmp_path):
    site.move_to(shutil.copytree(site.home, tmp_path / "copy", symlinks=True))
    assert len(prune(site.settings, set())) == 1
    assert site.value(built, "reed") == "1.0"


def test_a_home_without_environments_stays_without(site):
    assert forget_unused(site.settings, set(), 1) == listing(site.settings) == []
    rename(site.settings, "a", "b")
    assert not (site.home / "var").exists()
