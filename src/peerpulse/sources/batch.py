"""A run of rows that have been through the shared path."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Batch:
    """Its counts are its own: add them up over the file."""

    posts: pl.DataFrame
    rejected: pl.DataFrame  # row, reason, record
    format: str
    columns: dict[str, str]  # role -> the file's column; empty for a platform's own format
    notes: dict[str, int]
    filtered: dict[str, int] = field(default_factory=dict)  # posts left out, by the first import filter they failed
    unlisted: dict[str, int] = field(default_factory=dict)  # further rejected rows, by reason
    repeats: int = 0  # posts left out as known already
    bookmark: Any = None  # for a stream: where it goes on after this batch. Stored as JSON in the study.

    @property
    def rows(self) -> int:
        left_out = sum(self.filtered.values()) + sum(self.unlisted.values()) + self.repeats
        return len(self.posts) + len(self.rejected) + left_out


def total(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    summed = Counter[str]()
    for each in counts:
        summed.update(each)
    return dict(+summed)
