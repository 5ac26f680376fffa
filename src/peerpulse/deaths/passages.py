"""From a masked post to the short passages that the model reads."""

import polars as pl

from peerpulse.text.markup import PLACEHOLDERS
from peerpulse.text.normalise import Normaliser
from peerpulse.text.rewrite import substitute
from peerpulse.text.sentences import split_sentences

SUBJECT, OTHERS = PLACEHOLDERS
_PASSAGE_CHARACTERS, _NEIGHBOUR_CHARACTERS = 320, 160
# The encoder already knows how a first name works in a sentence. Each is one token, and fits any gender.
_NAMES = {SUBJECT: "alex", OTHERS: "jordan"}
_STAND_IN = "casey"


def passages(masked: pl.Series) -> pl.DataFrame:
    """`row`, `text` and `named`. A long post gives each sentence about the subject in context, and the rest in runs."""
    text, row = pl.col("text"), pl.col("row")
    named = text.str.contains(SUBJECT, literal=True)
    posts = masked.to_frame("text").with_row_index("row")
    long = posts.filter(text.str.len_chars() > _PASSAGE_CHARACTERS)
    sentences = split_sentences(long["text"]).select(pl.lit(long["row"]).gather(row), "text", "end")

    def neighbour(step: int) -> pl.Expr:
        near = text.shift(-step)
        return pl.when(row.shift(-step) == row, near.str.len_chars() <= _NEIGHBOUR_CHARACTERS).then(near)

    context = pl.concat_str(neighbour(-1), text, neighbour(1), neighbour(2), separator=" ", ignore_nulls=True)
    around = sentences.select(row, pl.when(named).then(context).alias("text")).drop_nulls().unique(maintain_order=True)
    rest = (
        sentences.filter(~named)
        .group_by(row, pl.col("end") // _PASSAGE_CHARACTERS, maintain_order=True)
        .agg(text.str.join(" "))
        .drop("end")
    )
    return pl.concat([posts.join(long, on="row", how="anti", maintain_order="left"), around, rest]).with_columns(
        named=named
    )


def model_text(masked: pl.Series) -> pl.Series:
    """Normalised, with hashtags spelt out and the masks turned into names that no one else in the text has."""
    texts = masked.str.replace_all(rf"(?i)\b(?:{'|'.join(_NAMES.values())})\b", _STAND_IN).str.replace_many(_NAMES)
    return Normaliser("model")(substitute(texts, r"#[A-Za-z]+", _spell_out))


def _spell_out(hashtag: str) -> str:
    letters = hashtag[1:]
    return "".join(
        f" {letter}" if letter.isupper() and before.islower() else letter
        for before, letter in zip(f" {letters}", letters, strict=False)
    )
