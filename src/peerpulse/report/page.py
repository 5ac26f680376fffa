"""The report as one HTML file that needs no network."""

import re
from datetime import UTC, date, datetime
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from peerpulse import __version__
from peerpulse.report.blocks import Section
from peerpulse.report.privacy import voices
from peerpulse.report.sections import (
    activity,
    agreement,
    comparison,
    deaths,
    drugs,
    emotions,
    inclusion,
    links,
    model_quality,
    polarity,
    prevalence,
    themes,
    topics,
    words,
)
from peerpulse.report.source import Source
from peerpulse.study.export import spreadsheet_safe
from peerpulse.text.richness import MIN_AUTHORS

SECTIONS = (
    inclusion,
    activity,
    polarity,
    emotions,
    themes,
    drugs,
    topics,
    links,
    agreement,
    model_quality,
    prevalence,
    deaths,
    comparison,
    words,
)

_CLOSING = (
    f"The analysis used peerpulse {__version__}. This report holds no post text, id or pseudonym, and no figure or"
    f" word from under {MIN_AUTHORS} authors ({MIN_AUTHORS} posts, where no author is known), other than counts of"
    " rows left out."
)


def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("peerpulse.report", "assets"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {"slug": _slug, "cell": _cell, "csv": _csv}
    return templates


def library() -> Path:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def build_sections(source: Source) -> list[Section]:
    return [section for module in SECTIONS if (section := module.build(source))]


def render(source: Source, title: str) -> str:
    sections = build_sections(source)
    # Counts of posts come last among the findings: what people say matters more.
    ordered = sorted(sections, key=lambda section: section.title == activity.TITLE)
    return (
        environment()
        .get_template("report.html")
        .render(
            title=title,
            made=datetime.now(UTC).date(),
            span=_span(source),
            tiles=_tiles(source),
            cohort=[each.description for each in source.selection.filters],
            synthetic="synthetic" in source.folder.scan("posts").collect_schema(),
            findings=[section for section in ordered if section.findings],
            sections=sections,
            methods=[*(paragraph for section in sections for paragraph in section.methods), _CLOSING],
            library=Markup(library().read_text(encoding="utf-8")),
        )
    )


def _span(source: Source) -> str:
    if source.period is None:
        return ""
    ends = dict.fromkeys(
        source.period.starts.gather([0, -1]).dt.strftime("%Y" if source.period.name == "year" else "%B %Y")
    )
    return " to ".join(ends) + (", and a few from other dates" if source.period.strays else "")


def _tiles(source: Source) -> list[tuple[int, str]]:
    if source.posts.select(voices()).item() < MIN_AUTHORS:
        return []
    tiles = [
        (len(source.posts), "posts"),
        (source.posts["author"].drop_nulls().n_unique(), "authors"),
        (source.posts["thread"].drop_nulls().n_unique(), "threads"),
        (source.counts.sentences, "sentences"),
    ]
    return [(count, label) for count, label in tiles if count]


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case date():
            return f"{value.day} {value:%b %Y}"
        case list():
            return ", ".join(map(str, value))
    return str(value)


def _csv(numbers: pl.DataFrame) -> str:
    return spreadsheet_safe(numbers.lazy()).collect().write_csv(float_precision=5)
