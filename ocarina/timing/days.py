"""Whether a rule has times on a date."""

from datetime import date

from ocarina.runtime.core.bank_days import BankDays, days_in_month
from ocarina.timing.schedule import DayKind, Rule

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


def has_month(rule: Rule, day: date) -> bool:
    return day.month in rule.months and (not rule.years or day.year in rule.years)


def has_day(rule: Rule, day: date, bank_days: BankDays) -> bool:
    """Whether the two day fields allow a date. Its month is `has_month`'s business."""
    by_weekday = day.isoweekday() in rule.weekdays or (
        bool(rule.nth_weekdays) and _is_nth_weekday(rule, day)
    )
    if by_weekday == rule.either_day:
        return by_weekday
    return day.day in rule.days or (
        bool(rule.special_days)
        and any(_is_special(kind, number, day, bank_days) for kind, number in rule.special_days)
    )


def _is_nth_weekday(rule: Rule, day: date) -> bool:
    weekday = day.isoweekday()
    return (weekday, (day.day + 6) // 7) in rule.nth_weekdays or (
        (weekday, -1) in rule.nth_weekdays and day.day + 7 > days_in_month(day.year, day.month)
    )


def _is_special(kind: DayKind, number: int, day: date, bank_days: BankDays) -> bool:
    match kind:
        case "before last":
            return day.day == days_in_month(day.year, day.month) - number
        case "weekday near":
            return _is_weekday_near(number, day)
        case "weekday near last":
            return _is_weekday_near(days_in_month(day.year, day.month) - number, day)
        case "bank day":
            return bank_days.is_open(day)
        case "nth bank day":
            return number in bank_days.positions(day)
        case "every days":
            return (day.toordinal() - EPOCH_ORDINAL) % number == 0
        case "every weeks":
            return (day.toordinal() - EPOCH_ORDINAL) // 7 % number == 0
        case "every months":
            return day.day == 1 and ((day.year - 1970) * 12 + day.month - 1) % number == 0


def _is_weekday_near(target: int, day: date) -> bool:
    """Quartz's W, which never leaves the month."""
    last = days_in_month(day.year, day.month)
    if not 1 <= target <= last:
        return False
    match day.replace(day=target).isoweekday():
        case 6:
            target += 2 if target == 1 else -1
        case 7:
            target += -2 if target == last else 1
    return day.day == target
