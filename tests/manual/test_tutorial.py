"""The tutorial and the README's first screen, typed into a terminal line by line."""

import os
import pty
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib import metadata

import pytest

from tests.manual.pages import DOCS, README, blocks, shows, transcript
from tests.support.crontab import give_crontab
from tests.support.home import CHECKOUT, instant
from tests.support.smtp import certificate, smtp_server
from tests.support.wheels import make_wheel, only_wheels_in

SHOWN_CLONE = "/home/me/ocarina"
SHOWN_DAY = "2027-03-24 10:30"

# The real launcher would build a .venv from the network. tests/bootstrap tries that part.
LAUNCHER = """#!{python} -P
import sys, time
sys.path.insert(0, {source!r})
from ocarina.cli import main
real = time.time
time.time = lambda: real() + {shift}
sys.exit(main(checkout={clone!r}))
"""
LENGTH = r"\d[\d.]*(?:ms|s|m|h|d)\b"
DIFFERS_BY_MACHINE = re.compile(
    rf"{LENGTH}(?: {LENGTH})?(?: ago)?|(?<=  )now\b|(?<=2027-03-24 )[\d:]+|(?<=returned )[\d.]+"
    r"|\S+(?= -IS )"
)
ERASED_LINE = re.compile(r"[^\r\n]*(?:\r\n\x1b\[\?25h\r\x1b\[1A|\r)\x1b\[2K")
STYLE = re.compile(r"\x1b\[[?\d;]*[a-zA-Z]")


class Terminal:
    def __init__(self, home):
        self.home, self._aliases = home, []
        give_crontab(home, ticks=None, writable=True)
        shutil.copy(CHECKOUT / "chords" / "example.py", home.chords)
        for folder in ("bin", "config"):
            (home.path / folder).mkdir()
        launcher = home.path / "bin" / "ocarina.py"
        shift = instant(SHOWN_DAY) - time.time()
        places = {"source": str(CHECKOUT), "clone": str(home.path)}
        launcher.write_text(LAUNCHER.format(python=sys.executable, shift=shift, **places))
        launcher.chmod(0o755)
        self.variables = home.variables | {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "200"}
        del self.variables["OCARINA_HOME"]

    def type(self, command):
        """What is on the screen afterwards."""
        if command.startswith("alias "):
            self._aliases.append(command)
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        argv = ["sh", "-c", "\n".join([*self._aliases, command])]
        process = subprocess.Popen(argv, cwd=self.home.path, env=self.variables, **streams)
        self.home.processes.append(process)
        os.close(theirs)
        printed = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while more := screen.read(4096):
                printed += more
        process.wait(60)
        text = STYLE.sub("", ERASED_LINE.sub("", printed.decode()))
        return text.replace(str(self.home.path), SHOWN_CLONE)


def same_everywhere(text):
    return f"START {DIFFERS_BY_MACHINE.sub('?', text)} END"


def repack(package, folder):
    """A wheel of a package that is installed here, so that no index is needed."""
    installed = metadata.distribution(package)
    files = {
        str(path): path.read_binary()
        for path in installed.files
        if path.parts[0] == package and path.suffix != ".pyc"
    }
    make_wheel(folder, package, installed.version, files=files)


@pytest.fixture
def mail(tmp_path):
    tls, authority = certificate(tmp_path)
    with smtp_server("starttls", tls, ("me@example.org", "your-password")) as server:
        server.authority = authority
        yield server


def with_local_servers(settings, mail, wheels):
    settings, count = re.subn(r"(?m)^server = .*", f"server = 127.0.0.1:{mail.port}", settings)
    assert count == 1
    variables = only_wheels_in(wheels) | {"SSL_CERT_FILE": mail.authority}
    return "\n".join([settings, "[environment]", *map(" = ".join, variables.items())])


def test_each_step_of_the_tutorial_prints_what_it_shows(home, mail, tmp_path):
    terminal = Terminal(home)
    repack("psutil", tmp_path / "wheels")
    for block in blocks(pages=[DOCS / "tutorial.md"]):
        if block.language == "console":
            for command, shown in transcript(block):
                printed = terminal.type(command)
                assert shows(*map(same_everywhere, (shown, printed))), f"$ {command}\n{printed}"
        elif block.language == "ini":
            text = with_local_servers(block.text, mail, tmp_path / "wheels")
            (home.path / block.file).write_text(text)
            del terminal.variables["TZ"]
        else:
            (home.path / block.file).write_text(block.text)
    subjects = [sent.message["Subject"].partition(" on ")[0] for sent in mail.mails]
    of_the_disk = "The disk is filling up"  # as it may be, on this machine
    assert [subject for subject in subjects if subject != of_the_disk] == [
        "Ocarina test",
        "disk failed",
        "disk has recovered",
    ]


def test_the_first_screen_of_the_readme(home):
    terminal = Terminal(home)
    (chord,), (commands,) = (blocks(kind, pages=[README]) for kind in ("python", "sh"))
    home.write("payday.py", chord.text)
    rehearse, test, install = commands.text.splitlines()
    printed = terminal.type(rehearse)
    assert "shouldRun() returned False for payday" in printed
    assert "Hello from the example chord" in printed
    assert os.access(CHECKOUT / test.split()[0], os.X_OK)
    assert "Added to your crontab" in terminal.type(install)
    assert terminal.type('bin/ocarina.py --tweak "2027-04-23 09:00"').strip() == "Payday"
