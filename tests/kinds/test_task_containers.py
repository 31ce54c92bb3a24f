"""Against a fake engine, whose containers outlive their client as real ones do."""

import json
import re
import sys

import pytest

from tests.support.home import Home, is_running, wait_for

ENGINE = """
import json, os, shutil, signal, subprocess, sys
from pathlib import Path

state, arguments = Path(__file__).parent, sys.argv[1:]
with open(state / "calls", "a") as calls:
    print(json.dumps(arguments), file=calls)
image = state / "images"
match arguments:
    case ["build", "--tag", tag, context]:
        if "BROKEN" in Path(context, "Dockerfile").read_text():
            sys.exit("unknown instruction: BROKEN")
        shutil.rmtree(image / tag, ignore_errors=True)
        shutil.copytree(context, image / tag)
    case ["image", "inspect", tag]:
        sys.exit(not (image / tag).exists())
    case ["run", "--rm", "--pull=never", "--name", name, *options, tag]:
        variables = {name: os.environ[name] for name in options[1::2]}
        (state / "variables").write_text(json.dumps(variables))
        outsider = "/bin/sh run.sh & echo $! > $0"
        subprocess.run(["/bin/sh", "-c", outsider, state / name], cwd=image / tag, env=variables,
                       start_new_session=True)
        signal.pause() if (image / tag / "hangs").exists() else None
    case ["rm", "--force", name]:
        os.kill(int((state / name).read_text()), signal.SIGKILL)
    case _:
        sys.exit(125)
"""


class Engine:
    def __init__(self, folder, name="docker"):
        self.folder = folder
        folder.mkdir()
        (folder / name).write_text(f"#!{sys.executable}\n{ENGINE}")
        (folder / name).chmod(0o755)

    def calls(self, verb):
        lines = (self.folder / "calls").read_text().splitlines()
        return [call for call in map(json.loads, lines) if call[0] == verb]


def add_task(home, engine, script="", **options):
    home.variables["PATH"] = str(engine.folder)
    home.write("Cow's tråd.v2/task.json", json.dumps(options))
    home.write("Cow's tråd.v2/run.sh", script)
    return home.write("Cow's tråd.v2/Dockerfile", "FROM scratch\nCOPY . .\n").parent


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path / "engine")


@pytest.mark.parametrize("name", ["docker", "podman"])
def test_variables_reach_the_container_but_no_image_and_no_command_line(home, tmp_path, name):
    engine = Engine(tmp_path / "engine", name)
    folder = add_task(home, engine, input="secret 1", exposeEnv=["TOKEN", "UNSET"])
    home.write(".env", 'TOKEN="secret\\n2"\nHIDDEN=secret3\n')
    (folder / ".env").write_text("OWN=secret4\nTOKEN=loses\n")
    home.run("run", folder.name)
    variables = json.loads((engine.folder / "variables").read_text())
    assert variables == {"INPUT": '"secret 1"', "TOKEN": "secret\n2", "OWN": "secret4"}
    [image] = engine.folder.glob("images/localhost/*")
    assert re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", image.name)
    assert sorted(path.name for path in image.iterdir()) == [".env", "Dockerfile", "run.sh"]
    assert not any("secret" in p.read_text() for p in [*image.iterdir(), engine.folder / "calls"])
    assert (folder / ".env").read_text() == "OWN=secret4\nTOKEN=loses\n"


def test_an_image_is_built_again_only_when_it_is_stale_or_gone(home, engine):
    folder = add_task(home, engine)

    def builds_after_a_run():
        home.run("run", folder.name)
        return len(engine.calls("build"))

    assert builds_after_a_run() == 1
    add_task(home, engine, retries=1)
    assert builds_after_a_run() == 1
    (folder / "run.sh").write_text("true")
    assert builds_after_a_run() == 2
    (engine.folder / "images").rename(engine.folder / "pruned")
    assert builds_after_a_run() == 3


def test_a_failed_build_says_why_and_plays_no_older_image(home, engine):
    folder = add_task(home, engine)
    home.run("run", folder.name)
    (folder / "Dockerfile").write_text("BROKEN")
    home.run("run", folder.name, status=1)
    assert "unknown instruction: BROKEN" in home.history()[-1]["error"]["message"]
    assert len(engine.calls("run")) == 1


def test_a_container_that_lingers_or_times_out_is_removed(home, engine):
    for script, status in (("echo 'EOF: 7'", 0), ("", 1)):
        timeout = 3 if status else 60
        folder = add_task(home, engine, f"{script}\nexec /bin/sleep 100", timeout=timeout)
        (folder / "hangs").touch()
        home.run("run", folder.name, status=status)
        name = engine.calls("run")[-1][4]
        wait_for(lambda name=name: ["rm", "--force", name] in engine.calls("rm"))
        wait_for(lambda name=name: not is_running((engine.folder / name).read_text()))
    lingered, timed_out = home.history()
    assert (lingered["result"], timed_out["error"]["kind"]) == (7, "timeout")


def test_no_two_runs_share_a_container_and_no_two_homes_an_image(home, engine, tmp_path):
    other = Home(tmp_path / "other")
    for each in (home, home, other):
        each.run("run", add_task(each, engine).name)
    runs = engine.calls("run")
    assert len({call[4] for call in runs}) == 3
    assert len({call[-1] for call in runs}) == 2
