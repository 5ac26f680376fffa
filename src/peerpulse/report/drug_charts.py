"""Charts of how many authors mention each concept, and of symptoms mentioned with drugs."""

import polars as pl

from peerpulse.report.charts import ACCENT, MUTED, Figure, capitalised, category_axis, figure, keyed, plain, whiskers


def author_bars(totals: pl.DataFrame, who: str) -> Figure:
    names = [capitalised(name) for name in totals["concept"]]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [plain(name) for name in names],
        "x": totals["authors"].to_list(),
        "marker": {"color": ACCENT},
        "hovertemplate": f"%{{y}}: %{{x:,}} {who}<extra></extra>",
    } | keyed(totals, "concept")
    return figure([bars], 50 + 26 * len(totals), xaxis={"tickformat": ",d"}, yaxis=category_axis(names))


def odds_ratios(pairs: pl.DataFrame, who: str) -> Figure:
    """A point and an interval for each pair, on a log scale that always shows 1."""
    names = [f"{capitalised(drug)}: {symptom}" for drug, symptom in pairs["drug", "symptom"].rows()]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": pairs["ratio"].to_list(),
        "y": [plain(name) for name in names],
        "marker": {"color": ACCENT, "size": 8},
        "error_x": whiskers(pairs["ratio"], pairs["low"], pairs["high"], color=ACCENT, thickness=1.5),
        "hovertext": [
            f"{ratio:.1f} ({low:.1f} to {high:.1f})<br>{authors:,} {who}, {expected:.1f} expected"
            for ratio, low, high, authors, expected in pairs["ratio", "low", "high", "authors", "expected"].rows()
        ],
        "hoverinfo": "text",
    } | keyed(pairs, "drug", "symptom")
    title = {"text": "Reporting odds ratio"}
    xaxis = {"type": "log", "dtick": 1, "range": [-0.1, pairs["high"].log10().sort()[-1] + 0.1], "title": title}
    chance = {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1, "line": {"color": MUTED, "width": 1}}
    yaxis = category_axis(names) | {"autorange": False, "range": [len(pairs) - 0.5, -0.5], "dtick": 1}
    return figure([points], 80 + 26 * len(pairs), xaxis=xaxis, yaxis=yaxis, shapes=[chance])
