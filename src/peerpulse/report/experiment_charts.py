"""Charts of an experiment's scores and ROC curves."""

import textwrap
from collections.abc import Mapping
from typing import Any

import polars as pl

from peerpulse.report.charts import ACCENT, GRID, MUTED, Figure, figure, plain, whiskers


def score_dots(rows: pl.DataFrame, names: list[str]) -> Figure:
    """Each trial's macro F1 in its interval. The majority baseline is grey."""
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": rows["f1"].to_list(),
        "y": list(range(len(names))),
        "hovertext": [plain(name) for name in names],
        "marker": {"size": 9, "color": [MUTED if learner == "majority" else ACCENT for learner in rows["learner"]]},
        "error_x": whiskers(rows["f1"], rows["f1_low"], rows["f1_high"], color=MUTED),
        "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>",
    }
    lines = [textwrap.wrap(name, 34, max_lines=3, break_on_hyphens=False, placeholder=" …") for name in names]
    ticks = {"tickvals": dots["y"], "ticktext": ["<br>".join(map(plain, each)) for each in lines]}
    yaxis = ticks | {"range": [len(names) - 0.5, -0.5], "tickfont": {"size": 11}, "ticklabelstandoff": 8}
    height = 70 + (12 + 13 * max(map(len, lines))) * len(rows)
    return figure([dots], height, xaxis={"title": {"text": "Macro F1"}}, yaxis=yaxis)


def roc_lines(curves: Mapping[str, pl.DataFrame]) -> Figure:
    chance: dict[str, Any] = {
        "x": [0, 1],
        "y": [0, 1],
        "line": {"color": GRID, "dash": "dash"},
        "showlegend": False,
        "hoverinfo": "skip",
    }
    lines: list[dict[str, Any]] = [
        {"name": plain(name), "x": [0, *rows["false_rate"]], "y": [0, *rows["true_rate"]], "line": {"width": 2}}
        for name, rows in curves.items()
    ]
    xaxis = {"title": {"text": "False positive rate"}, "range": [0, 1]}
    yaxis = {"title": {"text": "True positive rate"}, "range": [0, 1.02]}
    traces = [{"type": "scatter", "mode": "lines"} | trace for trace in (*lines, chance)]
    return figure(traces, 460, xaxis=xaxis, yaxis=yaxis, showlegend=True)
