"""Start delay, and idle memory and CPU, with 1,000 chords, beside APScheduler and yacron."""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import psutil

from benchmarks.harness import Bench, Row, figure
from benchmarks.homes import make_home
from benchmarks.serving import Client, install_rivals, running, serving, wait_until

_CHORDS = 1000
_SETTLING = 10
_PULSE = """
import time
chord = {{"schedule": "every second"}}
def main(now):
    print(time.time() - now.datetime.timestamp(), file=open({log!r}, "a"))
"""
# It too starts a process for each run, as a scheduler of scripts must.
_APSCHEDULER = """
import subprocess, sys
from apscheduler.schedulers.blocking import BlockingScheduler
from apscheduler.triggers.cron import CronTrigger
scheduler = BlockingScheduler()
for line in {lines!r}:
    scheduler.add_job(print, CronTrigger.from_crontab(line))
for log in sys.argv[1:]:
    code = f"import time; print(time.time() % 1, file=open({{log!r}}, 'a'))"
    scheduler.add_job(subprocess.run, "cron", [[sys.executable, "-c", code]], second="*")
scheduler.start()
"""


def rows(bench: Bench) -> Iterator[Row]:
    # Each at its own minute of a month that is half a year away, so that none is due.
    month = (time.localtime().tm_mon + 5) % 12 + 1
    lines = [f"{number % 60} {number // 60} 1 {month} *" for number in range(_CHORDS)]
    source = "chord = {{'schedule': {!r}}}\ndef main():\n    pass\n"
    files = {f"c{number}.py": source.format(line) for number, line in enumerate(lines)}
    home = make_home(bench.folder / "home", files)
    rivals = install_rivals(bench.folder / "rivals")
    apscheduler = [rivals / "python", "-c", _APSCHEDULER.format(lines=lines)]
    jobs = "".join(
        f"  - name: c{number}\n    command: 'true'\n    schedule: {json.dumps(line)}\n"
        for number, line in enumerate(lines)
    )
    (bench.folder / "yacron.yaml").write_text(f"jobs:\n{jobs}")

    with ExitStack() as stack:
        pid, port = stack.enter_context(serving(home))
        pids = [pid, stack.enter_context(running(apscheduler))]
        yacron = [rivals / "yacron", "-c", bench.folder / "yacron.yaml"]
        pids.append(stack.enter_context(running(yacron)))
        yield from _idle([psutil.Process(pid) for pid in pids], 20 if bench.quick else 120)
        Client(port).ask("/")
        yield figure("serve after showing the overview, memory", _mib(psutil.Process(pid)), "MiB")

    count, ours, theirs = 20 if bench.quick else 200, bench.folder / "ours", bench.folder / "theirs"
    make_home(home, {"pulse.py": _PULSE.format(log=str(ours))})
    delay = _delay(serving(home), ours, count)
    rival = _delay(running([*apscheduler, theirs]), theirs, count)
    name = f"start delay of {count} runs among {_CHORDS:,} chords, 99th percentile"
    yield figure(name, delay, "ms", at_most=100, baseline=f"APScheduler: {rival:.0f} ms")


def _idle(processes: list[psutil.Process], seconds: int) -> Iterator[Row]:
    time.sleep(_SETTLING)
    wait_until(lambda: all(process.cpu_percent(0.5) < 10 for process in processes))
    before = [sum(process.cpu_times()[:2]) for process in processes]
    time.sleep(seconds)
    cpu = [
        100 * (sum(process.cpu_times()[:2]) - used) / seconds
        for process, used in zip(processes, before, strict=True)
    ]
    memory = list(map(_mib, processes))
    beside, name = "APScheduler: {1:.{0}f}, yacron: {2:.{0}f}", f"serve idle, {_CHORDS:,} chords"
    row = figure(f"{name}, memory", memory[0], "MiB", baseline=beside.format(0, *memory[1:]))
    yield row._replace(target="under yacron", met=memory[0] < memory[2])
    yield figure(f"{name}, CPU", cpu[0], "% of a core", baseline=beside.format(2, *cpu[1:]))


def _mib(process: psutil.Process) -> float:
    family = (process, *process.children(recursive=True))
    return sum(member.memory_info().rss for member in family) / 2**20


def _delay(scheduler: AbstractContextManager[object], log: Path, count: int) -> float:
    """From the due time to the script's first statement. The first run was due before the start."""
    log.touch()
    with scheduler:
        wait_until(lambda: len(log.read_text().split()) > count)
    delays = sorted(map(float, log.read_text().split()[1 : count + 1]))
    return 1000 * delays[-(count // 100 + 1)]
