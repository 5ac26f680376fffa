"""Filters as a reader would say them."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from peerpulse.report.charts import capitalised

_KINDS = {"themes": "Theme", "since": "From", "until": "To", "domain": "Links to"}
_FAMILIES = {"code": "Predicted ", "group": "Compared: "}
_PERIODS = {"day": "{day} %b %Y", "week": "From {day} %b %Y", "month": "%B %Y", "quarter": "From %B %Y", "year": "%Y"}


def kind_name(kind: str) -> str:
    family, _, name = kind.partition(":")
    name = _FAMILIES.get(family, "") + name if name else _KINDS.get(kind, kind)
    return capitalised(name)


def value_name(kind: str, value: str, topics: Mapping[str, str]) -> str:
    if kind == "topic":
        return topics.get(value, f"Topic {value}")
    if kind == "event":
        event, day, *numbers = value.split()
        return f"{event.capitalize()}, {value_name('day', day, topics)}: {'; '.join(topics.get(n, n) for n in numbers)}"
    if layout := _PERIODS.get("day" if kind in ("since", "until") else kind):
        with suppress(ValueError):
            start = date.fromisoformat(value)
            return start.strftime(layout.format(day=start.day))
    return value
