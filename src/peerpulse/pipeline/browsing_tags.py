"""What the analyses say of a batch of posts, as tags to filter by and as spans to highlight."""

from collections.abc import Iterator, Mapping

import polars as pl

from peerpulse.coding.codebook import SUB

TABLES = ("sentences", "analysis", "concepts", "post_topics", "predictions")
# These describe one sentence, so in a filter they hold of the same sentence, as they do in the report's charts.
TOGETHER = ("polarity", "factuality")
JOIN = "\x1f"
_COLUMNS = {
    "sentences": ("position", "start", "end", "polarity", "factuality", "emotion"),
    "analysis": ("themes",),
    "concepts": ("position", "start", "end", "concept", "kind", "negated"),
    "post_topics": ("topics",),
    "predictions": ("codebook", "labels"),
}
Rows = Mapping[str, pl.DataFrame]


def rows_about(posts: pl.DataFrame, tables: Mapping[str, pl.LazyFrame]) -> Rows:
    """Each table's rows for these posts, with the post's `number` in place of its id."""
    numbers = posts.lazy().select("number", post_id="id")
    return {
        name: rows.join(numbers, on="post_id").select("number", *_COLUMNS[name]).collect(engine="streaming")
        for name, rows in tables.items()
    }


def tags(rows: Rows) -> Iterator[pl.DataFrame]:
    """Frames of `number`, `kind` and `value`."""
    if (sentences := rows.get("sentences")) is not None:
        yield from (_tag(sentences, pl.lit(name), pl.col(name)) for name in (*TOGETHER, "emotion"))
        yield _tag(sentences, pl.lit(JOIN.join(TOGETHER)), pl.concat_str(TOGETHER, separator=JOIN))
    if (concepts := rows.get("concepts")) is not None:
        yield from _concept_tags(concepts, sentences)
    if (analysis := rows.get("analysis")) is not None:
        yield _tag(analysis.explode("themes"), pl.lit("themes"), pl.col("themes").str.replace_all("_", " "))
    if (topics := rows.get("post_topics")) is not None:
        yield _tag(topics.explode("topics"), pl.lit("topic"), pl.col("topics"))
    if (predictions := rows.get("predictions")) is not None:
        codes, kind = predictions.explode("labels"), "code:" + pl.col("codebook")
        yield _tag(codes, kind, pl.col("labels"))
        yield _tag(codes, kind, pl.col("labels").str.split(SUB).list.first())


def spans(rows: Rows) -> Iterator[pl.DataFrame]:
    """Frames of `number` and a JSON array named `sentences` or `concepts`."""
    if (sentences := rows.get("sentences")) is not None:
        labelled = sentences.drop_nulls(["polarity", "factuality", "emotion"])
        yield _array(labelled, "sentences", pl.format('[{},{},"{}","{}","{}"]', *_COLUMNS["sentences"][1:]))
    if (concepts := rows.get("concepts")) is not None:
        yield _array(concepts, "concepts", pl.struct(_COLUMNS["concepts"][1:]).struct.json_encode())


def _concept_tags(concepts: pl.DataFrame, sentences: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
    """As in the report, "no nausea" is no mention of nausea."""
    concepts = concepts.with_columns(pl.col("kind", "concept").cast(pl.String))
    concepts = concepts.filter(negated=False)
    yield _tag(concepts, pl.col("kind"), pl.col("concept"))
    if sentences is None:
        return
    drugs = concepts.filter(kind="drug").join(sentences.drop("start", "end"), on=["number", "position"])
    for names in (TOGETHER[:1], TOGETHER[1:], TOGETHER):
        yield _tag(drugs, pl.lit(JOIN.join(["drug", *names])), pl.concat_str("concept", *names, separator=JOIN))


def _tag(rows: pl.DataFrame, kind: pl.Expr, value: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(kind=kind, value=value.cast(pl.String)).select("number", "kind", "value").drop_nulls()


def _array(rows: pl.DataFrame, name: str, element: pl.Expr) -> pl.DataFrame:
    listed = rows.select("number", element.alias(name)).group_by("number").agg(name)
    return listed.with_columns(pl.format("[{}]", pl.col(name).list.join(",")).alias(name))
