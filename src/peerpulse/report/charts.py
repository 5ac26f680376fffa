"""Plotly figures, as plain data, for frames of shares and counts."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from peerpulse.stats.rounding import percents

Figure = dict[str, Any]

INK, MUTED, GRID, ACCENT, TINT = "#1d2a33", "#5b6b76", "#e6eaed", "#1f6f8b", "#7db4c6"
# Blue and orange stay apart under colour blindness and in greyscale.
POLARITY_COLOURS = {"negative": "#c8552f", "neutral": "#c3cbd1", "positive": ACCENT}
PALETTE = ["#1f6f8b", "#c8552f", "#d9a228", "#5a9367", "#7b5ea7", "#c45a8c", "#4fa9c4", "#8a6d4b", "#6c7a85", "#9aa83a"]
_FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
_AXIS = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True, "fixedrange": True, "ticks": ""}
_SHARE_HOVER = "{}: {} ({} to {})<br>{:,} of {:,}"
_PERCENT_AXIS = {"tickformat": ".1~%", "rangemode": "tozero"}
#: A heat map that is pale enough for its figures to be read on any cell.
CELLS: dict[str, Any] = {
    "type": "heatmap",
    "colorscale": [[0, "#f3f8fa"], [1, "#5fa3ba"]],
    "textfont": {"color": INK},
    "zmin": 0,
    "showscale": False,
    "xgap": 2,
    "ygap": 2,
}


def plain(text: object) -> str:
    """Plotly reads tags in any label and `%{...}` in templates, and users' text must stay text."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def capitalised(name: str) -> str:
    """Unlike `str.capitalize`, it leaves "HbA1c" as it is."""
    return name[:1].upper() + name[1:]


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    """The look that every chart shares."""
    axes: dict[str, Any] = {name: _AXIS | layout.pop(name, {}) for name in ("xaxis", "yaxis")}
    for axis in axes.values():
        if "title" in axis:
            axis["title"] = {"font": {"size": 12, "color": MUTED}} | axis["title"]
    shared = {
        "height": height,
        "font": {"family": _FONT, "size": 13, "color": INK},
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "colorway": PALETTE,
        "showlegend": sum(trace.get("showlegend", True) for trace in traces) > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"bgcolor": "#fff", "bordercolor": MUTED, "font": {"family": _FONT, "color": INK}},
    }
    return {"data": traces, "layout": shared | axes | layout}


def category_axis(names: list[Any]) -> dict[str, Any]:
    shown = [plain(name) for name in names]
    order = {"categoryorder": "array", "categoryarray": shown}
    return {"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": "  "} | order


def keyed(rows: pl.DataFrame, *keys: str) -> dict[str, Any]:
    """Tell each mark of a trace which row it stands for, by those of the keys that the rows have."""
    return {"meta": rows.select(pl.selectors.by_name(keys, require_all=False).cast(pl.String)).to_dicts()}


def whiskers(values: pl.Series, low: pl.Series, high: pl.Series, **look: Any) -> dict[str, Any]:
    """Each value's interval, for a trace's `error_x` or `error_y`."""
    reach = {"array": (high - values).to_list(), "arrayminus": (values - low).to_list()}
    return {"symmetric": False, "thickness": 1.2, "width": 0} | reach | look


def date_axis(periods: pl.Series) -> dict[str, Any]:
    """Left to itself, Plotly would mark a few months with days."""
    axis = {"type": "date", "showgrid": False}
    if len(periods) <= 8 and (periods.dt.day() == 1).all():
        return axis | {"tickvals": [str(day) for day in periods], "tickformat": "%b %Y"}
    return axis


def _hover(rows: pl.DataFrame) -> dict[str, Any]:
    texts = [
        "" if None in shares else _SHARE_HOVER.format(plain(label), *percents(*shares, usual=1), count, total)
        for label, count, total, *shares in rows["label", "count", "total", "share", "low", "high"].rows()
    ]
    return {"hovertext": texts, "hoverinfo": "text"} | keyed(rows, "label", "group", "period")


def stacked_shares(shares: pl.DataFrame, by: str, colours: Mapping[str, str]) -> Figure:
    """A bar per group, divided among the labels."""
    groups = shares[by].unique(maintain_order=True).to_list()
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(capitalised(label)),
            "y": [plain(group) for group in rows[by]],
            "x": rows["share"].to_list(),
            "marker": {"color": colour, "line": {"color": "#fff", "width": 1}},
            "text": [f"{share:.0%}" if share and share >= 0.06 else "" for share in rows["share"]],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
        }
        | _hover(rows)
        for label, colour in colours.items()
        for rows in [shares.filter(label=label)]
    ]
    xaxis = _PERCENT_AXIS | {"range": [0, 1]}
    return figure(traces, 80 + 42 * len(groups), barmode="stack", bargap=0.3, xaxis=xaxis, yaxis=category_axis(groups))


def ranked_shares(shares: pl.DataFrame, colour: str = TINT) -> Figure:
    """A bar per label, largest first, with its interval."""
    rows = shares.drop_nulls("share").sort("share", descending=True, maintain_order=True)
    names = [capitalised(label) for label in rows["label"]]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [plain(name) for name in names],
        "x": rows["share"].to_list(),
        "marker": {"color": colour},
        "error_x": whiskers(rows["share"], rows["low"], rows["high"], color=INK, width=3),
    }
    return figure(
        [bars | _hover(rows)], 50 + 34 * len(rows), bargap=0.35, xaxis=_PERCENT_AXIS, yaxis=category_axis(names)
    )


def _line(shares: pl.DataFrame, periods: pl.Series, label: str, colour: str) -> list[dict[str, Any]]:
    """One label's share over `period` inside its interval, broken wherever there is no figure."""
    rows = periods.to_frame().join(shares.filter(label=label), on="period", how="left", maintain_order="left")
    runs = rows.with_columns(run=pl.col("share").is_null().cum_sum()).drop_nulls("share").partition_by("run")
    common = {"type": "scatter", "legendgroup": plain(label)}
    fill = {"fill": "toself", "fillcolor": colour, "opacity": 0.14, "mode": "none", "hoverinfo": "skip"}
    bands = [
        {
            "x": [str(day) for day in (*run["period"], *run["period"].reverse())],
            "y": [*run["high"], *run["low"].reverse()],
            "showlegend": False,
        }
        | fill
        for run in runs
    ]
    line = {
        "mode": "lines+markers",
        "name": plain(capitalised(label)),
        "x": [str(day) for day in rows["period"]],
        "y": rows["share"].to_list(),
        "line": {"color": colour, "width": 2},
        "marker": {"size": 5},
    }
    return [common | trace for trace in (*bands, line | _hover(rows))]


def share_lines(shares: pl.DataFrame, periods: pl.Series, colours: Mapping[str, str]) -> Figure:
    """A few labels over time, on one pair of axes."""
    traces = [trace for label, colour in colours.items() for trace in _line(shares, periods, label, colour)]
    return figure(traces, 340, xaxis=date_axis(periods), yaxis=_PERCENT_AXIS)


def share_panels(shares: pl.DataFrame, periods: pl.Series, labels: Sequence[str]) -> Figure:
    """Many labels over time, each in a strip of its own, all on one scale."""
    traces, layout, titles = [], {}, []
    for row, label in enumerate(labels):
        number, top = str(row + 1) if row else "", 1 - row / len(labels)
        traces += [trace | {"yaxis": f"y{number}"} for trace in _line(shares, periods, label, ACCENT)]
        strip = {"domain": [max(0, top - 1 / len(labels)), top - 0.3 / len(labels)], "nticks": 3}
        layout[f"yaxis{number}"] = _AXIS | _PERCENT_AXIS | strip | {"range": [0, shares["high"].max()]}
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "top"}
        titles.append(place | {"text": f"<b>{plain(capitalised(label))}</b>", "showarrow": False, "yshift": -6})
    xaxis = date_axis(periods) | {"anchor": "free", "position": 0}
    return figure(traces, 40 + 88 * len(labels), xaxis=xaxis, annotations=titles, showlegend=False, **layout)


def share_grid(shares: pl.DataFrame, by: str, heading: str = "") -> Figure:
    """A row per label and a column per group, shaded by share."""
    groups, labels = (shares[name].unique(maintain_order=True).to_list() for name in (by, "label"))
    names = [capitalised(label) for label in labels]
    rows = [shares.filter(label=label) for label in labels]
    digits = 0 if (shares["share"] > 0.2).any() else 1
    cells = CELLS | {
        "x": [plain(group) for group in groups],
        "y": [plain(name) for name in names],
        "z": [row["share"].to_list() for row in rows],
        "text": [["" if share is None else f"{share:.{digits}%}" for share in row["share"]] for row in rows],
        "texttemplate": "%{text}",
        "hovertext": [_hover(row)["hovertext"] for row in rows],
        "meta": [_hover(row)["meta"] for row in rows],
        "hoverinfo": "text",
    }
    xaxis = {"type": "category", "side": "top", "showgrid": False} | ({"title": {"text": heading}} if heading else {})
    return figure([cells], 70 + 30 * bool(heading) + 36 * len(labels), xaxis=xaxis, yaxis=category_axis(names))


def counts_over_time(counts: pl.DataFrame, bars: str, line: str | None = None) -> Figure:
    def trace(column: str) -> dict[str, Any]:
        days = [str(day) for day in counts["period"]]
        hover = "%{x}<br>%{y:,} " + plain(column) + "<extra></extra>"
        marks = {"x": days, "y": counts[column].to_list()} | keyed(counts, "period")
        return {"name": plain(column.capitalize()), "hovertemplate": hover} | marks

    traces = [trace(bars) | {"type": "bar", "marker": {"color": TINT}}]
    if line:
        traces.append(trace(line) | {"type": "scatter", "mode": "lines+markers", "line": {"color": INK, "width": 1.5}})
    return figure(traces, 300, bargap=0.15, xaxis=date_axis(counts["period"]), yaxis={"rangemode": "tozero"})
