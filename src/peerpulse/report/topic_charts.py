"""Charts of topics in time. Their frames are already under the privacy rules."""

from collections.abc import Mapping
from datetime import datetime
from textwrap import wrap
from typing import Any

import polars as pl

from peerpulse.pipeline.browsing_query import event_name
from peerpulse.report.charts import ACCENT, CELLS, GRID, INK, MUTED, PALETTE, TINT, Figure, figure, keyed, plain

_LANE_PIXELS, _THICKEST = 50, 0.3
_MARKERS = {
    "birth": ("triangle-right", "#2f7d46"),
    "death": ("x", "#b3401c"),
    "split": ("diamond", "#7b5ea7"),
    "merge": ("circle", "#b07d0a"),
}


def _day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def _times(times: pl.Series) -> list[str]:
    return times.dt.strftime("%Y-%m-%d %H:%M").to_list()


def _days(epochs: pl.DataFrame) -> pl.DataFrame:
    last = pl.col("end") - pl.duration(microseconds=1)
    return epochs.with_columns(since=pl.col("start").dt.date(), until=last.dt.date())


def flow(cells: pl.DataFrame, epochs: pl.DataFrame, events: pl.DataFrame, labels: Mapping[int, str]) -> Figure:
    """A lane for each topic of `labels`, with a ribbon as thick as the root of its share, and its events."""
    lanes = {topic: lane for lane, topic in enumerate(labels)}
    widths = cells.with_columns(width=(pl.col("share") / pl.max("share")).sqrt() * _THICKEST)
    traces: list[dict[str, Any]] = []
    for topic, lane in lanes.items():
        rows = (
            _days(epochs)
            .select("epoch", "middle", "since", "until")
            .join(widths.filter(topic=topic), on="epoch", how="left")
            .sort("epoch")
        )
        xs, half = _times(rows["middle"]), rows["width"].fill_null(0)
        ribbon = {"x": xs + xs[::-1], "y": [*(lane - half).round(3), *(lane + half).round(3).reverse()]}
        style = {"fill": "toself", "fillcolor": TINT, "mode": "none", "hoverinfo": "skip", "showlegend": False}
        rows = rows.drop_nulls("share")
        points = {
            "x": _times(rows["middle"]),
            "y": [lane] * len(rows),
            "customdata": rows.select(pl.col("share").round(4), "posts").rows(),
            "hovertemplate": f"<b>{plain(labels[topic])}</b><br>Around %{{x|%e %b %Y}}<br>"
            "%{customdata[0]:.1%} of words, in %{customdata[1]:,} texts<extra></extra>",
        } | keyed(rows, "topic", "since", "until")
        traces += [ribbon | style, points | {"mode": "markers", "marker": {"opacity": 0}, "showlegend": False}]
    for kind, (symbol, colour) in _MARKERS.items():
        marks: dict[str, list[Any]] = {"x": [], "y": [], "hovertext": [], "meta": []}
        chosen = events.filter(kind=kind).select("time", "before", "after", "summary", event_name())
        for time, before, after, text, event in chosen.rows():
            touched = sorted(lanes[topic] for topic in {*before, *after} & lanes.keys())
            marks["x"] += [f"{time:%Y-%m-%d %H:%M}"] * len(touched) + [None]
            marks["y"] += [*touched, None]
            marks["meta"] += [{"event": event}] * (len(touched) + 1)
            marks["hovertext"] += [f"<b>{kind.capitalize()}, {_day(time)}</b><br>{_wrapped(text)}"] * len(touched) + [
                ""
            ]
        marker = {"symbol": symbol, "size": 13, "color": colour, "line": {"color": "#fff", "width": 1}}
        mode = "markers" if kind in ("birth", "death") else "lines+markers"
        if any(marks["x"]):
            style = {"mode": mode, "marker": marker, "line": {"color": colour, "width": 2}, "hoverinfo": "text"}
            traces.append(marks | style | {"name": kind.capitalize()})
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0}
    titles = [
        place | {"y": lane - _THICKEST, "text": plain(labels[topic]), "font": {"size": 12}}
        for topic, lane in lanes.items()
    ]
    return figure(
        traces,
        70 + _LANE_PIXELS * len(lanes),
        xaxis={
            "type": "date",
            "fixedrange": False,
            "range": _times(pl.concat([epochs["start"][:1], epochs["end"][-1:]])),
        },
        yaxis={"range": [len(lanes) - 0.6, -0.75], "showticklabels": False, "tickvals": list(lanes.values())},
        annotations=titles,
        shapes=_gaps(epochs),
        showlegend=True,
        hovermode="closest",
    )


def _wrapped(text: str) -> str:
    return "<br>".join(map(plain, wrap(text, 48)))


def _gaps(epochs: pl.DataFrame) -> list[dict[str, Any]]:
    empty = epochs.with_columns(run=pl.col("status").rle_id()).filter(status="no data")
    spans = empty.group_by("run", maintain_order=True).agg(pl.min("start"), pl.max("end"))
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": GRID, "opacity": 0.8, "line": {"width": 0}}
    legend = {"name": "No data", "layer": "below"}
    ends = zip(_times(spans["start"]), _times(spans["end"]), strict=True)
    return [band | legend | {"x0": start, "x1": end, "showlegend": not n} for n, (start, end) in enumerate(ends)]


def drift(words: pl.DataFrame, labels: Mapping[int, str]) -> Figure:
    """Words by stage of life for one topic, and a menu of the others."""
    traces, buttons = [], []
    for number, (topic, label) in enumerate(labels.items()):
        rows = words.filter(topic=topic)
        stages = rows["start"].unique().sort().to_list()
        # Words that peak early come first, so that drift shows as a diagonal.
        centre = (pl.col("start").rank("dense") * pl.col("share")).alias("centre")
        order = (
            rows.with_columns(centre).group_by("word").agg(pl.sum("centre") / pl.sum("share")).sort("centre", "word")
        )
        shares = {(word, start): round(share, 4) for word, start, share in rows.select("word", "start", "share").rows()}
        layout = "%-d %b<br>%Y" if len({stage.date() for stage in stages}) == len(stages) else "%-d %b<br>%H:%M"
        traces.append(
            CELLS
            | {
                "visible": not number,
                "meta": {"topic": topic},
                "x": pl.Series(stages).dt.strftime(layout).to_list(),
                "y": [plain(word) for word in order["word"]],
                "z": [[shares.get((word, stage)) for stage in stages] for word in order["word"]],
                "texttemplate": "%{z:.1%}",
                "hovertemplate": "%{y}: %{z:.1%} of the topic's words<extra></extra>",
                "hoverongaps": False,
                "textfont": {"color": INK, "size": 11},
            }
        )
        visible = [other == topic for other in labels]
        buttons.append({"label": plain(label), "method": "restyle", "args": [{"visible": visible}]})
    menu = {"buttons": buttons, "x": 1, "xanchor": "right", "y": 1.02, "yanchor": "bottom", "bgcolor": "#fff"}
    axis = {"type": "category", "showgrid": False}
    yaxis = axis | {"autorange": "reversed", "ticksuffix": " "}
    return figure(traces, 440, xaxis=axis | {"tickangle": 0}, yaxis=yaxis, updatemenus=[menu], showlegend=False)


def per_epoch(epochs: pl.DataFrame) -> Figure:
    def trace(column: str, name: str) -> dict[str, Any]:
        hover = "Around %{x|%e %b %Y}: %{y} " + column + "<extra></extra>"
        marks = {"x": _times(epochs["middle"]), "y": epochs[column].to_list()} | keyed(_days(epochs), "since", "until")
        return {"name": name, "hovertemplate": hover} | marks

    traces = [
        trace("topics", "Topics in use") | {"mode": "lines", "line": {"color": ACCENT, "width": 2}},
        trace("events", "Events") | {"type": "bar", "yaxis": "y2", "marker": {"color": PALETTE[1]}},
    ]
    counts = {"rangemode": "tozero", "tickformat": ",d", "fixedrange": True, "gridcolor": GRID, "zeroline": False}
    most = max(epochs["events"].fill_null(0).to_list())
    xaxis = {"type": "date", "showgrid": False}
    if not most:
        return figure(traces[:1], 280, xaxis=xaxis, yaxis=counts, shapes=_gaps(epochs), showlegend=True)
    strips = {"yaxis": counts | {"domain": [0.36, 1]}, "yaxis2": counts | {"domain": [0, 0.26], "tickvals": [0, most]}}
    return figure(traces, 280, xaxis=xaxis | {"anchor": "y2"}, shapes=_gaps(epochs), **strips)


def coherence(topics: pl.DataFrame) -> Figure:
    points = {
        "mode": "markers",
        "x": topics["posts"].to_list(),
        "y": topics["coherence"].to_list(),
        "hovertext": [f"{plain(label)}: {value:.2f}" for label, value in topics.select("label", "coherence").rows()],
        "hoverinfo": "text",
        "marker": {"color": ACCENT, "size": 9, "opacity": 0.7},
    } | keyed(topics, "topic")
    xaxis = {"title": {"text": "Texts"}, "rangemode": "tozero"}
    yaxis = {"title": {"text": "Coherence"}, "rangemode": "tozero", "zeroline": True, "zerolinecolor": MUTED}
    return figure([points], 280, xaxis=xaxis, yaxis=yaxis)
