"""Whether the chords that have a `worker` will find one."""

from collections.abc import Iterator

from ocarina.engine import fleet
from ocarina.engine.checks.findings import Finding
from ocarina.engine.checks.survey import Survey


def workers_and_queues(survey: Survey) -> Iterator[Finding]:
    chosen = {chord.name for chord in survey.chords if chord.options.worker}
    if not (chosen or survey.is_whole):
        return
    found = fleet.survey(survey.session, chords=None if survey.is_whole else chosen)
    for problem in found.problems:
        yield Finding("error" if chosen else "warning", "workers", problem)
    for advice in found.advice:
        yield Finding("warning", "workers", advice)
    for queue in found.queues:
        if queue.workers:
            names = ", ".join(queue.workers)
            yield Finding("ok", "workers", f"The queue {queue.name!r} is served by {names}.")
