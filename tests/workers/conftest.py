import shutil
import subprocess

import pytest

from tests.support.home import Home, wait_for


class Cluster:
    """A home, a Redis, and workers that each have a home of their own."""

    def __init__(self, home, redis, folder):
        self.home, self.redis, self.folder = home, redis, folder
        self.settings = {"broker": redis.url, "secret": "a-long-enough-secret", "wait": 60}
        self.homes = {}
        self.configure()

    def configure(self, sections=None, **settings):
        self.settings |= settings
        self.home.configure(workers=self.settings, **sections or {})

    def worker(self, name="w1", queue="gpu", slots=2, variables=None, **settings):
        """Returns its process once it is listening."""
        if name not in self.homes:
            self.homes[name] = Home(self.folder / name)
        self.homes[name].configure(workers=self.settings | settings)
        arguments = ("worker", "--debug", "--queue", queue, "--name", name, "--slots", slots)
        with open(self.folder / f"{name}.log", "w") as log:
            process = self.homes[name].start(
                *arguments, variables=variables, stdout=log, stderr=subprocess.STDOUT
            )
        wait_for(lambda: "Listening on" in self.log(name) or process.poll() is not None, 60)
        assert process.poll() is None, self.log(name)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def gated_chord(self, name="job", after_gate="pass", **options):
        """It notes each start, then waits for `open_gate`."""
        body = f"""
            with open({str(self.folder / "starts")!r}, "a") as file:
                print(os.getpid(), file=file)
            while not os.path.exists({str(self.folder / "gate")!r}):
                time.sleep(0.02)
            {after_gate}
        """
        self.home.chord(name, body, **{"worker": "gpu", **options})

    def open_gate(self):
        (self.folder / "gate").touch()

    def starts(self):
        path = self.folder / "starts"
        return path.read_text().split() if path.exists() else []

    def tick_until(self, chord, outcomes, at=None):
        """Ticks as cron would. Returns all that they wrote to stderr."""
        texts = []

        def tick():
            texts.append(self.home.tick(at, status=None).stderr)
            return self.home.outcomes(chord) == outcomes

        wait_for(tick, 60)
        return "".join(texts)


@pytest.fixture
def redis(tmp_path):
    pytest.importorskip("celery", reason="the workers extra is not installed")
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    from tests.support.redis import RedisServer

    server = RedisServer(tmp_path)
    yield server.start()
    server.stop()


@pytest.fixture
def cluster(home, redis, tmp_path):
    made = Cluster(home, redis, tmp_path)
    yield made
    made.open_gate()
    for name, its_home in made.homes.items():
        its_home.close()
        print(f"--- {name}\n{made.log(name)}")
