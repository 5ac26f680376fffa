"""Apply Python functions to whole series cheaply, by calling them once per distinct match or word."""

from collections.abc import Callable

import polars as pl

#: Sets matches apart from the text around them. The normaliser turns any in its input into spaces.
SEPARATOR = "\x00"


def substitute(texts: pl.Series, pattern: str, replacement: Callable[[str], str]) -> pl.Series:
    """Like `re.sub` with a function, which must depend on nothing but the matched string."""
    rows = texts.str.contains(pattern).arg_true()
    if rows.is_empty():
        return texts
    # A match keeps a leading \x01 and other text a \x02, so one look-up over all pieces changes matches only.
    marked = "\x02" + texts.gather(rows).str.replace_all(pattern, f"{SEPARATOR}\x01${{0}}{SEPARATOR}\x02")
    pieces = marked.str.split(SEPARATOR).to_frame("piece").with_row_index("row").explode("piece")
    matches = pieces["piece"].filter(pieces["piece"].str.starts_with("\x01")).unique()
    replaced = pl.Series(["\x01" + replacement(match[1:]) for match in matches.to_list()], dtype=pl.String)
    pieces = pieces.with_columns(pl.col("piece").replace(matches, replaced).str.slice(1))
    joined = pieces.group_by("row", maintain_order=True).agg("piece")["piece"].list.join("")
    return texts.clone().scatter(rows, joined)


def split_words(texts: pl.Series) -> pl.Series:
    """Lists of whatever stands between white space."""
    return texts.str.extract_all(r"\S+")


def rewrite_words(texts: pl.Series, rewrite: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Run `rewrite` on the distinct words only. It may turn a word into several, or into none."""
    words = texts.str.replace_all(r"[^\S ]", " ").str.split(" ").to_frame("word").with_row_index("row").explode("word")
    old = words["word"].unique()
    table = pl.DataFrame({"word": old, "new": split_words(rewrite(old)).list.join(" ").replace("", None)})
    words = words.join(table, on="word", how="left", maintain_order="left")
    return words.group_by("row", maintain_order=True).agg("new")["new"].list.join(" ", ignore_nulls=True)
