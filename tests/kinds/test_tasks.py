import json
import shutil
import tarfile

import pytest

import ocarina.discovery
from ocarina.discovery import discover
from ocarina.kinds import files_of
from ocarina.model.settings import Settings
from tests.support.home import is_running, wait_for

NOON = "2026-03-17 12:00:00"
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


def task(home, name, **members):
    return home.write(f"{name}/task.json", json.dumps(members, indent=1)).parent


def chords_of(home):
    return discover(Settings(str(home.path), inherited=home.variables))


def test_a_folder_is_one_chord_that_keeps_its_dots_and_hides_what_is_in_it(home):
    folder = task(home, "sites/example.com", schedule="every hour", command="pwd -P")
    home.chord("sites/example.com/inner")
    task(home, "sites/example.com/deeper", schedule="every hour", command="true")
    task(home, "on-demand", command="true")
    home.tick(NOON)
    [run] = home.history()
    assert (run["chord"], run["output"]) == ("sites/example.com", f"{folder.resolve()}\n")
    assert list(chords := chords_of(home)) == ["on-demand", "sites/example.com"]
    assert files_of(chords["sites/example.com"], None) == [str(folder)]


def test_it_gets_its_input_and_only_the_exposed_variables_and_its_env_file_is_left_alone(home):
    home.write(".env", "PREFIX=moo\nHIDDEN=no\n")
    own = home.write("cow/.env", "OWN=mine\n")
    command = '. ./.env; printf "%s " "$INPUT" "$PREFIX" "${HIDDEN-unset}" "$OWN"'
    task(home, "cow", input='say "å"\n$HOME', exposeEnv=["PREFIX"], command=command)
    home.run("run", "cow")
    assert home.history()[0]["output"] == '"say \\"å\\"\\n$HOME" moo unset mine '
    assert own.read_text() == "OWN=mine\n"


def test_an_eof_line_decides_and_otherwise_the_status(home):
    commands = {
        "json": ("""echo 'EOF: {"a": 1}'; exit 4""", "success", {"a": 1}),
        "text": (["printf", "EOF: it's $HOME"], "success", "it's $HOME"),
        "bare": ("printf 'EOF\\r\\n'; exit 4", "success", None),
        "error": ("echo EOFError; exit 4", "failed_final", None),
        "stderr": ("echo 'EOF: 1' >&2; exit 4", "failed_final", None),
        "lingers": ("echo $$ > pid; echo 'EOF: 2'; exec sleep 300", "success", 2),
    }
    for name, (command, _, _) in commands.items():
        task(home, name, schedule="hourly", command=command)
    home.tick(NOON, status=1)
    found = {run["chord"]: (run["outcome"], run["result"]) for run in home.history()}
    assert found == {name: expected[1:] for name, expected in commands.items()}
    wait_for(lambda: not is_running(home.read("lingers/pid")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"command": "true",\n}', "line 3: this is not JSON"),
        ('{\n"comand": "true"}', "line 2: unknown option 'comand'. Did you mean"),
        ('{"command": "true",\n"timeout": "soon"}', "line 2: option 'timeout'"),
        ('{\n\n"command": ["sleep", 1]}', "line 3: `command` must be"),
        ('{"command": " "}', "line 1: `command` must be"),
        ('{"command": "true"}}', "line 1: more text follows"),
        ("[]", "line 1: expected an object"),
        ("{}", "there is nothing to run"),
    ],
)
def test_a_mistake_names_the_file_line_and_key(home, text, words):
    home.write("job/task.json", text)
    fault = chords_of(home)["job"].fault
    assert fault.startswith(str(home.chords / "job/task.json"))
    assert words in fault


def test_a_file_saved_on_windows_means_the_same(home):
    home.write("job/task.json", '\ufeff{\r\n"command": "true",\r\n"retries": 2\r\n}\r\n')
    assert chords_of(home)["job"].options.retries == 2


def test_a_task_file_loose_among_the_chords_hides_none_of_them(home):
    home.write("task.json", '{"command": "true"}')
    home.chord("other")
    chords = chords_of(home)
    assert "needs a folder of its own" in chords["task"].fault
    assert not chords["other"].fault


@pytest.mark.parametrize("part", ["", "task.json", "package.json"])
def test_a_world_writable_task_is_broken_even_once_cached(home, part, monkeypatch):
    monkeypatch.setattr(ocarina.discovery, "SETTLES_NS", 0)
    folder = task(home, "job")
    assert "nothing to run" in chords_of(home)["job"].fault
    home.write("job/package.json", '{"scripts": {"start": "true"}}')
    assert not chords_of(home)["job"].fault
    (folder / part).chmod(0o777)
    assert chords_of(home)["job"].fault.startswith(f"{folder / part} can be changed by any user")


def test_a_missing_program_fails_that_task_alone_and_is_named(home):
    for name in ("image", "node"):
        task(home, name, schedule="hourly")
    home.write("image/Dockerfile", "FROM scratch")
    home.write("node/package.json", '{"scripts": {"start": "node ."}}')
    task(home, "list", schedule="hourly", command=["no-such-program"])
    task(home, "well", schedule="hourly", command="echo")
    home.tick(NOON, status=1, variables={"PATH": str(home.path / "tmp")})
    errors = {run["chord"]: run["error"] and run["error"]["message"] for run in home.history()}
    assert errors.pop("well") is None
    assert {name: message.partition(" is not")[0] for name, message in errors.items()} == {
        "image": "The program docker or podman",
        "list": "The program no-such-program",
        "node": "The program npm",
    }


def pack(home, folder, word):
    source = home.path / "package"
    source.mkdir(exist_ok=True)
    (source / "package.json").write_text('{"name": "reed", "version": "1.0.0"}')
    (source / "index.js").write_text(f"module.exports = {word!r}")
    with tarfile.open(folder / "reed.tgz", "w:gz") as archive:
        archive.add(source, "package")


@needs_npm
def test_node_packages_are_installed_once_and_again_when_their_inputs_change(home):
    home.variables["npm_config_offline"] = "true"
    folder = task(home, "cow say", input="hi")
    scripts = {"start": "node index.js", "postinstall": "echo >> installs"}
    package = {"scripts": scripts, "dependencies": {"reed": "file:reed.tgz"}}
    home.write("cow say/package.json", json.dumps(package))
    home.write("cow say/Dockerfile", "FROM scratch")
    home.write("cow say/index.js", "console.log(`EOF: [${process.env.INPUT},${require('reed')}]`)")

    def play():
        home.run("run", "cow say")
        return home.history()[-1]["result"], home.read("cow say/installs").count("\n")

    pack(home, folder, 1)
    assert play() == (["hi", 1], 1)
    (folder / "package.json").touch()
    assert play() == (["hi", 1], 1)
    pack(home, folder, 2)
    assert play() == (["hi", 2], 2)
    assert not (folder / "package-lock.json").exists()


@needs_npm
def test_a_failed_install_says_why_and_is_tried_again(home):
    home.variables["npm_config_offline"] = "true"
    task(home, "job", command="echo played")
    home.write("job/package.json", '{"scripts": {"preinstall": "cat needed.txt"}}')
    home.run("run", "job", status=1)
    error = home.history()[0]["error"]
    assert error["kind"] == "environment"
    assert "needed.txt" in error["message"]
    home.write("job/needed.txt", "")
    assert "played" in home.run("run", "job").stdout
