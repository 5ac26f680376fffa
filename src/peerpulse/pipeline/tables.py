"""A study's tables as users get them: the stored ones, and views of them."""

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import Key, keeps_identities
from peerpulse.study.pseudonyms import reveal


def table_names(folder: StudyFolder) -> list[str]:
    return sorted({*folder.tables(), "rejected", "urls"})


def table(folder: StudyFolder, name: str, selection: Selection, *, identities: bool = False) -> pl.LazyFrame:
    if name not in table_names(folder):
        raise PeerpulseError(
            f"The study {folder.path} has no table {name!r}. It has: {', '.join(table_names(folder))}."
        )
    if name == "urls":
        rows = selection.posts().select(post_id="id", url="links").explode("url").drop_nulls("url")
    elif name == "rejected" and not folder.has(name):
        rows = pl.LazyFrame(schema={"source": pl.String, "file": pl.String, "row": pl.Int64, "reason": pl.String})
    else:
        rows = selection.table(name)
    if not identities or keeps_identities(folder):
        return rows
    key = Key(folder)
    if name == "rejected":
        schema = {"source": pl.String, "row": pl.Int64, "record": pl.String}
        records = pl.LazyFrame(key.rejected(), schema, orient="row")
        return rows.join(records, on=["source", "row"], how="left", maintain_order="left")
    names = key.identities()
    return rows.map_batches(lambda frame: reveal(frame, names), streamable=True)
