"""The day of a death, from what its first reports say and when they were posted."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median_low

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30.44, "year": 365.25}

_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
# A time counts only straight after the dying, so that the day of a funeral or of a last visit is not taken for it.
_STATED = re.compile(
    r"\b(?:died|passed|lost (?:#subject|her|him|them|his \w+)|left us|slipped away|last breath|killed|found dead)"
    r"(?: (?!and\b|but\b|funeral|service)[\w#']+){0,5}? "
    r"(?:(?P<today>today|tonight|this (?:morning|afternoon|evening))|(?P<yesterday>yesterday|last night)"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?P<count>\d\d?|{'|'.join(_NUMBERS)}) (?P<unit>{'|'.join(_DAYS_IN)})s? ago|last (?P<last>week|month|year)"
    rf"|on (?:the )?(?P<date>{_NTH} (?:of )?{_MONTH}|{_MONTH}\.? {_NTH}))\b"
)


def stated_day(masked: str, posted: date) -> date | None:
    """
    >>> stated_day("#subject died on Sunday. The funeral is on Friday.", date(2024, 3, 5))
    datetime.date(2024, 3, 3)
    """
    if not (found := _STATED.search(masked.lower())):
        return None
    if found["date"]:
        return _latest(found["date"], posted)
    if found["weekday"]:
        days: float = (posted.weekday() - _WEEKDAYS.index(found["weekday"])) % 7
    elif count := found["count"]:
        days = (int(count) if count.isdigit() else _NUMBERS.index(count) + 1) * _DAYS_IN[found["unit"]]
    else:
        days = _DAYS_IN[found["last"]] if found["last"] else bool(found["yesterday"])
    return posted - timedelta(days=round(days))


def likely_day(reports: Sequence[tuple[str, date]], long_ago: bool) -> tuple[date, str]:
    """The day, and what it rests on. `reports` are the first few, in order."""
    first = reports[0][1]
    stated = [day for report in reports if (day := stated_day(*report)) and day <= first]
    if stated:
        return median_low(stated), "stated"
    return first, "some time before" if long_ago else "first report"


def _latest(written: str, posted: date) -> date | None:
    day = int(re.findall(r"\d+", written)[0])
    month = next(number for number, name in enumerate(_MONTHS, 1) if name in written)
    try:
        return date(posted.year - ((month, day) > (posted.month, posted.day)), month, day)
    except ValueError:
        return None
