"""What a platform's reader makes of a record, and the table in which such posts join the shared path."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from peerpulse.sources.records import as_strings
from peerpulse.sources.table import FINAL, LINKS, Note, Reason, faults, in_order, table

Record = dict[str, Any]


class Post(NamedTuple):
    """The fields from `platform` on are the only other columns kept, and each only where the format fills it."""

    id: str | None
    text: str | None
    author: str | None = None
    time: str | float | None = None
    thread_id: str | None = None
    parent_id: str | None = None
    title: str | None = None  # put before the text
    quoted: str | None = None
    is_repost: bool = False
    links: Sequence[str] = ()
    final: bool = False  # the reader has found every quote and link, so the text is not searched for more
    platform: str | None = None
    community: str | None = None
    language: str | None = None
    display_name: str | None = None
    score: int | None = None
    position: int | None = None
    is_bot: bool | None = None
    is_moderator: bool | None = None


Entry = Post | Note | Reason
_OTHERS = Post._fields[Post._fields.index("platform") :]
COLUMNS = {role: [role] for role in ("text", "title", "time", "id", "author", "quoted")}
COLUMNS |= {"thread": ["thread_id"], "parent": ["parent_id"], "repost": ["is_repost"]}


@dataclass
class Context:
    """What a record leaves out, and an earlier record, a neighbouring file or the caller knows."""

    site: str | None = None  # the host of a forum, whose ids mean nothing elsewhere
    community: str | None = None
    owner: Record = field(default_factory=dict)  # whose archive it is
    users: dict[str, Record] = field(default_factory=dict)  # of the current page, by id
    included: dict[str, Record] = field(default_factory=dict)  # posts that the current page refers to
    long_texts: dict[str, Record] = field(default_factory=dict)  # by the second of posting
    threads: dict[str, Record] = field(default_factory=dict)
    positions: dict[tuple[str | None, int], str | None] = field(default_factory=dict)  # (thread, position) -> id


@dataclass(frozen=True)
class Platform:
    """`read` is given what `matches`. Besides entries it may return parts of the record, which are read in turn.

    It may assume the documented shape: a record that raises a lookup, type or value error is counted as malformed.
    """

    name: str
    matches: Callable[[Record], bool]
    read: Callable[[Record, Context], Iterable[Entry | Record | list[Any]]]


def dig(value: Any, *keys: str) -> Any:
    """`value[a][b]`, or None where the way ends."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value


def own_id(prefix: str, value: Any) -> str | None:
    """An id in its platform's space. One that a spreadsheet rounded stays bare, to be reported as damaged."""
    if not value:
        return None
    if type(value) not in (str, int, float):
        raise TypeError(value)
    text = str(value)
    return text if "+" in text else prefix + text.removesuffix(".0")


def unescaped(text: str) -> str:
    """X and Reddit escape just these three characters."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def post_table(entries: Iterable[tuple[int, Entry, str | None]]) -> pl.DataFrame:
    """Entries, each with its row and raw record, as a frame for `Format.tables`. Its columns need no finding."""
    posts, rows, left_out = [], [], []
    for row, entry, raw in entries:
        if isinstance(entry, Post):
            posts.append(entry)
            rows.append(row)
        else:
            left_out.append((row, raw if isinstance(entry, Reason) else None, entry))
    fields = dict(zip(Post._fields, zip(*posts, strict=True) if posts else [()] * len(Post._fields), strict=True))
    links = [" ".join([link for link in some if type(link) is str]) if some else None for some in fields.pop("links")]
    final = pl.Series(FINAL, fields.pop("final"), pl.Boolean)
    cells = [as_strings(list(values), scalars_only=True).alias(name) for name, values in fields.items()]
    cells = [column for column in cells if column.name not in _OTHERS or column.count()]
    frame = table(pl.DataFrame([*cells, as_strings(links).alias(LINKS), final]), rows)
    return in_order(frame, faults(left_out)) if left_out else frame
