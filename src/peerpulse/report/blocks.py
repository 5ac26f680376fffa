"""What a section of the report is made of. Every string is plain text; the page escapes it."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Behind:
    """How the workbench finds the posts behind a mark or row. The report itself makes no use of it.

    `filters` names the workbench's filter for each key: a column of `rows`, which are by default the block's numbers.
    A chart's marks carry the same keys (`charts.keyed`). `fixed` filters hold for the whole block.
    """

    filters: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    rows: pl.DataFrame | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: dict[str, Any]  # Plotly's `data` and `layout`
    numbers: pl.DataFrame  # offered as CSV, so already under the privacy rules
    wide: bool = True
    behind: Behind | None = None
    kind = "chart"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    numbers: pl.DataFrame  # shown as it is, apart from the spelling of numbers
    wide: bool = True
    folded: bool = False
    behind: Behind | None = None
    kind = "table"


@dataclass(frozen=True)
class Stage:
    """A box of the inclusion flow, and what is left out on the way to the next."""

    count: int
    label: str
    dropped: list[tuple[int, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Flow:
    stages: list[Stage]
    kind = "flow"


@dataclass(frozen=True)
class Note:
    """Why something is not shown, or what to be careful of."""

    text: str
    kind = "note"


Block = Chart | Table | Flow | Note


@dataclass(frozen=True)
class Section:
    title: str
    intro: str = ""
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # for the top of the report
    methods: list[str] = field(default_factory=list)  # paragraphs for the methods section

    @classmethod
    def missing(cls, title: str, why: str) -> "Section":
        return cls(title, blocks=[Note(why)])
