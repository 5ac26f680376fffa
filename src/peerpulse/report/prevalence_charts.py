"""Corrected shares beside raw ones, as charts and as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from peerpulse.report import charts
from peerpulse.report.charts import ACCENT, MUTED, PALETTE, Figure, plain

_PERCENT = {"tickformat": ".0%", "rangemode": "tozero"}
_RAW = {"symbol": "diamond-open", "size": 8, "color": "#c8552f", "line": {"width": 1.5}}
_RAW_NAME, _CORRECTED_NAME = "Classifier's count, uncorrected", "Estimate and 95% interval"


def spelt(shares: pl.DataFrame, *, accuracy: bool) -> pl.DataFrame:
    """A table for reading, without the columns that would be empty."""

    def percent(column: str, digits: int = 1) -> list[str | None]:
        return [None if value is None else f"{value:.{digits}%}" for value in shares[column]]

    by_model = shares["raw"].count()
    columns = {
        "Raw share" if shares["corrected"].any() else "Raw share (uncorrected)": percent("raw"),
        "Corrected" if by_model else "Share": percent("estimate"),
        "95% interval": [low and f"{low} to {high}" for low, high in zip(percent("low"), percent("high"), strict=True)],
    } | ({"Precision": percent("precision", 0), "Recall": percent("recall", 0)} if accuracy else {})
    table = pl.DataFrame({"Code": shares["label"], **{name: cells for name, cells in columns.items() if any(cells)}})
    if "95% interval" not in table.columns:
        return table
    why = pl.when(~shares["corrected"]).then(pl.lit("uncorrected" if by_model else "too few coded"))
    return table.with_columns(pl.col("95% interval").fill_null(why))


def corrected_shares(shares: pl.DataFrame) -> Figure:
    """A row per code: the estimate in its interval, and the raw share that it corrects."""
    names = [plain(label) for label in shares["label"]]
    traces = _marks(shares, "x", {"y": names}, ACCENT)
    return charts.figure(
        traces,
        90 + 34 * len(shares),
        xaxis=_PERCENT,
        yaxis=charts.category_axis(shares["label"].to_list()) | {"showgrid": True},
        showlegend=True,
    )


def shares_by_group(shares: pl.DataFrame) -> Figure:
    """Under each code, a row per group. An open mark without an interval is an uncorrected share."""
    groups, labels = (shares[name].unique(maintain_order=True).to_list() for name in ("group", "label"))
    traces = []
    for place, group in enumerate(groups):
        rows = shares.filter(group=group).with_columns(raw=pl.when(~pl.col("corrected")).then("raw"))
        at = {"y": [labels.index(label) + 0.7 * ((place + 0.5) / len(groups) - 0.5) for label in rows["label"]]}
        colour = PALETTE[place % len(PALETTE)]
        for number, trace in enumerate(_marks(rows, "x", at, colour)):
            trace["marker"] = trace["marker"] | {"color": colour}
            traces.append(trace | {"name": plain(group), "legendgroup": plain(group), "showlegend": not number})
    yaxis = {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) + "  " for label in labels],
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "minor": {
            "tickvals": [place + 0.5 for place in range(len(labels))],
            "showgrid": True,
            "gridcolor": charts.GRID,
        },
    }
    return charts.figure(
        traces, 110 + len(labels) * (20 + 13 * len(groups)), xaxis=_PERCENT, yaxis=yaxis, showlegend=True
    )


def shares_over_time(shares: pl.DataFrame, labels: Sequence[str]) -> Figure:
    """A strip per code, all on one scale."""
    traces, axes, titles, named = [], {}, [], set()
    top = max(shares["high"].drop_nulls().to_list() + shares["raw"].drop_nulls().to_list())
    for place, label in enumerate(labels):
        rows, number = shares.filter(label=label), str(place + 1) if place else ""
        for trace in _marks(rows, "y", {"x": [str(day) for day in rows["group"]]}, ACCENT):
            traces.append(
                trace | {"yaxis": f"y{number}", "legendgroup": trace["name"], "showlegend": trace["name"] not in named}
            )
            named.add(trace["name"])
        upper, lower = 1 - place / len(labels), max(0, 1 - (place + 1) / len(labels))
        axes[f"yaxis{number}"] = _PERCENT | {
            "domain": [lower, upper - 0.27 / len(labels)],
            "range": [0, 1.05 * top],
            "nticks": 4,
            "gridcolor": charts.GRID,
            "zerolinecolor": MUTED,
            "zeroline": True,
            "fixedrange": True,
            "automargin": True,
        }
        corner = {
            "xref": "paper",
            "yref": "paper",
            "x": 0,
            "y": upper - 0.05 / len(labels),
            "xanchor": "left",
            "yanchor": "top",
        }
        titles.append(corner | {"text": f"<b>{plain(label)}</b>", "showarrow": False})
    xaxis = charts.date_axis(shares["group"].unique().sort()) | {"anchor": "free", "position": 0}
    return charts.figure(traces, 70 + 115 * len(labels), xaxis=xaxis, annotations=titles, showlegend=True, **axes)


def _marks(rows: pl.DataFrame, axis: str, at: Mapping[str, Any], colour: str) -> list[dict[str, Any]]:
    """The estimates and the raw shares along one axis, each only if there are any."""
    hover = [
        "<br>".join(f"{name}: {plain(cell)}" for name, cell in row.items() if cell)
        for row in spelt(rows, accuracy=False).iter_rows(named=True)
    ]
    common = {"type": "scatter", "mode": "markers", "hovertext": hover, "hoverinfo": "text", "cliponaxis": False, **at}
    common |= charts.keyed(rows, "label", "group")
    marks = {
        "estimate": {
            "name": _CORRECTED_NAME,
            "marker": {"size": 8, "color": colour},
            f"error_{axis}": charts.whiskers(rows["estimate"], rows["low"], rows["high"], color=colour, thickness=1.5),
        },
        "raw": {"name": _RAW_NAME, "marker": _RAW},
    }
    return [common | {axis: rows[name].to_list()} | trace for name, trace in marks.items() if rows[name].count()]
