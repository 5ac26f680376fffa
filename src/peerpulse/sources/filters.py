"""Choosing posts by keyword, date, community and language: while importing, and for a cohort."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.sources.batch import Batch, total
from peerpulse.sources.columns import role_key
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.table import Reason

# Endings that take each other's place: autism, autistic; diabetes, diabetic; anxiety, anxious.
_FAMILIES = [
    family.split()
    for family in (
        *("ism ist istic", "etes etic", "osis oses otic", "itis itic", "epsy eptic", "iety ieties ious"),
        *("ancy ancies ant", "ation ate ating ated", "ion ive ed ing", "ia ic iac", "y ies ic", "e ed ing ic"),
    )
]
_ENDINGS = "(?:s|es|ed|ing|ers?|t?ics?|al|ally|ly|ous|ful|ness|ish)?"
_SHORTEST_STEM = 4
_TEXTLESS = [Reason.NO_TEXT.value, Reason.DELETED.value]


@dataclass(frozen=True)
class Filter:
    name: str
    description: str  # fit for the report: it names nobody
    passes: pl.Expr


def keyword_filter(keywords: Sequence[str], option: str, *, derivatives: bool = False) -> Filter:
    """Whole words or phrases in any letter case; `*` stands for any further letters."""
    if not all(keyword.strip("* ") for keyword in keywords):
        raise PeerpulseError(f"{option} is empty. Give a word or phrase, such as metformin or 'inject*'.")
    patterns = [_pattern(" ".join(keyword.split()), derivatives) for keyword in keywords]
    either = re.sub("['’]", "['’]", "|".join(patterns))
    description = f"mention {any_of(keywords)}" + (", derivatives and hashtags included" if derivatives else "")
    return Filter("keywords", description, pl.col("text").str.contains(rf"(?i)(?:^|\W)(?:{either})(?:\W|$)"))


def _pattern(keyword: str, derivatives: bool) -> str:
    def escaped(text: str) -> str:
        return pl.escape_regex(text).replace(r"\*", r"\w*").replace(" ", r"\s+")

    word = keyword.lower().removesuffix("'s").removesuffix("’s")
    if not derivatives or "*" in word or len(word.split()[-1] if word else "") < _SHORTEST_STEM:
        return escaped(keyword)
    singular = re.sub(r"(?<=\w{3}[^\Wisu])s$", "", word)
    forms = {word, singular}
    for spelling in (word, singular):
        for family in _FAMILIES:
            stems = [spelling.removesuffix(ending) for ending in family if spelling.endswith(ending)]
            # Long endings make up for a short stem: aut-ism, anx-iety.
            if stems and len(stems[0].split(" ")[-1]) >= _SHORTEST_STEM - (min(map(len, family)) > 2):
                forms.update(stems[0] + ending for ending in family)
                break
    words = "|".join(map(escaped, sorted(forms)))
    tags = "|".join(escaped(re.sub(r"\W", "", form) or form) for form in sorted(forms))
    return rf"(?:{words}){_ENDINGS}|#\w*(?:{tags})\w*"


def date_filters(since: str | date | None, until: str | date | None, prefix: str = "--") -> list[tuple[str, Filter]]:
    """The filters, each with the first or last day that passes it."""
    start = period(f"{prefix}since", since)[0] if since else None
    end = period(f"{prefix}until", until)[1] if until else None
    if start and end and start >= end:
        raise PeerpulseError(f"{prefix}since {since} is later than {prefix}until {until}.")
    filters = []
    if start:
        first = str(start.date())
        filters.append((first, Filter("since", f"date from {first} or later", pl.col("time") >= start)))
    if end:
        last = str(end.date() - timedelta(days=1))
        filters.append((last, Filter("until", f"date from {last} or earlier", pl.col("time") < end)))
    return filters


def period(option: str, value: str | date) -> tuple[datetime, datetime]:
    """The start of a year, month or day in UTC, and the start of the next."""
    text = value.strftime("%Y-%m-%d") if isinstance(value, date) else str(value).strip()
    for layout, length in (("%Y-%m-%d", "1d"), ("%Y-%m", "1mo"), ("%Y", "1y")):
        try:
            start = datetime.strptime(text, layout).replace(tzinfo=UTC)
        except ValueError:
            continue
        return start, pl.Series([start]).dt.offset_by(length).item().astimezone(UTC)
    raise PeerpulseError(f"{option} {text!r} is not a date. Write 2024, 2024-03 or 2024-03-31.")


def any_of(values: Sequence[str]) -> str:
    return " or ".join(f"“{value}”" for value in values)


def import_filters(options: ReadOptions) -> list[Filter]:
    """In the order in which they are applied, the cheapest first. They read `community` and `language` columns."""
    filters = []
    if options.communities:
        names = [name.lower().lstrip("/").removeprefix("r/") for name in options.communities]
        passes = pl.col("community").str.to_lowercase().str.strip_prefix("r/").is_in(names)
        filters.append(Filter("community", f"were posted in {any_of(options.communities)}", passes))
    filters += [each for _, each in date_filters(options.since, options.until, "--import-")]
    if options.keywords:
        filters.append(keyword_filter(options.keywords, "--import-keyword", derivatives=True))
    if options.languages:
        filters.append(_language_filter(options.languages))
    return filters


def _language_filter(languages: Sequence[str]) -> Filter:
    """The platform's own label decides. A post with none can only be told to be English or not."""
    from peerpulse.text.language import is_english

    codes = [code.lower().replace("_", "-").partition("-")[0] for code in languages]
    if wrong := [code for code in codes if not re.fullmatch("[a-z]{2,3}", code)]:
        raise PeerpulseError(f"--import-language {wrong[0]!r} is not a language code. Write en, es, de and so on.")
    passes = pl.col("language").str.to_lowercase().str.extract("^([a-z]+)").is_in(codes)
    if "en" in codes:
        unlabelled = pl.when(pl.col("language").is_null()).then("text")
        passes = passes.fill_null(unlabelled.map_batches(is_english, pl.Boolean))
    return Filter("language", f"are in the language {any_of(codes)}", passes)


def narrowed(batch: Batch, filters: Sequence[Filter]) -> Batch:
    """The batch without the posts that fail a filter. Rows with no text are counted, but no longer listed."""
    if not filters:
        return batch
    posts, filtered = batch.posts, {}
    view = posts.select("text", "time", **{role: _column(posts, role) for role in ("community", "language")})
    view = view.with_row_index()
    for each in filters:
        before, view = len(view), view.filter(each.passes)
        filtered[each.name] = before - len(view)
    textless = batch.rejected["reason"].is_in(_TEXTLESS)
    unlisted = dict(batch.rejected["reason"].filter(textless).value_counts().rows())
    rejected = batch.rejected.filter(~textless)
    return replace(batch, posts=posts[view["index"]], rejected=rejected, filtered=total([filtered]), unlisted=unlisted)


def _column(posts: pl.DataFrame, role: str) -> pl.Series:
    name = role_key(posts.columns, role)
    return posts[name] if name else pl.repeat(None, len(posts), dtype=pl.String, eager=True)
