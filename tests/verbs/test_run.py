import json
import signal

import pytest

from tests.support.crontab import give_crontab
from tests.support.home import is_running, wait_for


@pytest.mark.parametrize(
    ("typed", "expected"),
    [('{"månad": [3]}', {"månad": [3]}), ("0", 0), ('"7"', "7"), ("a b", "a b"), ("", "")],
)
def test_input_is_json_or_else_text(home, typed, expected):
    home.chord("echo", "return core.run.input", when=None, input="default")
    assert home.json("run", "echo", "--input", typed)[0]["result"] == expected


@pytest.mark.parametrize("typed", ["{month: 3}", "[NaN]"])
def test_input_that_is_almost_json_is_refused(home, typed):
    home.chord("echo", when=None)
    assert "--input" in home.run("run", "echo", "--input", typed, status=2).stderr
    assert home.outcomes("echo") == []


def test_output_goes_to_stdout_and_the_summary_to_stderr(home):
    home.chord("hello", "print('hi'); return [1]", when="False")
    done = home.run("run", "hello")
    assert done.stdout == "hi\n"
    assert "hello succeeded in" in done.stderr
    assert "returned [1]" in done.stderr


def test_json_lists_the_attempts_and_nothing_else_is_on_stdout(home):
    home.chord("flaky", "print('trying'); 1 / 0", when=None, retries=1, retryDelay=0)
    done = home.run("run", "flaky", "--json", status=1)
    assert [row["outcome"] for row in json.loads(done.stdout)] == ["failed_final", "failed_retry"]
    assert "trying" in done.stderr


def test_cron_env_swaps_this_shells_variables_for_crons(home):
    give_crontab(home, "FROM_CRONTAB = 'yes'")
    home.configure(environment={"PATH": "/opt/bin:$PATH"})
    names = ("PATH", "FROM_SHELL", "FROM_CRONTAB")
    home.chord("show", f"return [os.getenv(name) for name in {names}]", when=None)
    home.variables["FROM_SHELL"] = "yes"
    assert home.json("run", "show")[0]["result"][1:] == ["yes", None]
    assert home.json("run", "show", "--cron-env")[0]["result"] == [
        "/opt/bin:/usr/bin:/bin",
        None,
        "yes",
    ]


def test_ctrl_c_ends_the_whole_tree_without_a_retry_or_a_traceback(home):
    body = "print(subprocess.Popen(['sleep', '300']).pid, flush=True); time.sleep(300)"
    home.chord("slow", body, when=None, top="import subprocess", retries=3)
    process = home.start(
        "run", "slow", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    child = process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    wait_for(lambda: not is_running(child))
    (row,) = home.history()
    assert (row["outcome"], row["error"]["kind"]) == ("failed_final", "interrupted")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("library", "library.py is no chord. Python needs a shouldRun"),
        ("jobs.yaml", "holds several chords. Name one: a, b."),
        ("tax", "Did you mean 'money/yearly/tax'?"),
        ("unlike", "`ocarina status` lists the chords"),
    ],
)
def test_a_name_that_is_no_chord_gets_a_hint_that_fits(home, typed, words):
    home.write("library.py", "def main(): pass")
    home.write("jobs.yaml", "jobs: [{id: a, command: 'true'}, {id: b, command: 'true'}]")
    home.chord("money/yearly/tax")
    assert words in home.run("run", typed, status=2).stderr
