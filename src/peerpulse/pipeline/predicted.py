"""What a model says of a codebook's items, whether the study's own classifier or a built-in one."""

from dataclasses import dataclass

import polars as pl

from peerpulse.coding.builtin import BUILT_IN
from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import KEY
from peerpulse.pipeline.units import contents
from peerpulse.study.folder import StudyFolder


@dataclass(frozen=True)
class Predicted:
    """`rows` has `post_id`, `position`, `labels` and `probabilities`. No item's own label informed its row."""

    rows: pl.LazyFrame
    inputs: list[str]  # for fingerprints


def predicted(folder: StudyFolder, book: Codebook) -> Predicted | None:
    own, held_out = (_of_codebook(folder, table, book) for table in ("predictions", "held_out"))
    if own is not None:
        if held_out is not None:
            both = own.join(held_out, on=KEY, how="left", nulls_equal=True, suffix="_held", maintain_order="left")
            own = both.select(
                *KEY, *(pl.coalesce(f"{name}_held", name).alias(name) for name in ("labels", "probabilities"))
            )
        return Predicted(own, contents(folder, "predictions", "held_out"))

    table = "sentences" if book.unit == "sentence" else "analysis"
    if book.name not in BUILT_IN or not folder.has(table):
        return None
    rows = folder.scan(table).drop_nulls(book.name)
    rows = rows.select(
        "post_id",
        position=(pl.col("position") if book.unit == "sentence" else pl.lit(None)).cast(pl.Int64),
        labels=book.name if book.multiple else pl.concat_list(book.name),
        probabilities=pl.concat_list(f"p_{code}" for code in book.codes),
    )
    return Predicted(rows, contents(folder, table))


def _of_codebook(folder: StudyFolder, table: str, book: Codebook) -> pl.LazyFrame | None:
    if not folder.has(table):
        return None
    rows = folder.scan(table).filter(codebook=book.name).with_columns(pl.col("position").cast(pl.Int64))
    return None if rows.select("post_id").head(1).collect().is_empty() else rows
