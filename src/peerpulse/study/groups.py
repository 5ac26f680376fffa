"""Which of the posts' columns make sense, and are safe, to group by."""

import re
from collections.abc import Sequence

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.frames import evenly
from peerpulse.sources.columns import is_account_column
from peerpulse.sources.posts import FIXED
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import PSEUDONYM

_QUOTES_A_POST = re.compile(r"title|subject|headline|text|body|content|message|url|link|slug|(?:^|[\W_])ids?$", re.I)
_SAMPLE = 50_000


def check_groups(folder: StudyFolder, columns: Sequence[str]) -> None:
    """Refuse a column whose values may not be printed in a report: long texts, titles, ids and accounts."""
    posts = folder.scan("posts")
    names = posts.collect_schema().names()

    def usable(column: str) -> bool:
        return column in ("is_repost", "author_role") or (column in names and _printable(posts, column))

    for column in columns:
        if not usable(column):
            why = "holds texts, ids or accounts, which a report never shows" if column in names else "is not a column"
            raise PeerpulseError(f"--by {column!r} {why}. Choose from: {', '.join(filter(usable, names))}.")


def grouping_columns(posts: pl.LazyFrame, most: int = 3) -> list[str]:
    """The columns that a report groups by unless told: mostly filled, with a few values that are not numbers."""
    others = [name for name in posts.collect_schema() if name not in (*FIXED, "author_role")]
    sample = evenly(posts, others, _SAMPLE)
    return [
        column.name
        for column in sample
        if 2 <= column.drop_nulls().n_unique() <= 30
        and 2 * column.null_count() < len(column)
        and not column.str.contains(r"(?i)^(?:[\d\W]+|true|false)$").all()
        and _printable(sample.lazy(), column.name)
    ][:most]


def _printable(posts: pl.LazyFrame, column: str) -> bool:
    if column in FIXED or is_account_column(column) or _QUOTES_A_POST.search(column):
        return False
    values = pl.selectors.by_name(column).as_expr()
    unfit = values.str.contains(PSEUDONYM).any() | (values.str.len_chars().mean() > 40)
    return not posts.select(unfit).collect().item()
