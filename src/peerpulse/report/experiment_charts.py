"""Charts of an experiment's scores and ROC curves."""

from collections.abc import Mapping

import polars as pl

from peerpulse.report.charts import ACCENT, GRID, MUTED, Figure, category_axis, figure, plain


def score_dots(rows: pl.DataFrame, names: list[str]) -> Figure:
    """Each trial's macro F1 in its interval. The majority baseline is grey."""
    whiskers = {
        "array": (rows["f1_high"] - rows["f1"]).to_list(),
        "arrayminus": (rows["f1"] - rows["f1_low"]).to_list(),
    }
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": rows["f1"].to_list(),
        "y": [plain(name) for name in names],
        "marker": {"size": 9, "color": [MUTED if learner == "majority" else ACCENT for learner in rows["learner"]]},
        "error_x": {"symmetric": False, "color": MUTED, "thickness": 1.2, "width": 0} | whiskers,
        "hovertemplate": "%{y}: %{x:.3f}<extra></extra>",
    }
    return figure([dots], 70 + 26 * len(rows), xaxis={"title": {"text": "Macro F1"}}, yaxis=category_axis(names))


def roc_lines(curves: Mapping[str, pl.DataFrame]) -> Figure:
    chance = {
        "x": [0, 1],
        "y": [0, 1],
        "line": {"color": GRID, "dash": "dash"},
        "showlegend": False,
        "hoverinfo": "skip",
    }
    lines = [
        {"name": plain(name), "x": [0, *rows["false_rate"]], "y": [0, *rows["true_rate"]], "line": {"width": 2}}
        for name, rows in curves.items()
    ]
    xaxis = {"title": {"text": "False positive rate"}, "range": [0, 1]}
    yaxis = {"title": {"text": "True positive rate"}, "range": [0, 1.02]}
    traces = [{"type": "scatter", "mode": "lines"} | trace for trace in (*lines, chance)]
    return figure(traces, 460, xaxis=xaxis, yaxis=yaxis, showlegend=True)
