"""What a new user does with an installed Ocarina. The tests and the full matrix both do it."""

import shutil
import subprocess
from pathlib import Path

from ocarina.cli.crontab import CRON_PATH
from tests.server.serving import Server
from tests.support.crontab import give_crontab
from tests.support.home import CHECKOUT, Home, wait_for
from tests.support.wheels import make_wheel, only_wheels_in

GATE = """
open("started", "w").close()
while not os.path.exists("go"):
    time.sleep(0.02)
"""
MAILS_AND_FAILS = "import core.report; core.report.sendMail('a@example.org', 'Late', 'x'); 1 / 0"
_REPORTS = """
import reed
core.report.sendMail("a@example.org", f"Reed {reed.__version__}", "x")
return sys.version.split()[0]
"""


def call(*command, **options):
    """Returns its output, and shows that if it fails."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, text=True, **streams, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}"
    return done.stdout


class Origin:
    """A git repository with the files of this checkout that a clone would have."""

    def __init__(self, path):
        self.path = Path(path)
        names = call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT)
        for name in names.split("\0"):
            if (CHECKOUT / name).is_file():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CHECKOUT / name, self.path / name)
        call("git", "init", self.path)
        self._releases = 0
        self.release()

    def release(self, requirements=None):
        """Commits a new version."""
        self._releases += 1
        self.version = f"99.{self._releases}"
        (self.path / "ocarina/__init__.py").write_text(f'__version__ = "{self.version}"\n')
        if requirements:
            (self.path / "requirements.txt").write_text(f"{requirements}\n")
        call("git", "add", ".", cwd=self.path)
        author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
        call("git", *author, "commit", "--no-gpg-sign", "-m", self.version, cwd=self.path)


class InstalledHome(Home):
    """A home that is driven through `program`, with as few variables as cron gives."""

    def __init__(self, path, program, mail, **variables):
        super().__init__(path)
        self.program, self.mail = program, mail
        self.variables |= {"PATH": CRON_PATH, **variables}
        give_crontab(self, ticks=None)
        wheels = make_wheel(self.path / "wheels", "reed").parent
        self.configure(email=mail.settings, environment=only_wheels_in(wheels))

    def start(self, *arguments, variables=None, **options):
        return self._open([*self.program, *map(str, arguments)], variables, **options)

    def start_from_cron(self, line):
        command = line.split(maxsplit=5)[5]
        return self._open(["/bin/sh", "-c", command], {"OCARINA_HOME": "", "HOME": "/"})

    def subjects(self):
        return [mail.message["Subject"] for mail in self.mail.mails]

    def _open(self, argv, variables, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        variables = self.variables | (variables or {})
        self.processes.append(subprocess.Popen(argv, env=variables, cwd="/", text=True, **options))
        return self.processes[-1]


def use_and_upgrade(home, origin, upgrade, python=None):
    """`upgrade` installs the origin's newest release. `python` is the path of one for a chord."""
    line = home.run("install", "--print").stdout.strip()
    options = {"python": python} if python else {}
    home.chord("tune", _REPORTS, top="requirements = ['reed']", **options)
    tick = home.start_from_cron(line)
    _assert_ends_in_silence(tick, 0)
    assert home.subjects() == ["Reed 1.0"]
    [first] = home.history()
    assert not python or first["result"] == call(python, "-V").split()[1]
    _assert_dashboard_shows(home, "tune")

    home.chord("long", GATE + MAILS_AND_FAILS)
    tick = home.start_from_cron(line)
    wait_for((home.chords / "started").exists)
    origin.release()
    upgrade()
    (home.chords / "go").touch()
    _assert_ends_in_silence(tick, 1)
    assert home.outcomes("long") == ["failed_final"]
    assert "Late" in home.subjects()
    assert "ZeroDivisionError" in home.mail.mails[-1].text()

    assert home.run("--version").stdout == f"ocarina {origin.version}\n"
    (home.chords / "long.py").unlink()
    home.chord("later", _REPORTS, top="requirements = ['reed']")
    tick = home.start_from_cron(line)
    _assert_ends_in_silence(tick, 0)
    assert home.outcomes("later") == ["success"]
    assert home.history()[0] == first


def _assert_dashboard_shows(home, chord):
    server = Server(home, "--no-tick")
    for path in ("/", f"/chords/{chord}", "/metrics"):
        page = server.get(path)
        assert page.status_code == 200 and chord in page.text, server.log
    server.stop()


def _assert_ends_in_silence(tick, status):
    streams = tick.communicate(timeout=180)
    assert (streams, tick.returncode) == (("", ""), status), streams
