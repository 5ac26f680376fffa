"""Checking and changing the tables of a design."""

from collections.abc import Collection, Mapping
from typing import Any

from peerpulse.errors import PeerpulseError

_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false", list: "a list", dict: "a table"}


def choose(what: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise PeerpulseError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")


def checked(table: Any, example: Mapping[str, Any], place: str) -> dict[str, Any]:
    """`table`, if each of its settings is in `example` and of the same type. None there stands for any type."""
    _check_type(table, {}, place)
    for name, value in table.items():
        if name not in example:
            raise PeerpulseError(f"{name!r} is not a setting of {place}. Choose from: {', '.join(example)}.")
        _check_type(value, example[name], name)
        if isinstance(value, list) and isinstance(example[name], list) and name != "runs":
            for item in value:
                _check_type(item, "", f"each of {name}")
    return table


def listed(value: Any, example: Any, name: str) -> list[Any]:
    """One value or several, as a list."""
    values = value if isinstance(value, list) else [value]
    if not values:
        raise PeerpulseError(f"{name} is an empty list. Give it a value, or leave it out.")
    for each in values:
        _check_type(each, example, name)
    return values


def apply_changes(table: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Keys are dotted paths, in which runs are counted from 1: `runs.2.learners`."""
    for path, value in changes.items():
        *parents, last = path.split(".")
        place: Any = table
        for name in parents:
            if isinstance(place, list):
                place = place[int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(place) else None
            elif isinstance(place, dict):
                place = place.setdefault(name, {})
        if not isinstance(place, dict):
            raise PeerpulseError(f"There is no setting {path!r}. Write it as in protocol.folds or runs.1.learners.")
        place[last] = value
    return table


def _check_type(value: Any, example: Any, name: str) -> None:
    wanted = type(example)
    if example is not None and type(value) is not wanted and (wanted, type(value)) != (float, int):
        raise PeerpulseError(f"{name} is {value!r}, but must be {_KINDS[wanted]}.")
