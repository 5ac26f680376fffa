"""One label from several coders' answers, by the rules of Carrillo-de-Albornoz, Rodríguez Vidal and Plaza (2018)."""

import polars as pl

KEY = ["post_id", "position"]
SETTLED = ("single", "agreed", "majority", "adjudicated")


def settle(answers: pl.DataFrame, *, multiple: bool) -> pl.DataFrame:
    """A row per item with its `outcome`, and `labels` if that is one of `SETTLED`.

    `answers` holds each person's current answer, oldest first: `labels` (null if unsure) and `adjudicator`. An
    adjudicator has the last word. Otherwise an item is left unlabelled if half its coders or more were unsure, and a
    code needs more than half of the others. With multiple choice each code is voted on by itself.
    """
    coders = answers.filter(~pl.col("adjudicator"))
    given = pl.col("labels").count()
    items = coders.group_by(KEY, maintain_order=True).agg(coders=pl.len(), given=given)
    votes = (
        coders.filter(pl.col("labels").list.len() > 0)
        .explode("labels")
        .group_by(*KEY, "labels")
        .len("votes")
        .join(items, on=KEY, nulls_equal=True)
        .group_by(KEY)
        .agg(
            pl.col("labels").filter(2 * pl.col("votes") > pl.col("given")).sort(),
            even=(2 * pl.col("votes") == pl.col("given")).any(),
            split=(pl.col("votes") < pl.col("given")).any(),
        )
    )
    rulings = answers.filter("adjudicator").group_by(KEY, maintain_order=True).agg(ruling=pl.col("labels").last())
    joined = items.join(votes, on=KEY, how="left", nulls_equal=True, maintain_order="left").join(
        rulings.with_columns(ruled=True),
        on=KEY,
        how="full",
        nulls_equal=True,
        coalesce=True,
        maintain_order="left_right",
    )
    rules = [
        (pl.col("ruling").is_not_null(), "adjudicated"),
        (pl.col("ruled") | (2 * pl.col("given") <= pl.col("coders")), "unsure"),
        (pl.col("even") if multiple else pl.col("labels").list.len() == 0, "tied"),
        (pl.col("split"), "majority"),
        (pl.col("given") > 1, "agreed"),
    ]
    outcome = pl.coalesce(*(pl.when(holds).then(pl.lit(name)) for holds, name in rules), pl.lit("single"))
    labels = pl.coalesce("ruling", "labels", pl.lit([], pl.List(pl.String)))
    return joined.select(
        *KEY, labels=pl.when(outcome.is_in(SETTLED)).then(labels), outcome=outcome, coders=pl.col("coders").fill_null(0)
    )
