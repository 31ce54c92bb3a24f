"""One chord must never cost another its run. All of these share one folder and one tick."""

import os

import psutil
import pytest

from tests.support.home import Home, is_running, wait_for

MISDEEDS = {
    "raise": "raise ValueError('boom')",
    "exit": "sys.exit(3)",
    "hard-exit": "os._exit(4)",
    "segfault": "os.kill(os.getpid(), 11)",
    "loop": "while True: time.sleep(0.1)",
}
FLOOD = "for _ in range(200): sys.stdout.buffer.write({} * 2**20)"
STUBBORN = """
    import signal
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for leave in (False, True):
        if not os.fork():
            if leave:
                os.setsid()
            if not os.fork():
                print(os.getpid(), file=open("stubborn.pids", "a"), flush=True)
                time.sleep(300)
            os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    time.sleep(300)
"""
BACKGROUND = """
    import subprocess
    loop = "while [ ! -e enough ]; do echo more || exit; echo >> alive; sleep 0.05; done"
    subprocess.Popen(["sh", "-c", loop])
"""


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("street") / "a home")
    for name, code in MISDEEDS.items():
        home.chord(f"import-{name}", when="bool(1)", top=code)
        home.chord(f"ask-{name}", when="misbehave()", top=f"def misbehave():\n    {code}")
        home.chord(f"main-{name}", code, timeout=1 if name == "loop" else None)
    home.chord("due-import-raise", top="import no_such_module")
    home.chord("due-import-exit", top="os._exit(0)")
    home.chord("rule-raise", when="now.isDay('Someday')")
    home.chord("rule-brackets", when="now.isDaily")
    home.write("syntax.py", "def shouldRun(now)\n")
    home.write("python2.py", "def shouldRun(now):\n    print 'hi'\n")
    home.write("no-main.py", "def shouldRun(now):\n    return True\n")
    huge = "0x" + "f" * 4000
    home.chord("deep-result", "r = []\nfor _ in range(200): r = [r]\nreturn r")
    home.chord("huge-input", top=f"chord = {{'input': {huge}}}")
    home.chord("huge-rule", when=f"now.hour < {huge}")
    home.chord("odd-webhook", webhook="http://127.0.0.1/\udce9")
    home.chord("generator", "yield 1")
    home.chord("input", "input()")
    home.chord("flood-lines", FLOOD.format(r"b'\n'"))
    home.chord("flood-one-line", "print('first');" + "sys.stdout.flush()\n" + FLOOD.format("b'x'"))
    home.chord("flood-invalid", FLOOD.format(r"b'\xff'"))
    home.chord("background", BACKGROUND)
    home.chord("stubborn", STUBBORN, timeout=2)
    home.chord("meddler", "os.chdir('/'); os.environ.clear(); os.environ['LEFT'] = '1'; return 1")
    home.chord("meddler-now", "core.run.now.hour = 99")
    home.chord("not-json", "return {1, }")
    home.chord("a-remover", "os.remove('removed.py')")
    home.chord("removed")
    (home.chords / "loop").symlink_to(".")
    (home.chords / "ring.py").symlink_to("ring.py")
    for name in ("with space", "with.dot", "räksmörgås", "email", "random", "test"):
        home.chord(name, "import email.message, random; return random.choice([core.run.name])")
    text = "def shouldRun(now):\n    return True\ndef main():\n    return 'é'\n"
    (home.chords / "bom.py").write_bytes(text.encode("utf-8-sig"))
    (home.chords / "crlf.py").write_bytes(text.replace("\n", "\r\n").encode())
    (home.chords / "latin.py").write_bytes(f"# coding: latin-1\n{text}".encode("latin-1"))
    home.chord("zz-good", "return [os.getcwd(), os.environ.get('LEFT'), core.run.now.hour]")

    with open(os.devnull, "w") as nowhere:
        tick = home.start(at="2026-03-17T11:00", stdout=nowhere, stderr=nowhere)
    home.peak_mib = 0
    wait_for(lambda: _watch(home, tick), 170)
    assert tick.returncode == 1
    rows = home.history()
    home.rows = {row["chord"]: row for row in rows}
    assert len(home.rows) == len(rows)
    yield home
    home.write("enough", "")
    home.close()


def _watch(home, tick):
    if tick.poll() is None:
        home.peak_mib = max(home.peak_mib, psutil.Process(tick.pid).memory_info().rss >> 20)
    return tick.returncode is not None


pytestmark = pytest.mark.xdist_group("street")


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("import-raise", "load", "ValueError: boom"),
        ("import-exit", "load", "sys.exit(3)"),
        ("import-hard-exit", "load", "status 4"),
        ("import-segfault", "load", "SIGSEGV"),
        ("import-loop", "timeout", "more than 30 s"),
        ("ask-raise", "exception", "ask-raise.py, line 4"),
        ("ask-exit", "exit", "sys.exit(3)"),
        ("ask-hard-exit", "exit", "status 4"),
        ("ask-segfault", "signal", "SIGSEGV"),
        ("ask-loop", "timeout", "more than 30 s"),
        ("main-raise", "exception", "ValueError: boom"),
        ("main-exit", "exit", "sys.exit(3)"),
        ("main-hard-exit", "exit", "status 4"),
        ("main-segfault", "signal", "SIGSEGV"),
        ("main-loop", "timeout", "after 1s"),
        ("due-import-raise", "load", "no_such_module"),
        ("due-import-exit", "load", "while the file was being imported"),
        ("rule-raise", "exception", "rule-raise.py, line 5"),
        ("rule-brackets", "exception", "Add the brackets"),
        ("syntax", "load", "syntax.py, line 1"),
        ("python2", "load", "Python 2"),
        ("no-main", "load", "no function called main"),
        ("deep-result", "exception", "nested more than 100 deep"),
        ("huge-input", "load", "4,000 digits"),
        ("huge-rule", "load", "it cannot be read"),
        ("odd-webhook", "load", "expected a URL"),
        ("generator", "exception", "not yield"),
        ("input", "exception", "EOFError"),
        ("stubborn", "timeout", "after 2s"),
        ("meddler-now", "exception", "AttributeError"),
        ("removed", "load", "was removed"),
        ("ring", "load", "cannot be read"),
    ],
)
def test_each_failure_is_its_own_row(street, name, kind, words):
    row = street.rows[name]
    assert (row["outcome"], row["error"]["kind"]) == ("failed_final", kind)
    assert words in row["error"]["message"]


def test_the_good_chord_ran_untouched(street):
    assert street.rows["zz-good"]["result"] == [str(street.chords), None, 11]
    assert street.rows["meddler"]["result"] == 1


def test_odd_names_and_encodings_work(street):
    for name in ("with space", "with.dot", "räksmörgås", "email", "random", "test"):
        assert street.rows[name]["result"] == name
    assert [street.rows[name]["result"] for name in ("bom", "crlf", "latin")] == ["é"] * 3


def test_a_result_that_is_not_json_becomes_its_repr(street):
    assert street.rows["not-json"]["result"] == "{1}"


def test_floods_are_cut_and_cost_no_memory(street):
    for name in ("flood-lines", "flood-one-line", "flood-invalid"):
        assert street.rows[name]["outcome"] == "success"
        assert 256 * 1024 < len(street.rows[name]["output"]) < 257 * 1024
    assert street.rows["flood-one-line"]["output"].startswith("first\nxxx")
    assert 0 < street.peak_mib < 60


def test_a_background_child_goes_on_writing_after_the_tick(street):
    assert street.rows["background"]["outcome"] == "success"
    so_far = len(street.read("alive"))
    assert wait_for(lambda: len(street.read("alive")) > so_far + 2)


def test_a_timeout_ends_grandchildren_that_ignore_term_or_leave_the_session(street):
    pids = street.read("stubborn.pids").split()
    assert len(pids) == 2
    assert not any(map(is_running, pids))


def test_no_run_folder_is_left(street):
    assert not list((street.path / "var" / "runs").iterdir())
