"""An experiment's results in words and tables, for the terminal and the page alike."""

import polars as pl

from peerpulse.experiments.results import Results
from peerpulse.report.quality_tables import interval

_HEADINGS = {"accuracy": "Accuracy", "f1": "F1"}
_NAMES = {"trial": "Trial", "features": "Features", "learner": "Learner", "settings": "Settings"}


def name(row: dict[str, str]) -> str:
    return " on ".join(filter(None, (row["learner"], row["features"]))) + (row["settings"] and f" ({row['settings']})")


def summary(results: Results) -> str:
    best = results.table.row(by_predicate=pl.col("trial") == results.leaders[0], named=True)
    f1, accuracy = (interval(best[m], best[f"{m}_low"], best[f"{m}_high"]) for m in ("f1", "accuracy"))
    return (
        f"Trial {best['trial']}, {name(best)}, scores highest: macro F1 {f1} and accuracy {accuracy} on"
        f" {best['items']:,} held-out items. The best of many trials tends to flatter itself a little."
    )


def spelt(rows: pl.DataFrame, *measures: str) -> list[pl.Series]:
    return [
        pl.Series(_HEADINGS[m], [interval(*row) for row in rows[m, f"{m}_low", f"{m}_high"].rows()], pl.String)
        for m in measures
    ]


def names(rows: pl.DataFrame) -> pl.DataFrame:
    used = [column for column in _NAMES if column != "settings" or (rows[column] != "").any()]
    return rows.select(pl.col(column).alias(_NAMES[column]) for column in used)


def leaders(results: Results) -> pl.DataFrame:
    rows = pl.concat(results.table.filter(trial=number) for number in (*results.leaders, min(results.entries)))
    return names(rows).hstack(spelt(rows, "accuracy", "f1"))


def scores(rows: pl.DataFrame, test: str) -> pl.DataFrame:
    """Precision, recall and the other intervals are in the CSV file. A column that says nothing here is left out."""
    adjusted = rows[f"q_{test.replace('-', '_')}"]
    q = pl.Series("q", [None if q is None else "<0.001" if q < 0.001 else f"{q:.3f}" for q in adjusted], pl.String)
    numbers = rows.select(Accuracy="accuracy", F1="f1", Low="f1_low", High="f1_high", AUC="auc", Against="baseline")
    more = {"self_labelled": "Self-labelled", "search_chose": "Search chose"}
    more |= {"mean_cost": "Mean cost"} if rows["settings"].str.contains("costs").any() else {}
    used = [rows[c].alias(heading) for c, heading in more.items() if rows[c].cast(pl.String).replace("", None).count()]
    return names(rows).hstack([*numbers, q, *used])
