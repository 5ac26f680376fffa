"""Finding dates in a page's wording, and turning them into times."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from peerpulse.sources.forums import calendar_words as words

_DAY = r"(?<![\d:#])(?<!\d\.)(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|º|°|\.)?"
_MONTH = r"(?<![^\W\d])(?P<month>[^\W\d_]{3,12})\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d|['’]?\d\d(?![:.h]\d| ?[ap]m))(?!\d)"
_NAMED = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<year>(?:19|20)\d\d)[.-]? ?{_MONTH}[ -]{_DAY}(?![\d:])",
        rf"{_MONTH} {_DAY}, ?(?P<year>(?:19|20)\d\d)(?!\d)",  # first, or the 3 of "sam3 Feb 03, 2021" is a day
        rf"{_DAY}[ /-]?(?:de |of )?{_MONTH},?[ /-]?(?:del? )?{_YEAR}",
        rf"{_MONTH}[ /-]{_DAY},?[ /-]{_YEAR}",
        rf"{_DAY} (?:de |of )?{_MONTH}(?!\w)",
        rf"{_MONTH} {_DAY}(?![\w:])",
        rf"{_MONTH},? (?:de )?(?P<year>(?:19|20)\d\d|['’]\d\d)(?!\d)",
    )
]
_NUMERIC = re.compile(r"(?<![\w.])(\d{4}|\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d|\.\d)")
_CLOCK = r"(?<![\d.])([012]?\d)(?:[:h]|\.(?=\d\d ?(?:uhr|[ap]m)))([0-5]\d)(?::([0-5]\d))?(?: ?([ap])\.?m\b)?"
_CLOCK_AFTER = re.compile(rf"\D{{0,9}}?{_CLOCK}", re.IGNORECASE)
_CLOCK_BEFORE = re.compile(rf"{_CLOCK}\D{{0,14}}$", re.IGNORECASE)
_ZONE = re.compile(r"(?i)(?:\.\d+)? ?(?:(?:z|utc|gmt)\b ?)?(?:([+-]) ?([01]?\d)(?::?([0-5]\d)|(\.5))?(?![\d/.-]))?")
_NEAR = re.compile(rf"(?i)\b(?:({words.TODAY})|{words.YESTERDAY})\b")
_SPAN = r"(\d{1,3}|an?|one|eine[mr]?|une?|una|uma?|een) ?([^\W\d]{1,12})"
_AGO = re.compile(rf"(?i)\b(?:{_SPAN}\.? (?:{words.AGO_AFTER})|(?:{words.AGO_BEFORE}) {_SPAN})\b")
_BRIEF = re.compile(r"\d\d? ?(?:[hdwy]|mo|mins?|hrs?|wks?|yrs?)")  # "3d", with no word for "ago"
_DIGIT = re.compile(r"\d")
_HINT = re.compile(rf"\b(?:{words.AGO_AFTER}|{words.AGO_BEFORE}|{words.TODAY}|{words.YESTERDAY})\b")
_PAGE_ZONE = re.compile(
    r"(?i)(?:all times|time ?zone|alle zeit|fuseau|heures (?:sont )?au format|horarios|orari|horários|tijden|czas)"
    r"[^\d\n]{0,50}?(?:gmt|utc|wez)(.{0,40})"
)


class Written(NamedTuple):
    """A date as a page gives it. Parts that it leaves out are None."""

    start: int
    text: str
    year: int | None = None
    month: int | None = None
    day: int | None = None
    separator: str = ""  # set for 03/04/2021, whose day and month may be the other way round
    clock: tuple[int, int, int] | None = None
    twelve_hours: bool = False
    zone: timezone | None = None
    ago: timedelta | None = None

    @property
    def detail(self) -> int:
        return bool(self.year and self.day) * 2 + bool(self.clock) * 2 + bool(self.day or self.ago is not None)


def find_dates(text: str) -> list[Written]:
    """The dates in a line of text, from the left."""
    if not _DIGIT.search(text) and not _HINT.search(text.lower()):
        return []
    found: list[Written] = []

    def add(match: re.Match[str], date: Written) -> None:
        if not any(other.start < match.end() and match.start() < other.start + len(other.text) for other in found):
            found.append(_with_clock(date, text))

    for match in _NUMERIC.finditer(text):
        one, two, three = int(match[1]), int(match[3]), int(match[4])
        if 1970 < one < 2100 and 0 < two <= 12 and 0 < three <= 31:
            add(match, Written(match.start(), match[0], one, two, three))
        elif len(match[4]) > 1 and 0 < min(one, two) <= 12 and max(one, two) <= 31:
            add(match, Written(match.start(), match[0], _year(match[4]), two, one, match[2]))
    if any(map(words.month_number, re.findall(r"[^\W\d_]{3,12}", text))):
        for form in _NAMED:
            for match in form.finditer(text):
                parts = match.groupdict()
                if month := words.month_number(parts["month"]):
                    day = int(parts["day"]) if "day" in parts else None
                    add(match, Written(match.start(), match[0], _year(parts.get("year")), month, day))
    for match, ago in _relative(text) if _HINT.search(text.lower()) else ():
        add(match, Written(match.start(), match[0], ago=ago))
    if _BRIEF.fullmatch(text.strip()):
        found.append(Written(0, text))
    return sorted(found, key=lambda date: date.start)


def _relative(text: str) -> Iterator[tuple[re.Match[str], timedelta | None]]:
    for match in _NEAR.finditer(text):
        yield match, timedelta(days=0 if match[1] else 1)
    for match in _AGO.finditer(text):
        count, unit = match[1] or match[3], (match[2] or match[4]).lower()
        if seconds := next((seconds for seconds, starts in words.UNITS.items() if unit.startswith(starts)), None):
            yield match, timedelta(seconds=seconds * (int(count) if count.isdecimal() else 1))
        elif unit.startswith(words.LONG_UNITS):
            yield match, None


def machine_date(value: str) -> Written | None:
    """The date in an attribute, which may also be in seconds or milliseconds since 1970."""
    if re.fullmatch(r"[12]\d{9}(?:\d{3})?|9\d{8}", value := value.strip()):
        value = datetime.fromtimestamp(int(value[:10]), UTC).isoformat()
    return next(iter(find_dates(" ".join(value[:100].split()))), None)


def _year(digits: str | None) -> int | None:
    if digits is None:
        return None
    year = int(digits.lstrip("'’"))
    return year if year > 99 else year + (1900 if year >= 80 else 2000)


def _with_clock(date: Written, text: str) -> Written:
    after = _CLOCK_AFTER.match(text, date.start + len(date.text))
    match = after or _CLOCK_BEFORE.search(text, max(0, date.start - 28), date.start)
    if not match or int(match[1]) > 23:
        return date
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    zone = _ZONE.match(text, match.end())
    # "10:32 - 3 replies" has no offset in it: one stands against the seconds, or after the name of a zone.
    stated = zone and (re.search(r"(?i)z|utc|gmt", zone[0]) or (zone[3] and match[3]))
    clock = hour, int(match[2]), int(match[3] or 0)
    return date._replace(clock=clock, twelve_hours=bool(match[4]), zone=_offset(zone) if zone and stated else None)


def _offset(match: re.Match[str]) -> timezone:
    ahead = timedelta(hours=int(match[2] or 0), minutes=30 if match[4] else int(match[3] or 0))
    return timezone(-ahead if match[1] == "-" else ahead)


def page_zone(text: str) -> timezone | None:
    """From a line such as "All times are GMT -5"."""
    stated = _PAGE_ZONE.search(text)
    zone = stated and _ZONE.match(re.sub(r"\.(?!5)", " ", stated[1]))
    if not stated or not zone:
        return None
    summer = re.search(r"\[ ?(?:DST|Sommerzeit|Heure d.été|zomertijd|ora legale)", stated[1])  # phpBB 3.0 adds an hour
    return timezone(_offset(zone).utcoffset(None) + timedelta(hours=bool(summer)))


def day_comes_first(dates: list[Written], others: Iterable[Written], language: str) -> bool | None:
    """Whether a page means April by 03/04/2021: from any of its dates that can be read only one way, else by custom."""
    if not (numeric := [date for date in dates if date.separator]):
        return None
    for some in (numeric, others):
        orders = {
            (date.day or 0) > 12
            for date in some
            if date.separator == numeric[0].separator and max(date.day or 0, date.month or 0) > 12
        }
        if len(orders) == 1:
            return orders.pop()
    if numeric[0].separator == "." or language not in ("", "en", "en-us", "en-ca"):
        return True
    if numeric[0].separator == "-" and numeric[0].twelve_hours:  # vBulletin's and MyBB's default, m-d-Y
        return False
    as_written = [(date.year or 0, date.month or 0, date.day or 0) for date in numeric]
    swapped = [(year, day, month) for year, month, day in as_written]
    in_order = [sorted(days) == days for days in (as_written, swapped)]
    return in_order[0] if in_order[0] != in_order[1] else None


@dataclass(frozen=True)
class Clock:
    """What it takes to read one page's dates."""

    day_first: bool | None
    zone: timezone | None
    saved: datetime | None

    def in_doubt(self, date: Written) -> bool:
        either = date.separator and date.day != date.month and max(date.day or 0, date.month or 0) <= 12
        return bool(either) and self.day_first is None

    def time(self, date: Written) -> datetime | None:
        """Without a zone, unless the page states one. None if the day cannot be known."""
        zone, day, month = date.zone or self.zone, date.day, date.month
        saved = self.saved and self.saved.astimezone(zone or UTC)
        if date.ago is not None and saved:
            then = saved - date.ago
            if not date.clock:
                return then.replace(microsecond=0)
            return datetime(then.year, then.month, then.day, *date.clock, tzinfo=zone)
        if not day or not month or self.in_doubt(date):
            return None
        if date.separator and (month > 12 or (day <= 12 and not self.day_first)):
            day, month = month, day
        # Forums leave the year out of dates in the last twelve months. The extra day allows for time zones.
        latest = saved and saved + timedelta(days=1)
        year = date.year or (latest and latest.year - ((month, day) > (latest.month, latest.day)))
        with suppress(ValueError):
            return datetime(year or 0, month, day, *(date.clock or (0, 0, 0)), tzinfo=zone if date.clock else None)
        return None
