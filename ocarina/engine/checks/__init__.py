"""Will it work tonight? Each group of findings is one function of a survey. No `main` is called."""

from collections.abc import Callable, Iterable

from ocarina.engine.checks import (
    home,
    imports,
    loading,
    names,
    rules,
    sending,
    ticks,
    top_level,
    variables,
    workers,
)
from ocarina.engine.checks.findings import LEVELS, Finding
from ocarina.engine.checks.survey import Cron, Survey

__all__ = ["Cron", "Finding", "Survey", "examine"]

Group = Callable[[Survey], Iterable[Finding]]

OF_THE_HOME: list[Group] = [
    home.settings_keys,
    home.metrics_prefix,
    home.default_calendar,
    home.permissions,
    home.idle_programs,
    sending.alert_channels,
    ticks.crontab_line,
    variables.settings_that_cron_lacks,
]

# A chord that one group has found an error in is neither loaded nor forecast by a later one.
OF_CHORDS: list[Group] = [
    loading.faults,
    top_level.calls_of_main,
    names.misspelt_definitions,
    names.parameters_of_main,
    names.misuses_of_now,
    loading.loads,
    rules.due_times,
    ticks.schedules_against_ticks,
    names.misuses_of_core,
    top_level.work_at_every_tick,
    imports.undeclared_imports,
    variables.missing_variables,
    variables.missing_programs,
    sending.channels_in_use,
    workers.workers_and_queues,
    loading.remarks,
]


def examine(survey: Survey, *, send: bool = False) -> list[Finding]:
    """The home's findings, then each file's, the gravest first."""
    groups = [*(OF_THE_HOME if survey.is_whole else ()), *OF_CHORDS]
    found: dict[Finding, None] = {}
    for group in [*groups, sending.test_messages] if send else groups:
        for finding in group(survey):
            found[finding._replace(message=survey.session.mask.text(finding.message))] = None
            if finding.level == "error" and finding.chord:
                survey.broken.add(finding.chord)
    return sorted(
        found, key=lambda f: (f.level == "ok", f.chord or "", LEVELS.index(f.level), f.line or 0)
    )
