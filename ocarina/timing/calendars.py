"""The days on which banks are closed, by country, subdivision or market.

`holidays` lists public holidays. The tables here hold where banks differ from those.
"""

from __future__ import annotations

import re
import warnings
from datetime import date
from typing import TYPE_CHECKING

from ocarina.runtime.core._wording import did_you_mean, show
from ocarina.runtime.core.bank_days import BankYear

if TYPE_CHECKING:
    from holidays import HolidayBase

# The library's `bank` holds only extra days in some countries, so it joins `public`.
_CATEGORIES = ("public", "bank", "de_facto")
_MORE_CATEGORIES = {"CA": ("government",), "HK": ("optional",), "IE": ("optional",)}
_HALF_DAY = re.compile(r"\((from \d|afternoon)")
# Where the national list lacks days that most banks observe, the financial centre's stands in.
_USUAL_SUBDIVISION = {"AU": "NSW", "CH": "ZH", "GB": "ENG"}
# Banks there also close on the exchange's holidays, apart from its break at the year's end.
_HOME_MARKET = {"BR": "BVMF", "DK": "XCSE"}
_EVES = {"12-24": "Christmas Eve", "12-31": "New Year's Eve"}
_ALSO_CLOSED = {"DE": _EVES, "DK": _EVES, "NO": {"12-24": _EVES["12-24"]}}


def bank_year(code: str, year: int) -> BankYear:
    """One year of a calendar such as SE, GB-ENG or XFED, in any letter case."""
    sources = _sources(code)
    for source in sources:
        if source.start_year <= year <= source.end_year:
            return _read(source, code, year)
    raise ValueError(
        f"The calendar {show(code)} covers {min(source.start_year for source in sources)} to "
        f"{max(source.end_year for source in sources)}, not {year}. "
        "Use a time in those years, or another calendar."
    )


def _sources(code: str) -> list[HolidayBase]:
    """The library's calendars for a code, best first. Later ones cover other years."""
    import holidays

    name, dash, subdivision = code.strip().upper().partition("-")
    markets = holidays.list_supported_financial if len(name) > 2 else dict
    try:
        if dash and not subdivision:
            raise NotImplementedError(code)
        if name not in markets():
            country = _country(name, subdivision)
            # American banks follow the Federal Reserve, whatever the state's holidays.
            return [_market("XFED", ""), country] if country.country == "US" else [country]
        market = _market(name, subdivision)
    except NotImplementedError:
        raise _unknown(code, name) from None
    home = getattr(getattr(market, "parent_entity", None), "country", None)
    return [market, _country(home, "")] if home else [market]


def _market(name: str, subdivision: str) -> HolidayBase:
    import holidays

    return holidays.financial_holidays(name, subdiv=subdivision or None, language="en_US")


def _country(name: str, subdivision: str) -> HolidayBase:
    import holidays
    from holidays.registry import EntityLoader

    if name not in EntityLoader.get_country_codes():
        raise NotImplementedError(name)
    plain = holidays.country_holidays(name)
    spellings = {
        known.upper(): known for known in (*plain.subdivisions, *plain.subdivisions_aliases)
    }
    if subdivision and subdivision not in spellings:
        raise NotImplementedError(subdivision)
    categories = (*_CATEGORIES, *_MORE_CATEGORIES.get(plain.country, ()))
    return holidays.country_holidays(
        name,
        subdiv=spellings.get(subdivision) or _USUAL_SUBDIVISION.get(plain.country),
        categories=tuple(kind for kind in categories if kind in plain.supported_categories),
        language="en_US" if "en_US" in plain.supported_languages else plain.default_language,
    )


def _read(source: HolidayBase, code: str, year: int) -> BankYear:
    ordinals = range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1)
    days = [date.fromordinal(ordinal) for ordinal in ordinals]
    # The library only warns when it knows no more than a part of a year's holidays.
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        names = {day: source.get_list(day) for day in days}
    for warning in caught:
        if warning.category is UserWarning:
            raise ValueError(
                f"The calendar {show(code)} is incomplete for {year}: {warning.message} "
                "Upgrade the `holidays` package, or use another calendar."
            )
    holidays = _also_closed(getattr(source, "country", ""), days) | {
        day.isoformat(): "; ".join(whole_days)
        for day in days
        if (whole_days := [name for name in names[day] if not _HALF_DAY.search(name)])
    }
    # A country may move its weekend in the middle of a year.
    weekend = {day.isoweekday() for day in days if source.is_weekend(day)}
    return BankYear(
        holidays=dict(sorted(holidays.items())),
        weekend=sorted(weekend),
        working=[
            day.isoformat()
            for day in days
            if day.isoweekday() in weekend and source.is_working_day(day)
        ],
    )


def _also_closed(country: str, days: list[date]) -> dict[str, str]:
    closed = {f"{days[0].year}-{day}": name for day, name in _ALSO_CLOSED.get(country, {}).items()}
    if country in _HOME_MARKET:
        market = _market(_HOME_MARKET[country], "")
        closed |= {day.isoformat(): market[day] for day in days if day.month < 12 and day in market}
    return closed


def _unknown(code: str, name: str) -> ValueError:
    import holidays
    from holidays.registry import COUNTRIES, EntityLoader

    countries = {entry[0].upper(): entry[1] for entry in COUNTRIES.values()}
    known = [*countries.values(), *EntityLoader.get_financial_codes(include_aliases=False)]
    if name in EntityLoader.get_country_codes():
        parts = holidays.country_holidays(name).subdivisions
        known = [f"{name}-{part}" for part in parts] or [name]
    elif (spelt_out := name.replace(" ", "")) in countries:
        known = [countries[spelt_out]]
    return ValueError(
        f"{show(code)} is not a calendar. Use the code of a country (SE), a subdivision (GB-ENG) "
        f"or a market (XFED).{did_you_mean(code, known)}"
    )
