import random
import shutil
import subprocess
from datetime import UTC
from itertools import islice
from pathlib import Path

import pytest

from ocarina.runtime.core.now import BankDays
from ocarina.timing.moments import mark_at, moments
from ocarina.timing.parse import parse_schedule

JAR = Path("/usr/share/java/quartz2.jar")
START = 1_769_681_861
COUNT = 12
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]


def field(rng, low, high, names=()):
    def term():
        first, last, step = rng.randint(low, high), rng.randint(low, high), rng.randint(1, high)
        forms = [f"{first}"] * 4 + [f"{first}-{last}", f"{first}/{step}", f"{first}-{last}/{step}"]
        if names:
            forms += [names[first - 1], f"{names[first - 1]}-{names[last - 1]}"]
        return rng.choice([*forms, f"*/{step}"])

    return rng.choice(["*", term(), term(), term(), f"{term()},{term()}"])


def expression(rng):
    day, weekday, back = rng.randint(1, 30), rng.randint(1, 7), rng.randint(1, 27)
    days = rng.choice(
        [
            *[f"{field(rng, 1, 31)} {{}} ?", f"? {{}} {field(rng, 1, 7, WEEKDAYS)}"] * 4,
            *(f"{text} {{}} ?" for text in ("L", "LW", f"L-{back}", f"L-{back}W", f"{day}W")),
            *(f"? {{}} {text}" for text in ("L", f"{weekday}L", f"{weekday}#{rng.randint(1, 5)}")),
        ]
    ).format(field(rng, 1, 12, MONTHS))
    # With one time a day, the compared times reach over many dates.
    time = rng.choice(["0 30 9", f"{field(rng, 0, 59)} {field(rng, 0, 59)} {field(rng, 0, 23)}"])
    year = rng.choice(["", "", "*", "2028", "2026-2029", "2027/3", "2026,2031"])
    return f"{time} {days} {year}"


def our_times(text):
    try:
        schedule = parse_schedule(text)
    except ValueError as error:
        assert "never fire" in str(error)
        return []
    found = moments(schedule, UTC, BankDays(), mark_at(START, UTC), 4_102_444_799)
    return [moment.at for moment in islice(found, COUNT)]


@pytest.mark.skipif(
    not (JAR.exists() and shutil.which("javac")), reason="needs a JDK and libquartz2-java"
)
def test_generated_expressions_give_the_times_that_quartz_gives():
    rng = random.Random(4)
    texts = [expression(rng) for _ in range(2000)]
    source = Path(__file__).with_name("QuartzTimes.java")
    answer = subprocess.run(
        ["java", "-cp", JAR, source, str(START), str(COUNT)],
        input="\n".join(texts),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=300,
    )
    differences = {}
    for text, line in zip(texts, answer.stdout.splitlines(), strict=True):
        theirs = [at for at in map(int, line.split()) if at < 4_102_444_800]
        if (ours := our_times(text)) != theirs:
            differences[text] = (ours, theirs)
    assert differences == {}
