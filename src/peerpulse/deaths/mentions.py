"""Finding whom a post names, and masking that person differently from everyone else."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import polars as pl

from peerpulse.deaths.passages import OTHERS, SUBJECT
from peerpulse.errors import PeerpulseWarning
from peerpulse.models.wordpieces import tokenizer
from peerpulse.text.accounts import account, unmarked
from peerpulse.text.markup import replace_urls
from peerpulse.text.words import lexicon

MOST_NAMED = 100
# Both engines read these two patterns alike.
_HANDLE = r"(?:\B@|\B/u/|\bu/)\w(?:[\w.@-]*\w)?"
_RELATIVE_WRITES = (
    r"^\W*(?:\w+\W+){0,4}?[Tt]his is (?:her|his|their|(@?\w+)['’]s) "
    r"(?:husband|wife|partner|son|daughter|m[ou]m|mother|dad|father|brother|sister|niece|nephew|carer)\b"
)
_ANY_MASK = re.compile(rf"{_HANDLE}|{SUBJECT}\b")
_RUN_OF_OTHERS = re.compile(rf"{OTHERS}(?:[ ,]+{OTHERS}){{2,}}")


@dataclass(frozen=True)
class Roster:
    """Whom to look for. `subjects` of None means everyone; `names` leads from a `spelling` to its subject."""

    subjects: Sequence[str] | None = None
    names: Mapping[str, str] = field(default_factory=dict)


def spelling(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"\W+", " ").str.strip_chars()


def distinctive_names(people: pl.DataFrame) -> dict[str, str]:
    """From `subject` and `name`, the names that can mean only one person: not `Sarah`, `hope` or a shared one."""
    name = pl.col("name")
    named = people.select("subject", spelling(name)).drop_nulls().unique().filter(name.is_unique())
    usable = named.filter(
        name.str.len_chars() >= 4, name.str.contains(r"\p{L}"), ~name.is_in(_common_words().implode())
    )
    return dict(usable.sort("name").select("name", "subject").iter_rows())


@cache
def _common_words() -> pl.Series:
    """The encoder's vocabulary has the common first names and surnames, which a dictionary lacks."""
    return pl.concat([lexicon()["word"].str.to_lowercase(), pl.Series(list(tokenizer().get_vocab()))])


def find_mentions(posts: pl.DataFrame, roster: Roster) -> pl.DataFrame:
    """A row of `posts`, with `subject` and `masked`, for each person that it names by handle or by name."""
    texts = posts.select("author", text=replace_urls(posts["text"], "url")).with_row_index("row")
    text, subject = pl.col("text"), pl.col("subject")
    no_name = pl.lit(None, pl.String).alias("name")
    found = [
        texts.select("row", subject=text.str.extract_all(_HANDLE))
        .explode("subject")
        .select("row", account(subject), no_name),
        texts.filter(text.str.contains(_RELATIVE_WRITES)).select(
            "row", account(pl.col("author")).alias("subject"), name=spelling(text.str.extract(_RELATIVE_WRITES))
        ),
    ]
    if roster.names:
        padded = pl.Series([f" {name} " for name in roster.names]).implode()
        name = (" " + spelling(text) + " ").str.extract_many(padded, overlapping=True)
        by_name = texts.select("row", name=name).explode("name").drop_nulls().with_columns(spelling(pl.col("name")))
        whose = pl.col("name").replace_strict(dict(roster.names), return_dtype=pl.String)
        found.append(by_name.select("row", whose.alias("subject"), "name"))
    pairs = pl.concat(found).drop_nulls("subject")
    if roster.subjects is not None:
        pairs = pairs.filter(subject.is_in(list(roster.subjects)))
    pairs = pairs.group_by("row", "subject").agg(pl.col("name").drop_nulls().unique().sort()).sort("row", "subject")
    crowded = pl.len().over("row") > MOST_NAMED
    if skipped := pairs.filter(crowded)["row"].n_unique():
        warnings.warn(
            f"{skipped:,} post(s) name over {MOST_NAMED} people each and were not read.", PeerpulseWarning, stacklevel=2
        )
    pairs = pairs.filter(~crowded)
    masked = mask(texts["text"].gather(pairs["row"]), pairs["subject"], pairs["name"])
    return posts[pairs["row"]].with_columns(pairs["subject"], masked)


def mask(texts: pl.Series, subjects: pl.Series, names: pl.Series | None = None) -> pl.Series:
    """The subject's handle, `@subject` and any of that row's `names` become `#subject`; other handles, `#others`."""
    spellings = [()] * len(texts) if names is None else names.to_list()
    rows = zip(texts.to_list(), subjects.to_list(), spellings, strict=True)
    return pl.Series("masked", [_mask_one(*row) for row in rows], pl.String)


def written_by_a_relative(text: pl.Expr) -> pl.Expr:
    """Whether a post opens as those do that a family sends from a member's own account."""
    return text.str.contains(_RELATIVE_WRITES)


def _mask_one(text: str, subject: str, names: Sequence[str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        bare = unmarked(found[0].lower().lstrip("#"))
        return SUBJECT if bare in (subject, "subject") else OTHERS

    if names:
        text = _pattern(tuple(names)).sub(SUBJECT, text)
    return _RUN_OF_OTHERS.sub(f"{OTHERS} {OTHERS}", _ANY_MASK.sub(replacement, text))


@lru_cache(4096)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    either = "|".join(r"\W+".join(map(re.escape, name.split())) for name in sorted(names, key=len, reverse=True))
    return re.compile(rf"(?i)(?:[@#]|\bu/)?\b(?:{either})\b")
