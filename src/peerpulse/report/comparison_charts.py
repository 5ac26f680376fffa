"""Charts of effect sizes, from a comparison's `measures` with a `title` column."""

from typing import Any

import polars as pl

from peerpulse.comparing.result import spelt
from peerpulse.report.charts import ACCENT, MUTED, POLARITY_COLOURS, Figure, category_axis, figure, keyed, plain

_LOWER, _FAINT = POLARITY_COLOURS["negative"], "#a9b5bd"


def effects(rows: pl.DataFrame) -> Figure:
    """One contrast: a point and an interval per measure, filled where the difference is significant."""
    group, against = rows["group", "against"].row(0)
    effect, significant = pl.col("effect"), pl.col("significant")
    kinds = [
        (~significant, _FAINT, "circle-open"),
        (significant & (effect > 0), ACCENT, "circle"),
        (significant & (effect < 0), _LOWER, "circle"),
    ]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "showlegend": False,
            "x": some["effect"].to_list(),
            "y": [plain(title) for title in some["title"]],
            "marker": {"color": colour, "size": 8, "symbol": symbol},
            "error_x": {
                "array": (some["effect_high"] - some["effect"]).to_list(),
                "color": colour,
                "thickness": 1.5,
                "width": 0,
            },
            "hovertext": [_hover(row) for row in some.iter_rows(named=True)],
            "hoverinfo": "text",
        }
        | keyed(some, "group")
        for chosen, colour, symbol in kinds
        if len(some := rows.filter(chosen))
    ]
    title = {"text": f"{plain(group)} minus<br>{plain(against)} (Cohen’s d)", "font": {"size": 12, "color": MUTED}}
    xaxis = {"zeroline": True, "zerolinecolor": MUTED, "rangemode": "tozero", "title": title}
    yaxis = category_axis(rows["title"].to_list()) | {"autorange": False, "range": [len(rows) - 0.5, -0.5], "dtick": 1}
    return figure(traces, 90 + 21 * len(rows), xaxis=xaxis, yaxis=yaxis)


def effect_grid(rows: pl.DataFrame, groups: list[str]) -> Figure:
    """Several contrasts: a row per measure and a column per group, shaded and numbered where significant."""
    titles = rows["title"].unique(maintain_order=True).to_list()
    known = {(row["title"], row["group"]): row for row in rows.iter_rows(named=True)}
    grid = [[known.get((title, group)) for group in groups] for title in titles]
    reach = max(0.5, *rows.filter("significant")["effect"].abs().to_list(), 0)
    cells = {
        "type": "heatmap",
        "x": [plain(group) for group in groups],
        "y": [plain(title) for title in titles],
        "z": [[row and row["effect"] * row["significant"] for row in line] for line in grid],
        "text": [[f"{row['effect']:+.2f}" if row and row["significant"] else "" for row in line] for line in grid],
        "texttemplate": "%{text}",
        "hovertext": [[_hover(row) if row else "" for row in line] for line in grid],
        "hoverinfo": "text",
        "meta": [[{"group": group} for group in groups] for _ in titles],
        "colorscale": [[0, _LOWER], [0.5, "#f1f4f6"], [1, ACCENT]],
        "zmin": -reach,
        "zmax": reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    xaxis = {"type": "category", "side": "top", "showgrid": False}
    return figure([cells], 110 + 26 * len(titles), xaxis=xaxis, yaxis=category_axis(titles) | {"dtick": 1})


def _hover(row: dict[str, Any]) -> str:
    mean, other, effect, low, high = spelt(row)
    return (
        f"{plain(row['title'])} ({plain(row['unit'])})<br>{plain(row['group'])}: {mean}<br>"
        f"{plain(row['against'])}: {other}<br>d = {effect} ({low} to {high}), q = {row['q']:.3f}"
    )
