"""Every message that the page quotes is provoked, by making the mistake that it is about."""

import errno
import socket
import subprocess
import sys

from ocarina.engine.emergency import explain
from tests.manual.pages import DOCS, shows, terms
from tests.support.crontab import give_crontab
from tests.support.home import wait_for
from tests.support.http import free_port

NO_DAEMON = "import ocarina.engine.checks.ticks as ticks; ticks._DAEMONS = ()"
MISTAKES_IN_MAIN = (
    "import no_such_module",
    "input()",
    "os.kill(os.getpid(), 9)",
    "core.state['pair'] = (1, 2)",
    "core.report.sendMail('me@example.org', 'Subject', 'Body')",
    "os.environ['API_KEY']",
    "import subprocess; subprocess.run(['only-here'])",
)


def said(home, *arguments, **options):
    done = home.run(*arguments, status=None, **options)
    return done.stdout + done.stderr


def mistakes_in_chords(home):
    for number, body in enumerate(MISTAKES_IN_MAIN):
        home.chord(f"failing{number}", body)
    home.chord("slow", "time.sleep(60)", timeout=0.1)
    home.chord("needy", top="requirements = ['./gone']")
    home.chord("modern", python="3.99")
    home.chord("open").chmod(0o666)
    home.chord("never", when="now.isDaily() and now.hour == 9")
    home.chord("all_day", when="now.isBankDay()")
    home.chord("late", when=None, schedule="30 9 * * *")
    home.chord("often", when=None, schedule="every 5 minutes")
    home.write("misspelt.py", "def should_run(now): return True\ndef main(): pass")
    home.write("forgotten.sh", "#!/bin/sh").chmod(0o755)
    programs = give_crontab(home)
    (programs / "only-here").symlink_to("/bin/true")
    in_shell = {"API_KEY": "1", "TZ": "Pacific/Chatham", "UV_DEFAULT_INDEX": "http://127.0.0.1:9/"}
    yield said(home, "check", variables=in_shell)
    by_hand = [sys.executable, home.chords / "never.py"]
    yield subprocess.run(by_hand, env=home.variables, capture_output=True, text=True).stderr
    yield said(home, "run", "misspelt")
    yield said(home, "pause", "late")
    yield said(home)
    yield said(home, "status")
    for chord in home.chords.iterdir():
        chord.unlink()


def trouble_with_ticks(home):
    home.chord("hangs", "open('begun', 'w').close(); time.sleep(60)")
    home.chord("nightly", when=None, schedule="every day at 3am")
    tick = home.start(at="2027-03-24 09:00")
    wait_for((home.chords / "begun").exists)
    home.tick("2027-03-24 10:00")
    tick.kill()
    home.chord("hangs")
    wait_for(lambda: said(home, at="2027-03-25 08:00") and "running" not in home.outcomes("hangs"))
    yield said(home, "history")
    yield said(home, "status", at="2027-03-26 08:00")
    give_crontab(home, program="/gone/python")
    yield said(home, "check", at="2027-03-26 08:00", prelude=NO_DAEMON)
    give_crontab(home, ticks=None)
    yield said(home, "check", at="2027-03-26 08:00")


def trouble_with_the_home(home):
    home.configure(email={"server": f"127.0.0.1:{free_port()}", "from": "me@example.org"})
    home.chord("bad", "1 / 0")
    said(home, "run", "bad")
    yield said(home, "status")
    for mistake in ({"paralel": 2}, {"parallel": "many"}, {}):
        home.configure(ocarina=mistake)
        yield said(home, "history")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        yield said(home, "serve", "--port", taken.getsockname()[1])
    home.sql("PRAGMA user_version = 999")
    yield said(home, "status")
    (home.path / "var" / "ledger.sqlite").write_bytes(b"not a ledger" * 500)
    yield said(home)
    yield explain(OSError(errno.ENOSPC, "No space left on device"), None)


def test_the_quoted_messages_are_what_ocarina_says(home):
    troubles = (mistakes_in_chords, trouble_with_ticks, trouble_with_the_home)
    lines = [line for provoke in troubles for text in provoke(home) for line in text.splitlines()]
    quoted = terms(DOCS / "troubleshooting.md")
    assert quoted
    assert [text for text in quoted if not any(shows(text, line) for line in lines)] == []
