"""Find out now whether it will work tonight.

Builds each chord's requirements, loads it with the variables that cron would
give it, and tries its rule on the coming years. Without CHORD it also checks
the settings, permissions, crontab line and cron daemon. It never calls main.
The exit status is 1 if there is an error, and 0 if there are only warnings.

examples:
  ocarina check
  ocarina check money/payday
  ocarina check --send      also send a test through every channel
"""

import argparse
import os
import re
import shutil
import sys
import textwrap
from collections import Counter

from ocarina.cli import crontab, render
from ocarina.cli.as_cron import read_cron, reread
from ocarina.cli.common import connect, print_json
from ocarina.cli.render import Styled
from ocarina.engine.checks import Finding, Survey, examine
from ocarina.engine.session import Session
from ocarina.model.settings import Settings

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "cyan", "ok": "green"}
_GLUE = "\N{NO-BREAK SPACE}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="CHORD", help="only these; by default, all")
    parser.add_argument("--send", action="store_true", help="send a test through every channel")


def run(args: argparse.Namespace, settings: Settings) -> int:
    in_cron = crontab.cron_variables(settings.home)
    shell = reread(settings, {**in_cron, **settings.inherited})
    with (
        Session(reread(settings, in_cron), debug=args.debug, connect=connect) as session,
        render.progress("Reading the chords") as on_progress,
    ):
        survey = Survey(session, shell, read_cron(settings.home), args.names, on_progress)
        findings = examine(survey, send=args.send)
    if args.json:
        print_json(finding._asdict() for finding in findings)
    else:
        for finding in findings:
            _show(finding, settings)
        render.say(_summary(survey, findings))
    return int(any(finding.level == "error" for finding in findings))


def _show(finding: Finding, settings: Settings) -> None:
    level = Styled(finding.level, _STYLES[finding.level])
    place = _place(finding, settings)
    if not sys.stdout.isatty():
        # As a compiler writes it, which editors and CI services understand.
        render.say(f"{place}: " if place else "", level, f": {finding.message}")
        return
    columns = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(
        columns, "  ", "  ", break_long_words=False, break_on_hyphens=False
    )
    # A command stays on one line, so that it can be copied.
    glued = re.sub(r"`[^`\n]*`", lambda found: found[0].replace(" ", _GLUE), finding.message)
    lines = (wrapper.fill(line).replace(_GLUE, " ") for line in glued.split("\n"))
    render.say(level, Styled(f" {place or finding.check}", "bold"), "\n", "\n".join(lines), "\n")


def _place(finding: Finding, settings: Settings) -> str:
    """From the home, if it lies there. A job is named too, since its file may hold several."""
    if not finding.file:
        return ""
    is_inside = finding.file.startswith(os.path.join(settings.home, ""))
    place = os.path.relpath(finding.file, settings.home) if is_inside else finding.file
    place += f":{finding.line}" if finding.line else ""
    own_file = os.path.join(settings.chords, finding.chord or "")
    is_plain = not finding.chord or finding.file.startswith((f"{own_file}.", f"{own_file}/"))
    return place if is_plain or finding.file == own_file else f"{place} ({finding.chord})"


def _summary(survey: Survey, findings: list[Finding]) -> Styled:
    counts: Counter[str] = Counter(finding.level for finding in findings)
    levels = [level for level in ("error", "warning", "note") if counts[level]]
    found = ", ".join(_counted(counts[level], level) for level in levels) or "nothing is wrong"
    style = _STYLES[levels[0]] if levels and levels[0] != "note" else "green"
    return Styled(f"Checked {_counted(len(survey.chords), 'chord')}: {found}.", style)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
