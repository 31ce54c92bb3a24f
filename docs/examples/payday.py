"""A push on payday: the 25th, or the bank day before it."""

import core.report

chord = {
    "calendar": "SE",
    "oncePer": "day",  # The first hour from nine that the machine is awake,
    "catchUp": "latest",  # or when it wakes, if it slept through the day.
}


def shouldRun(now: core.Now) -> bool:
    return now.isClosestBankDay(25) and now.hour >= 9


def main(now: core.Now) -> None:
    core.report.sendNotification("Payroll", f"Salary for {now.date:%B} is in", "Payday")
