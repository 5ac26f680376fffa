"""A classifier's validation in words and tables, for the terminal and the report alike."""

from typing import Any

import polars as pl

_HEADINGS = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


def interval(value: float | None, low: float, high: float) -> str:
    return "undefined" if value is None else f"{value:.2f} ({low:.2f}–{high:.2f})"


def summary(facts: dict[str, Any], overall: pl.DataFrame) -> str:
    f1, accuracy = (interval(*overall.filter(measure=name).row(0)[1:]) for name in ("macro_f1", "accuracy"))
    return (
        f"macro F1 {f1} and accuracy {accuracy} on {facts['labelled']:,} labelled {facts['unit']}s, each predicted by a"
        f" model that had not seen it. {self_training(facts)}"
    )


def self_training(facts: dict[str, Any]) -> str:
    trial = facts["self_training"]
    if not trial["tried"]:
        why = "there were too few unlabelled texts" if facts["recipe"]["self_training"] else "it was turned off"
        return f"Self-training was not tried: {why}."
    change = f"it moved macro F1 by {trial['f1_with'] - trial['f1_without']:+.3f} (standard error {trial['error']:.3f})"
    if trial["kept"]:
        return f"Self-training added {trial['accepted']:,} of {trial['pool']:,} unlabelled texts: {change}."
    return f"Self-training on {trial['pool']:,} unlabelled texts was tried and not kept: {change}."


def scores(per_code: pl.DataFrame, overall: pl.DataFrame) -> pl.DataFrame:
    columns = {
        heading: [
            *(interval(*row) for row in per_code[name, f"{name}_low", f"{name}_high"].rows()),
            interval(*overall.filter(measure=f"macro_{name}").row(0)[1:]),
        ]
        for name, heading in _HEADINGS.items()
    }
    return pl.DataFrame({"Code": [*per_code["code"], "Macro average"], "Items": [*per_code["items"], None]} | columns)


def confusion(cells: pl.DataFrame) -> pl.DataFrame:
    """A row per code that people gave. Columns are headed by number, to fit a terminal."""
    if "code" in cells:
        counts = (
            cells["items"].reshape((-1, 4)).arr.to_struct(["Found", "Missed", "Wrongly given", "Rightly not given"])
        )
        return counts.struct.unnest().insert_column(0, cells["code"].unique(maintain_order=True).alias("Code"))
    codes = cells["coded"].unique(maintain_order=True).to_list()
    names = [f"{number} {code}" for number, code in enumerate(codes, 1)]
    headings = [str(number) for number in range(1, len(codes) + 1)]
    counts = cells["items"].reshape((len(codes), -1)).arr.to_struct(headings)
    return counts.struct.unnest().insert_column(0, pl.Series("Coded ↓ predicted →", names))


def curve(points: pl.DataFrame) -> pl.DataFrame:
    spelt = [interval(*row) for row in points["f1", "low", "high"].rows()]
    return pl.DataFrame({"Labels trained on": points["labels"], "Macro F1": spelt})
