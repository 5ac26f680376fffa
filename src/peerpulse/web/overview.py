"""The report's sections, with a way from each chart and table to its posts."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from flask import Blueprint, current_app, render_template
from markupsafe import Markup

from peerpulse.api.study import Study
from peerpulse.report.blocks import Chart, Table
from peerpulse.report.page import build_sections
from peerpulse.web.bench import bench, topic_labels
from peerpulse.web.naming import kind_name, value_name

pages = Blueprint("overview", __name__)


@dataclass(frozen=True)
class Way:
    """`menus` offer by keyboard what `clicks` tells the page's script."""

    fixed: dict[str, str]
    menus: list[tuple[str, str, list[tuple[str, str]]]]
    clicks: dict[str, Any]


@pages.get("/")
def show() -> str:
    sections = bench().kept(_sections)
    bench().start_indexing()  # so that the first click need not wait
    return render_template("overview.html", sections=sections)


def _sections(study: Study) -> Markup:
    """This runs outside any request, so its links are relative to the overview."""
    topics = topic_labels(study)
    template = current_app.jinja_env.get_template("overview_sections.html")
    return Markup(template.render(sections=build_sections(study.report_source()), way=lambda b: _way(b, topics)))


def _way(block: Chart | Table, topics: dict[str, str]) -> Way | None:
    if (behind := block.behind) is None:
        return None
    rows = block.numbers if behind.rows is None else behind.rows
    keys = rows.select(pl.selectors.by_name(behind.filters, require_all=False).cast(pl.String))
    clicks = {
        "filters": behind.filters,
        "fixed": behind.fixed,
        "rows": keys.to_dicts() if block.kind == "table" else [],
    }
    menus = []
    for column in keys if block.kind == "chart" else []:
        kind = behind.filters[column.name]
        values = column.drop_nulls().unique(maintain_order=True)
        menus.append((kind, kind_name(kind), [(value, value_name(kind, value, topics)) for value in values]))
    return Way(behind.fixed, menus, clicks)
