"""A harmless example. Write your own beside it, or start one with `ocarina new NAME`.

Try it: bin/ocarina.py --debug --tweak "2014-03-17 11:00:00"
"""

import core


def shouldRun(now):
    return now.isDay("Monday") and now.hour == 11


def main(now):
    # Whatever a chord prints, cron mails; so this one speaks only in a rehearsal.
    if core.run.rehearsal:
        print(f"Hello from the example chord. It is {now.day_name} at {now.hour}:00.")
