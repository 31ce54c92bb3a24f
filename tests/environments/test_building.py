import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ocarina.environments import interpreter_for, listing, prune, upgrade
from tests.support.wheels import make_project, make_wheel


def test_a_chord_that_needs_nothing_runs_on_ocarinas_interpreter(site):
    assert interpreter_for(site.needs(), site.settings).executable == sys.executable
    assert not (site.home / "var").exists()


def test_two_chords_each_get_their_own_version_and_nothing_of_ours(either):
    either.publish("reed", "1.0")
    either.publish("reed", "2.0")
    old = either.build(either.needs("reed==1.0", owner="a/b"))
    new = either.build(either.needs("reed==2.0", owner="a-b"))
    assert (either.value(old, "reed"), either.value(new, "reed")) == ("1.0", "2.0")
    assert either.value(old, "importlib.util", "find_spec('holidays')") == "None"
    made_by = either.value(old, "importlib.metadata", "distribution('reed').read_text('INSTALLER')")
    assert made_by == either.installer


def test_asking_for_a_ready_environment_loads_nothing_heavy(site):
    site.publish("reed")
    needs = site.needs("reed")
    built = site.build(needs)
    code = (
        "import sys; from ocarina.environments import *; from ocarina.model.settings import *\n"
        f"print(interpreter_for({needs!r}, Settings({str(site.home)!r})).executable)\n"
        "print({'packaging', 'subprocess', 'uv', 'hashlib', 'shutil'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-I", "-c", code], text=True)
    assert output.splitlines() == [built.executable, "set()"]


def test_a_rebuild_moves_only_what_it_must(either):
    for name in ("reed", "clay", "glaze"):
        either.publish(name, "1.0")
    either.publish("flute", "1.0", ["clay", "glaze"])
    either.build(either.needs("reed", "flute"))
    assert either.is_ready(either.needs("flute", "reed"))
    for name in ("reed", "clay", "glaze", "flute"):
        either.publish(name, "2.0")
    either.publish("kiln", "1.0", ["clay>=2"])
    either.build(either.needs("Reed", "flute", "kiln"))
    assert listing(either.settings)[0].versions == {
        "clay": "2.0",
        "flute": "1.0",
        "glaze": "1.0",
        "kiln": "1.0",
        "reed": "1.0",
    }


def test_a_failed_install_says_why_and_leaves_nothing(either):
    assert "no-such-reed" in either.failure(either.needs("no-such-reed"))
    assert prune(either.settings, {"job"}) == []


def test_local_files_start_at_the_chords_folder_and_are_watched(either):
    either.publish("glaze", "1.0")
    either.publish("glaze", "2.0")
    make_wheel(either.chords / "my wheels", "reed", source="note = 'C'")
    project = make_project(either.chords / "my lib", "clay")
    (either.chords / "pins.txt").write_text("glaze<2\n")
    (either.chords / "more.txt").write_bytes(b"\xef\xbb\xbfglaze  # caf\xc3\xa9\r\n-c pins.txt\r\n")
    needs = either.needs("my wheels/reed-1.0-py3-none-any.whl", "./my lib", "-r more.txt")
    python = either.build(needs)
    assert either.value(python, "glaze") == "1.0"

    (project / "src/clay.py").write_text("__version__ = 'edited'")
    assert either.is_ready(needs)
    assert either.value(python, "clay") == "edited"

    make_wheel(either.chords / "my wheels", "reed", source="note = 'D'")
    assert either.value(either.build(needs), "reed", "note") == "D"
    (either.chords / "more.txt").write_text("glaze==2.0")
    assert not either.is_ready(needs)


def test_a_changed_constraint_or_local_version_beats_the_recorded_one(either):
    either.publish("glaze", "1.0")
    either.publish("glaze", "2.0")
    make_project(either.chords / "lib", "clay", "1.0")
    (either.chords / "pins.txt").write_text("glaze<2\n")
    needs = either.needs("glaze", "-c pins.txt", "-e ./lib")
    either.build(needs)
    (either.chords / "pins.txt").write_text("glaze>=2\n")
    make_project(either.chords / "lib", "clay", "1.1")
    either.build(needs)
    assert listing(either.settings)[0].versions == {"clay": "1.1", "glaze": "2.0"}


def test_a_missing_file_is_named(site):
    assert f"{site.chords}/gone.txt does not exist" in site.failure(site.needs("-r gone.txt"))


def test_only_an_upgrade_moves_a_git_branch(either, tmp_path):
    def commit(note):
        make_project(tmp_path / "repo", "clay", source=f"note = {note!r}")
        git = ["git", "-C", tmp_path / "repo", "-c", "user.name=t", "-c", "user.email=t@t.test"]
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", note]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)

    commit("first")
    either.publish("reed")
    branch = f"clay @ git+{(tmp_path / 'repo').as_uri()}@main"
    either.build(either.needs(branch))
    commit("second")
    needs = either.needs(branch, "reed")
    assert either.value(either.build(needs), "clay", "note") == "first"
    assert either.finish(upgrade(needs, either.settings)) == (0, "")
    assert either.value(interpreter_for(needs, either.settings), "clay", "note") == "second"


def test_builds_started_together_make_one_environment(site):
    site.publish("reed")
    command = interpreter_for(site.needs("reed"), site.settings)
    builds = [site.start(command) for _ in range(3)]
    assert [build.communicate()[0] for build in builds] == [""] * 3
    assert site.is_ready(site.needs("reed"))
    assert prune(site.settings, {"job"}) == []


def test_a_build_is_spared_while_it_lives_and_redone_once_killed(site, tmp_path):
    project = make_project(site.chords / "lib", "clay")
    backend = (project / "backend.py").read_text()
    started = tmp_path / "started"
    (project / "backend.py").write_text(f"import time; open({str(started)!r}, 'w'); time.sleep(99)")
    needs = site.needs("./lib")
    build = site.start(interpreter_for(needs, site.settings))
    while not started.exists():
        assert build.poll() is None
        time.sleep(0.02)
    assert prune(site.settings, set()) == []
    os.killpg(build.pid, signal.SIGKILL)
    build.communicate()
    assert not site.is_ready(needs)
    (project / "backend.py").write_text(backend)
    assert site.value(site.build(needs), "clay") == "1.0"
    assert len(prune(site.settings, {"job"})) == 1


def test_a_moved_home_is_rebuilt_with_the_same_versions(site, tmp_path):
    site.publish("reed", "1.0")
    site.build(site.needs("reed"))
    site.publish("reed", "2.0")
    site.move_to(site.home.rename(tmp_path / "elsewhere"))
    python = site.build(site.needs("reed"))
    assert python.executable.startswith(str(site.home))
    assert site.value(python, "reed") == "1.0"


@pytest.mark.parametrize("damaged", ["*/pyvenv.cfg", "*.json"])
def test_a_damaged_environment_is_rebuilt(site, damaged):
    site.publish("reed")
    site.build(site.needs("reed"))
    next(Path(site.settings.var, "envs").glob(damaged)).write_text("")
    assert site.value(site.build(site.needs("reed")), "reed") == "1.0"


def test_a_token_in_a_url_is_neither_shown_nor_on_a_command_line(site):
    needs = site.needs("reed @ https://me:s3cret@127.0.0.1/reed.whl")
    command = interpreter_for(needs, site.settings)
    assert command.setup == "installing reed @ https://127.0.0.1/reed.whl"
    assert "s3cret" not in " ".join(command.argv)
