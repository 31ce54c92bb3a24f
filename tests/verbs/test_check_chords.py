"""What `check` finds in chords. One home holds every case, and is checked once."""

import json

import pytest

from tests.support.crontab import give_crontab
from tests.support.home import Home

MAIN = "def main():\n    open(__file__ + '.ran', 'w').close()\n"


def rule(answer, top=""):
    return f"{top}\ndef shouldRun(now):\n    return {answer}\n{MAIN}"


def daily(top="", body="pass"):
    return f"{top}\nchord = {{'schedule': 'daily'}}\ndef main():\n    {body}\n"


ASKED = "os.path.exists('flag') and now.hour == 3"

# Each has one finding: its level, check, line, and words that it holds.
BAD = {
    "syntax": ("def shouldRun(now):\n    return (\n", "error broken 2 SyntaxError"),
    "option": (f"chord = {{'timout': 1}}\n{MAIN}", "error broken 1 'timeout'"),
    "calendar": (f"\nchord = {{'calendar': 'QQ'}}\n{MAIN}", "error calendar 2 'QQ'"),
    "no_module": (daily("import no_such_thing"), "error load 1 requirements"),
    "raises": (rule("os.nope", "import os"), "error load 3 nope"),
    "no_parameter": (f"def shouldRun():\n    return True\n{MAIN}", "error load None argument"),
    "brackets": (rule("now.isDaily"), "error now 3 now.isDaily()"),
    "brackets_in_and": (rule("now.isWeekend and now.hour == 3"), "error now 3 brackets"),
    "predicate": (rule("now.day == 29 and now.isDialy()"), "error now 3 'isDaily'"),
    "called_value": (rule("now.weekday() == 1"), "error now 3 Remove the brackets"),
    "as_datetime": (
        "chord = {}\ndef main(now):\n    now.strftime('%Y')\n",
        "error now 3 now.datetime.strftime",
    ),
    "day_name": (rule("now.yday == 200 and now.isDay('Mondy')"), "error rule 3 'Monday'"),
    "snake": (f"def should_run(now):\n    return True\n{MAIN}", "error misspelt 1 never runs"),
    "bare_schedule": (f"schedule = 'daily'\n{MAIN}", "warning misspelt 1 never runs"),
    "other_dict": (f"Chord = {{'schedule': 'daily'}}\n{MAIN}", "warning misspelt 1 never runs"),
    "two_parameters": ("chord = {}\ndef main(now, to): pass\n", "error main 2 'to'"),
    "keyword": ("chord = {}\ndef main(*, to): pass\n", "error main 2 'to'"),
    "typo": (daily("def shoudRun(now): return False"), "error misspelt 1 never asked"),
    "never": (rule("now.isDaily() and now.hour == 9"), "error never 2 hour 23"),
    "never_minute": (rule("now.minute == 30"), "error never 2 `schedule`"),
    "never_holiday": (rule("now.isHoliday() and now.hour == 1"), "error never 2 calendar"),
    "never_constant": (rule("now.hour == HOUR", "HOUR = 24"), "error never 2 0 to 23"),
    "never_returns": (f"def shouldRun(now):\n    now.isDaily()\n{MAIN}", "error never 1 `return`"),
    "past": (rule("now.year == 2020"), "warning never 2 passed"),
    "morning": (rule("now.isMorning()"), "warning consecutive 2 oncePer"),
    "all_day": (rule("now.day in DAYS", "DAYS = [1, 15]"), "warning consecutive 2 24 times"),
    "no_calendar": (rule("now.isBankDay() and now.hour == 9"), "note calendar 2 weekends"),
    "prints": (rule(ASKED, "import os; print('hello')"), "warning top-level 1 every tick"),
    "indirect_main": (
        f"{rule('now.isDaily()')}def go():\n    main()\ngo()\n",
        "error top-level 8 would run main",
    ),
    "threaded_main": (
        f"{rule('now.isDaily()', 'import threading')}threading.Thread(target=main).start()\n",
        "error top-level 6 would run main",
    ),
    "on_a_worker": (
        f"import only_there\nchord = {{'worker': 'gpu'}}\n{MAIN}",
        "note remark None not loaded here",
    ),
    "borrowed": (daily("import yaml"), 'warning import 1 ["PyYAML"]'),
    "late_import": (daily(body="import no_such_thing"), "error import 4 requirements"),
    "report_typo": (daily("import core", "core.report.sendMial()"), "error core 4 'sendMail'"),
    "no_channel": (
        daily("import core", "core.report.sendMail(1, 2, 3)"),
        "warning channel 4 [email]",
    ),
    "top_variable": (daily("import os; os.environ['ONLY_HERE']"), "error load 1 cron does not"),
    "variable": (daily("import os", "os.environ['ONLY_HERE']"), "error variable 4 cron does not"),
    "optional": (daily("from os import getenv", "getenv('ONLY_HERE')"), "warning variable 4 .env"),
    "unset": (daily("import os", "os.environ['NOWHERE']"), "warning variable 4 not set"),
    "hidden": (
        "import os\nchord = {'exposeEnv': []}\ndef main():\n    os.environ['IN_DOTENV']\n",
        "error variable 4 exposeEnv",
    ),
    "program": (
        daily("import subprocess", "subprocess.run(['only-here', '-v'])"),
        "warning program 4 programs/only-here",
    ),
    "fine": (
        f"chord = {{'schedule': '*/5 * * * *'}}\n{MAIN}",
        "warning finer-than-ticks 1 --every-minute",
    ),
    "late": (f"chord = {{'schedule': '30 17 * * *'}}\n{MAIN}", "note late 1 30m"),
    "script.sh": (
        "#!/bin/sh\n# chord: {}\necho $ONLY_HERE >$0.ran\n",
        "warning variable 3 ONLY_HERE",
    ),
    "no_shell.sh": ("#!/usr/bin/env only-here\n# chord: {}\n", "error load None only-here"),
}

GOOD = {
    "daily": rule("now.isDaily()"),
    "always": rule("True"),
    "hourly": rule("now.isHourly()"),
    "meant": rule("now.isWorkingHours() and now.isHourly()"),
    "once": rule("now.isMorning()", "chord = {'oncePer': 'day'}"),
    "leap_day": rule("now.month == 2 and now.day == 29 and now.hour == 0"),
    "clock_change": rule("now.hour == 2", "chord = {'timezone': 'Europe/Stockholm'}"),
    "payday": rule("now.isClosestBankDay(25) and now.hour == 9", "chord = {'calendar': 'se'}"),
    "waits_for_a_file": rule(f"open('asked', 'a').write('.') and {ASKED}", "import os"),
    "imported_when_due": rule("now.isDaily()", "print('only when it is due')"),
    "sets_up": rule(ASKED, "import logging, os\nlogging.basicConfig()\nHERE = os.getcwd()"),
    "guarded": rule("now.isDaily()") + "if __name__ == '__main__':\n    import yaml\n    main()\n",
    "predicates_as_values": rule("all(p() for p in (now.isDaily, now.isWeekend))"),
    "own_now": daily("import datetime", "now = datetime.datetime.now(); now.strftime('%Y')"),
    "helper_called_should_run": daily("def should_run(step): return step", "should_run(1)"),
    "optional_import": daily("try:\n    import yaml\nexcept ImportError:\n    yaml = None"),
    "late_library": daily(body="import tools, json, core.dag"),
    "variables": daily(
        "from os import environ",
        "environ['IN_DOTENV'], environ['IN_CRONTAB'], environ['HOME'], environ.get('NOWHERE')",
    ),
    "shadowed": daily("from core import run", "run = 'text'; run.upper()"),
    "defaults": "chord = {}\ndef main(at, to=1, *rest, cc=None, **more): pass\n",
    "now_by_keyword": "chord = {}\ndef main(*, now): pass\n",
    "on_request": f"chord = {{}}\n{MAIN}",
    "good.sh": '#!/bin/sh\n# chord: {"schedule": "daily"}\nX=1; echo $X ${ONLY_HERE:-a} >$0.ran\n',
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("check") / "home")
    program = give_crontab(home, "IN_CRONTAB=1") / "only-here"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    home.write(".env", "IN_DOTENV=1").chmod(0o600)
    home.write("tools.py", "def should_run(): pass\ndef main(): pass\n")
    for name, source in ({name: case[0] for name, case in BAD.items()} | GOOD).items():
        home.write(name if "." in name else f"{name}.py", source)
    done = home.run("check", "--json", variables={"ONLY_HERE": "1"}, status=1)
    home.findings = json.loads(done.stdout)
    yield home
    home.close()


def found(home, name):
    return [finding for finding in home.findings if finding["chord"] == name.partition(".")[0]]


@pytest.mark.parametrize("name", BAD)
def test_a_mistake_is_told_once_with_its_file_line_and_fix(checked, name):
    level, check, line, words = BAD[name][1].split(" ", 3)
    findings = found(checked, name)
    assert [(f["level"], f["check"], str(f["line"])) for f in findings] == [(level, check, line)]
    assert words in findings[0]["message"]
    assert findings[0]["file"].startswith(str(checked.chords / name))


def test_good_chords_draw_no_finding(checked):
    assert [finding for name in (*GOOD, "tools") for finding in found(checked, name)] == []


def test_no_main_is_called_and_nothing_is_recorded(checked):
    assert list(checked.chords.glob("*.ran")) == []
    assert checked.sql("SELECT * FROM runs") == []
    assert list((checked.path / "var" / "runs").iterdir()) == []


def test_a_rule_that_looks_at_the_world_is_asked_once(checked):
    assert checked.read("asked") == "."
