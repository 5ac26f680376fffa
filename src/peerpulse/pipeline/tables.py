"""Tables that are worked out when they are asked for."""

import polars as pl

from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import Key
from peerpulse.study.pseudonyms import reveal

_PLACE = {"source": pl.String(), "row": pl.Int64()}


def urls(folder: StudyFolder) -> pl.LazyFrame:
    return folder.scan("posts").select(post_id="id", url="links").explode("url").drop_nulls("url")


def rejected(folder: StudyFolder) -> pl.LazyFrame:
    if folder.has("rejected"):
        return folder.scan("rejected")
    return pl.LazyFrame(schema=_PLACE | {"file": pl.String(), "reason": pl.String()})


def with_identities(folder: StudyFolder, name: str, rows: pl.LazyFrame) -> pl.LazyFrame:
    key = Key(folder)
    if name == "rejected":
        records = pl.LazyFrame(key.rejected(), _PLACE | {"record": pl.String()}, orient="row")
        return rows.join(records, on=list(_PLACE), how="left", maintain_order="left")
    names = key.identities()
    return rows.map_batches(lambda frame: reveal(frame, names), streamable=True)
