"""How well each trained classifier matches people's labels."""

from typing import Any

import polars as pl

from peerpulse.pipeline import training
from peerpulse.report import charts, quality_tables
from peerpulse.report.blocks import Block, Chart, Note, Section, Table
from peerpulse.report.privacy import GAPS, TOO_FEW
from peerpulse.report.source import Source
from peerpulse.study.catalogue import Finished
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Model quality"
_INTRO = (
    "Precision is how often a code that the classifier gives is right; recall is how much of a code it finds; F1"
    " joins the two. The figures cover all the labels that trained it, whatever this report's filters."
)
_METHOD = (
    "Classifiers were ridge regressions on TF-IDF features and on two layers of all-MiniLM-L6-v2, stacked by logistic"
    " regression; a fast model is a linear student distilled from these. Self-training with a look-up list (Athira et"
    " al. 2021) was kept only where it raised macro F1 on people's labels by over one standard error. Quality comes"
    " from five-fold cross-validation of the whole procedure, with each author, thread and text on one side. Its 95%"
    " intervals are Wilson's for single codes and a Bayesian bootstrap for averages, both clustered by author."
)


def build(source: Source) -> Section | None:
    if not (units := training.trained(source.folder)):
        return None
    blocks: list[Block] = []
    findings, methods = [], []
    for name, unit in units.items():
        if training.is_outdated(source.folder, unit):
            blocks.append(Note(f"The labels of {name} have changed since training. Run “peerpulse train” again."))
        if unit.details["voices"] < MIN_AUTHORS:
            blocks.append(Note(f"{name}. {TOO_FEW}"))
            continue
        overall = _read(source, unit, "model_overall")
        blocks += [*_by_code(source, unit, overall), *_curve(name, _read(source, unit, "learning_curve"))]
        f1 = quality_tables.interval(*overall.filter(measure="macro_f1").row(0)[1:])
        findings.append(f"The classifier for {name} has a held-out macro F1 of {f1}.")
        kind = "fast" if unit.details["recipe"]["fast"] else "default"
        methods.append(f"The {kind} classifier for {name} had {quality_tables.summary(unit.details, overall)}")
    return Section(TITLE, _INTRO, blocks, findings, [_METHOD, *methods] if methods else [])


def _read(source: Source, unit: Finished, table: str) -> pl.DataFrame:
    return source.folder.scan_parts([unit.parts[table]]).drop("codebook").collect()


def _by_code(source: Source, unit: Finished, overall: pl.DataFrame) -> list[Block]:
    shown = [code for code, count in unit.details["code_voices"].items() if count >= MIN_AUTHORS]
    scores = quality_tables.scores(_read(source, unit, "model_per_code").filter(pl.col("code").is_in(shown)), overall)
    blocks: list[Block] = [Table(f"Scores for {unit.name}", f"Held out, with 95% intervals. {GAPS}", scores)]
    cells = _read(source, unit, "model_confusion")
    if not shown or unit.details["multiple"]:
        return blocks
    cells = cells.with_columns(share=pl.col("items") / pl.col("items").sum().over("coded"))
    items, few = pl.col("items"), pl.col("voices").is_between(1, MIN_AUTHORS - 1)
    # A row's total is in the table, so a lone hidden cell could be had by subtraction: the next smallest goes too.
    rank = pl.when(~few & (items > 0)).then(items).rank("ordinal").over("coded")
    hidden = few | ((few.sum().over("coded") == 1) & (rank == 1).fill_null(False))
    cells = cells.select("coded", "predicted", pl.when(~hidden).then(pl.col("items", "share")))
    cells = cells.filter(pl.col("coded").is_in(shown), pl.col("predicted").is_in(shown))
    caption = f"Each row is a code that people gave, shaded by where the classifier put its items. {GAPS}"
    return [*blocks, Chart(f"Confusion in {unit.name}", caption, _grid(cells), cells)]


def _grid(cells: pl.DataFrame) -> charts.Figure:
    rows = cells.partition_by("coded", maintain_order=True)
    codes = [row["coded"][0] for row in rows]
    grid = charts.CELLS | {
        "x": [charts.plain(code) for code in codes],
        "y": [charts.plain(code) for code in codes],
        "z": [row["share"].to_list() for row in rows],
        "text": [["" if count is None else f"{count:,}" for count in row["items"]] for row in rows],
        "texttemplate": "%{text}",
        "hovertemplate": "Coded %{y}, predicted %{x}: %{text} (%{z:.0%})<extra></extra>",
        "hoverongaps": False,
        "zmax": 1,
    }
    xaxis = {"type": "category", "side": "top", "showgrid": False, "title": {"text": "Predicted"}}
    return charts.figure([grid], 120 + 36 * len(codes), xaxis=xaxis, yaxis=charts.category_axis(codes))


def _curve(name: str, points: pl.DataFrame) -> list[Block]:
    if len(points) < 2:
        return []
    line: dict[str, Any] = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": points["labels"].to_list(),
        "y": points["f1"].to_list(),
        "error_y": charts.whiskers(points["f1"], points["low"], points["high"], width=3),
        "hovertemplate": "%{x:,} labels: %{y:.2f}<extra></extra>",
    }
    xaxis = {"title": {"text": "Labels trained on"}, "rangemode": "tozero", "showgrid": False}
    figure = charts.figure([line], 280, xaxis=xaxis, yaxis={"title": {"text": "Macro F1"}})
    caption = "With 95% intervals. While the line still climbs, more coding will give a better classifier."
    return [Chart(f"Learning curve for {name}", caption, figure, points)]
