"""An idle tick over 1,000 jobs declared in YAML, beside one over 1,000 Python chords."""

import random
from collections.abc import Iterator

from benchmarks.harness import Bench, Row, within
from benchmarks.homes import make_home, tick

_COUNT = 1000
_PYTHON = """\
def shouldRun(now):
    return now.day == {day} and now.hour == {hour} and now.year < 2000

def main():
    print({number})
"""
# Intervals of nearly ten years, so that none falls due while it is measured.
_REGISTERED = """\
  - id: job{number}
    name: work
    interval: {{hours: {hours}, minutes: {minute}}}
    retry: {{attempts: 3}}
"""
_LISTED = """\
  - name: "Upload #{number}"
    cronTrigger: "0 {minute} {hour} 29 2 ?"
    usedService: SQS
    queue: uploads
    messages: [{{key: number, value: {number}}}]
"""


def _filled(template: str) -> list[str]:
    chance = random.Random(_COUNT)
    return [
        template.format(
            number=number,
            day=chance.randint(1, 31),
            hour=chance.randrange(24),
            minute=chance.randrange(60),
            hours=87_000 + number // 2,
        )
        for number in range(_COUNT)
    ]


def rows(bench: Bench) -> Iterator[Row]:
    scripts = {f"chord{number}.py": text for number, text in enumerate(_filled(_PYTHON))}
    baseline = tick("1,000 Python chords", make_home(bench.folder / "python", scripts))
    listed = _filled(_LISTED)
    homes = {
        "registered jobs in one file": {"jobs.yaml": "jobs:\n" + "".join(_filled(_REGISTERED))},
        "AWS jobs in one file": {"list.yaml": "jobList:\n" + "".join(listed)},
        "AWS jobs in a file each": {
            f"{n}.yaml": f"jobList:\n{job}" for n, job in enumerate(listed)
        },
    }
    for number, (label, files) in enumerate(homes.items()):
        home = make_home(bench.folder / str(number), files)
        yield bench.compare(tick(f"Nothing due, 1,000 {label}", home), baseline, within(1.5))
