"""Seeded KILLs of real processes, each followed by a tick and a check of all the promises."""

import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import psutil

from tests.faults import orchestra, promises
from tests.faults.orchestra import FIRST_HOUR, HOUR
from tests.support.home import Home
from tests.support.smtp import smtp_server

# After which step the moments of each phase lie, and within how many more.
_PHASES = {
    "creation": ("sqlite3.connect", 45),
    "migration": ("ALTER TABLE", 6),
    "send": ("smtplib.connect", 20),
    "recovery": ("fcntl.flock", 60),
    "overlap": ("BEGIN", 200),
}
_USUAL_KILLS = {
    ("tick", "any step"): 7,
    ("tick", "overlap"): 2,
    ("tick", "send"): 2,
    ("tick", "recovery"): 2,
    ("tick", "install"): 1,
    ("serve", "any step"): 3,
    ("serve", "send"): 1,
    ("serve", "install"): 0.3,
    ("parent", "run"): 2,
    ("parent", "install"): 0.7,
    ("chord", "run"): 3,
    ("chord", "install"): 1,
    ("all three", "run"): 2,
    ("all three", "install"): 1,
}
"""Victim and phase, with their weights. During an install, the chord is its installer."""
KILLS = (*_USUAL_KILLS, ("tick", "migration"), ("serve", "migration"))
_KILLS_IN_ONE_HOME = 20
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
_SECONDS_INTO = {"run": 0.02, "install": 0.12}


class Trial:
    def __init__(self, home, mail, seed):
        orchestra.fill(home, mail)
        self.home, self.mail = home, mail
        self.random = random.Random(seed)
        self.kills = Counter()
        """Only those that met a live process."""
        self._now = FIRST_HOUR + 5
        self._release = ""
        self._steps_in_a_tick = 0

    def begin(self, victim="tick"):
        """Kills the home's first process as it creates the ledger, and then measures a tick."""
        self._strike(victim, "creation")
        self.heal()
        self._next_hour()
        counting = "from tests.faults import planted; planted.count_steps()\n"
        self._steps_in_a_tick = int(self._tick(counting).stdout.split()[-1])

    def kill(self, victim, phase):
        """Tries in one hour after another, until a KILL has met a live process."""
        for _ in range(20):
            if phase == "recovery":
                self.kill("tick", "any step")
            elif phase == "install":
                self.heal()
                shutil.rmtree(self.home.path / "var/envs")
            elif phase == "migration":
                self._release = "from tests.faults import planted; planted.as_next_release()\n"
            if phase != "recovery":
                self._next_hour()
            if self._strike(victim, phase) or phase == "migration":
                return
        raise AssertionError(f"No KILL met the {victim} during {phase}.")

    def kill_at_random(self, most):
        choose = self.random
        self.begin(choose.choice(["tick", "tick", "serve"]))
        plan = choose.choices(list(_USUAL_KILLS), _USUAL_KILLS.values(), k=_KILLS_IN_ONE_HOME)
        plan.insert(choose.randrange(10), (choose.choice(["tick", "serve"]), "migration"))
        for victim, phase in plan:
            if self.kills.total() < most:
                self.kill(victim, phase)
                self.heal()

    def heal(self):
        self._now += 60
        self._tick()
        broken = promises.broken(self.home, self.mail, self._now)
        assert not broken, "\n".join(broken)

    def _next_hour(self):
        """Now and then one goes by with no tick, so that times are merged and missed."""
        self._now += self.random.choices([1, 2, 3], [12, 1, 1])[0] * HOUR - self._now % HOUR + 5

    def _tick(self, prelude=""):
        done = self.home.tick(self._now, prelude=self._release + prelude, status=None)
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
        return done

    def _strike(self, victim, phase):
        verb = ("serve", "--port", 0) if victim == "serve" else ()
        is_planted = phase not in _SECONDS_INTO
        prelude = self._release + (self._planting(phase) if is_planted else "")
        process = self.home.start(*verb, at=self._now, prelude=prelude, **_QUIET)
        # These find its runs alive, or dead, or dying.
        others = [self._start_later() for _ in range(2 if phase == "overlap" else 0)]
        has_met = not is_planted and self._kill_from_outside(process, victim, phase)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5 if verb else 120)
        if verb and process.poll() is None:  # It is idle, and its moment would be long in coming.
            process.terminate()
        for started in (process, *others):
            started.wait(120)
        if has_met := has_met or process.returncode == -signal.SIGKILL:
            self.kills[victim, phase] += 1
        return has_met

    def _start_later(self):
        time.sleep(self.random.uniform(0, 0.15))
        return self.home.start(at=self._now + 1, prelude=self._release, **_QUIET)

    def _planting(self, phase):
        cue, steps = _PHASES.get(phase, ("", self._steps_in_a_tick))
        # A delay lands the KILL inside a step, such as a commit.
        delay = self.random.choice([0, self.random.uniform(0, 0.003)])
        arguments = cue, self.random.randrange(steps), delay
        return f"from tests.faults import planted; planted.die_after{arguments!r}\n"

    def _kill_from_outside(self, process, victim, phase):
        delay = self.random.choice([0, 1, 1]) * self.random.uniform(0, _SECONDS_INTO[phase])
        skipped = self.random.randrange(7) if phase == "run" else 0
        with suppress(psutil.NoSuchProcess):
            if chord := self._await_chord(process, phase, skipped):
                three = [psutil.Process(process.pid), psutil.Process(chord.ppid()), chord]
                if three[1].ppid() != process.pid:
                    return False
                time.sleep(delay)
                chosen = {"parent": three[1:2], "chord": three[2:], "all three": three}
                return sum(map(_kill, chosen.get(victim, three[:1]))) > 0
        return False

    def _await_chord(self, process, phase, skipped):
        """The process of a run that has just begun, or of an install that has made its folder."""
        var = self.home.path / "var"
        name = "main.pid" if phase == "run" else "setup.pid"
        seen = set(var.glob(f"runs/*/{name}"))
        while process.poll() is None:
            time.sleep(0.002)
            if phase == "install" and not any(var.glob("envs/*/")):
                continue
            with suppress(FileNotFoundError):
                for path in set(var.glob(f"runs/*/{name}")) - seen:
                    if (pid := path.read_text().strip()).isdecimal():
                        seen.add(path)
                        if (skipped := skipped - 1) < 0:
                            return psutil.Process(int(pid))
        return None


def _kill(process):
    with suppress(psutil.NoSuchProcess):
        if process.status() != psutil.STATUS_ZOMBIE:
            process.kill()
            return True
    return False


@contextmanager
def trial_in(folder, seed):
    with smtp_server() as mail, closing(Home(folder)) as home:
        yield Trial(home, mail, seed)


def kill_many(folder, count, seed=0):
    """Yields, for one fresh home after another, its kills and the first promises broken in it."""
    while count > 0:
        seed += 1
        broken = []
        with trial_in(folder / f"seed-{seed}", seed) as trial:
            try:
                trial.kill_at_random(count)
                shutil.rmtree(trial.home.path)
            except AssertionError as error:
                broken = [f"seed {seed}: {line}" for line in str(error).splitlines()]
        count -= max(trial.kills.total(), 1)
        yield trial.kills, broken
