"""Every verb and route on a varied home of ten times the usual size, beside the usual size.

`uninstall`, `worker` and signing in are left out, as they read neither chords nor history. So are
the dashboard's buttons, which do what the routes under /api do.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial
from itertools import count

import psutil

from benchmarks.harness import Bench, Job, Row, Sample, Target, _show
from benchmarks.serving import Client, serving
from benchmarks.varied_home import DAYS, ORDINARY, varied_home
from tests.support.home import Home

_USUAL = 100
_GROWS = Target("within 12x", 12)
"""For work that is ten times as large, with a margin for noise."""
_STAYS = Target("within 2x", 2)

_YESTERDAY, _NEXT_WEEK, _LONG_AGO = (date.today() + timedelta(days) for days in (-1, 7, -60))
_DRY_RUN = f"--dry-run --tweak {_NEXT_WEEK}T09:00"
_FORECAST = f"next --until {_NEXT_WEEK} --json"
_VERBS = {
    _DRY_RUN: _GROWS,
    "status": _GROWS,
    f"status {ORDINARY}": _STAYS,
    "next": _GROWS,
    _FORECAST: _GROWS,
    f"next {ORDINARY} --calendar": _STAYS,
    "history --limit 20": _STAYS,
    f"history {ORDINARY} --output": _STAYS,
    "history --outcome missed": _STAYS,
    f"history --outcome failed --since {_YESTERDAY}": _STAYS,
    f"history --until {_LONG_AGO}": _GROWS,
    "metrics": _GROWS,
    "check": _GROWS,
    f"check {ORDINARY}": _STAYS,
    f"run {ORDINARY}": _STAYS,
    f"stop {ORDINARY}": _STAYS,
    f"pause {ORDINARY}": _STAYS,
    f"resume {ORDINARY}": _STAYS,
    "envs": _STAYS,
    "install --print": _STAYS,
    "completion bash --names": _GROWS,
}
_SEE_THE_BROKEN_CHORD = ("", "check", "next", _DRY_RUN, _FORECAST)
_PAGES = {
    "/healthz": _STAYS,
    "/": _GROWS,
    "/?show=failing": _GROWS,
    "/timeline": _GROWS,
    f"/chords/{ORDINARY}": _STAYS,
    "/runs/RUN": _STAYS,
    "/api/chords": _STAYS,
    "/api/runs": _STAYS,
    "/api/runs?outcome=missed": _STAYS,
    "/api/runs/RUN": _STAYS,
    "/api/next": _GROWS,
    f"/api/next?until={_NEXT_WEEK}": _GROWS,
    "/metrics": _GROWS,
    "/hs": _GROWS,
}
_POSTS = (
    f"/api/chords/{ORDINARY}/pause",
    f"/api/chords/{ORDINARY}/resume",
    f"/api/chords/{ORDINARY}/run?wait=1",
    f"/api/run?job={ORDINARY}",
)
_numbers = count()


def rows(bench: Bench) -> Iterator[Row]:
    homes = [varied_home(bench.folder / str(size), size) for size in (10 * _USUAL, _USUAL)]

    def compare(name: str, target: Target, job: Callable[[Home], Job], times: int = 3) -> Row:
        samples = bench.measure(*map(job, homes), repetitions=times, warm_up=times > 1)
        return _row(name, target, *samples)

    for words, target in _VERBS.items():
        yield compare(words, target, partial(_verb, words=words), 1 if words == "check" else 3)
    yield from _route_rows(homes)
    yield compare("tick, nothing due", _GROWS, partial(_tick, seconds=0), 5)
    yield compare("tick, an hour's runs due", _GROWS, partial(_tick, seconds=3600))
    yield compare("tick after a month's outage", _GROWS, partial(_tick, seconds=30 * 86400), 1)
    yield compare("tick that prunes a day", _GROWS, _pruning_tick)
    yield compare("new", _STAYS, _new)
    yield compare("new --from-crontab", _GROWS, _import)
    yield compare("mv", _GROWS, _move)


def _row(name: str, target: Target, large: Sample, usual: Sample) -> Row:
    slower, larger = large.seconds / usual.seconds, large.peak_mib / usual.peak_mib
    return Row(
        f"Ten times the size: {name}",
        _show(large),
        f"usual size: {_show(usual)}",
        f"{slower:.1f}x the time, {larger:.1f}x the memory",
        target.text,
        max(slower, larger) <= target.highest_ratio,
    )


def _verb(home: Home, words: str) -> Job:
    command = [sys.executable, "-m", "ocarina", *words.split()]
    return Job(words, command, home.variables, status=int(words in _SEE_THE_BROKEN_CHORD))


def _tick(home: Home, seconds: int) -> Job:
    """It has that many seconds to decide."""

    def prepare() -> None:
        home.sql("DELETE FROM runs WHERE id > (SELECT value FROM meta WHERE key = 'filled')")
        home.sql("UPDATE marks SET at = ?, wall = NULL", int(time.time()) - seconds)

    def verify(_: str) -> None:
        new = "id > (SELECT value FROM meta WHERE key = 'filled') AND outcome = 'success'"
        assert not seconds or home.sql(f"SELECT 1 FROM runs WHERE {new}")

    return _verb(home, "")._replace(prepare=prepare, verify=verify)


def _pruning_tick(home: Home) -> Job:
    idle = _tick(home, 0)

    def prepare() -> None:
        assert idle.prepare
        idle.prepare()
        home.sql("UPDATE meta SET value = value - 86400 WHERE key = 'last_tick'")

    def verify(_: str) -> None:
        age = "(SELECT value FROM meta WHERE key = 'day') - min(day)"
        assert home.sql(f"SELECT {age} FROM runs WHERE chord = ?", ORDINARY) == [(DAYS,)]

    return idle._replace(prepare=prepare, verify=verify)


def _new(home: Home) -> Job:
    remove = partial((home.chords / "fresh.py").unlink, missing_ok=True)
    return _verb(home, "new fresh --schedule daily")._replace(prepare=remove)


def _import(home: Home) -> Job:
    table = home.path / "table"

    def prepare() -> None:
        table.write_text(f"30 2 * * * backup --set {next(_numbers)}\n")

    return _verb(home, f"new --from-crontab {table}")._replace(prepare=prepare)


def _move(home: Home) -> Job:
    def move_back() -> None:
        if (home.chords / "moved.py").exists():
            home.run("mv", "moved", ORDINARY)

    return _verb(home, f"mv {ORDINARY} moved")._replace(prepare=move_back)


def _route_rows(homes: list[Home]) -> Iterator[Row]:
    """A route's memory is the whole server's, after that route and those above it."""
    with ExitStack() as stack:
        servers, starts = [], []
        for home in homes:
            home.chord("sleeper", "time.sleep(60)", when=None)
            start = time.perf_counter()
            pid, port = stack.enter_context(serving(home.path, "--no-tick"))
            servers.append((psutil.Process(pid), Client(port)))
            starts.append(Sample(time.perf_counter() - start, _mib(servers[-1][0])))
        yield _row("serve, until it answers", _GROWS, *starts)

        def compare(name: str, target: Target, ask: Callable[[Client], object]) -> Row:
            times = 15 if target is _STAYS else 5  # The quick ones are the noisiest.
            rounds = [[_seconds(ask, client) for _, client in servers] for _ in range(times)]
            medians = map(statistics.median, zip(*rounds, strict=True))
            return _row(name, target, *map(Sample, medians, (_mib(its) for its, _ in servers)))

        for path, target in _PAGES.items():
            asked = path.replace("RUN", "50000")
            yield compare(f"GET {path}", target, partial(Client.ask, path=asked))
        for path in _POSTS:
            yield compare(f"POST {path}", _STAYS, partial(Client.ask, path=path, body={}))
        yield compare("POST /api/runs/RUN/stop, after a trigger", _STAYS, _start_and_stop)
        yield compare("POST /addNewJob", _GROWS, _add_job)


def _start_and_stop(client: Client) -> None:
    run = json.loads(client.ask("/api/chords/sleeper/run", {}))["id"]
    while json.loads(client.ask(f"/api/runs/{run}"))["outcome"] == "waiting":
        time.sleep(0.005)
    client.ask(f"/api/runs/{run}/stop", {})


def _add_job(client: Client) -> None:
    job = {"name": f"added{next(_numbers)}", "usedService": "SQS", "queue": "none"}
    client.ask("/addNewJob", job)


def _seconds(ask: Callable[[Client], object], client: Client) -> float:
    start = time.perf_counter()
    ask(client)
    return time.perf_counter() - start


def _mib(process: psutil.Process) -> float:
    return process.memory_info().rss / 2**20
