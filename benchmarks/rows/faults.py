"""1,000 seeded KILLs. After each comes a tick, and a check of all that Ocarina promises."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from tests.faults.killing import kill_many


def rows(bench: Bench) -> Iterator[Row]:
    kills: Counter[tuple[str, str]] = Counter()
    broken: list[str] = []
    for its_kills, its_broken in kill_many(bench.folder, 50 if bench.quick else 1000):
        kills += its_kills
        broken += its_broken
    yield Row(
        f"Promises broken by {kills.total():,} KILLs",
        "; ".join(broken) or "none",
        target="none",
        met=not broken,
    )
    for victim in sorted({victim for victim, _ in kills}):
        phases = [f"{phase} {n}" for (its, phase), n in kills.most_common() if its == victim]
        yield Row(f"KILLs of {victim}", ", ".join(phases))
