"""The four public data sets as sentences with row keys, and the labels that their own coders gave.

Each reader returns `key`, `group` (sentences of one group stay on one side of a split), `text`, and whichever of
`polarity`, `emotion` and the theme flags follow from the data set's own labels.
"""

from pathlib import Path

import polars as pl

# GoEmotions' labels with a clear counterpart here. A comment with any other label teaches nothing about emotion.
EMOTION_OF = {
    "joy": ["joy", "amusement", "excitement", "love", "pride", "relief"],
    "sadness": ["sadness", "grief", "disappointment", "remorse"],
    "anger": ["anger", "annoyance"],
    "fear": ["fear", "nervousness"],
    "surprise": ["surprise"],
    "disgust": ["disgust"],
    "hope": ["optimism"],
    "gratitude": ["gratitude"],
    "none": ["neutral", "curiosity", "confusion", "approval", "realization"],
}


def _keyed(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    return rows.with_row_index("row").with_columns(key=pl.format(name + "{}", "row"))


def goemotions(data: Path, split: str) -> pl.DataFrame:
    names = (data / "goemotions-labels.txt").read_text(encoding="utf-8").split()
    ours = {str(names.index(label)): emotion for emotion, labels in EMOTION_OF.items() for label in labels}
    rows = pl.read_csv(
        data / f"goemotions-{split}.tsv.gz",
        separator="\t",
        has_header=False,
        new_columns=["text", "labels", "id"],
        infer_schema=False,
    )
    mapped = pl.col("labels").str.split(",").list.eval(pl.element().replace_strict(ours, default=None)).list.unique()
    return rows.select(
        key="g" + pl.col("id"),
        group="g" + pl.col("id"),
        text="text",
        emotion=pl.when(mapped.list.len() == 1).then(mapped.list.first()),
    )


def psytar(data: Path) -> pl.DataFrame:
    rows = _keyed(pl.read_excel(data / "psytar.xlsx", sheet_name="Sentence_Labeling", infer_schema_length=0), "p")
    return rows.drop_nulls(["sentences", "drug_id"]).select(
        "key",
        group="drug_id",
        text="sentences",
        adverse_effects=pl.col("ADR").eq_missing("1") | pl.col("WD").eq_missing("1"),
    )


def nhs(data: Path) -> pl.DataFrame:
    rows = _keyed(pl.read_csv(data / "nhs-comments.csv.gz", infer_schema=False), "n")
    # 3 is "neutral or mixed", and the score of a long comment says little about any one of its sentences.
    polarity = {"1": "positive", "2": "positive", "4": "negative", "5": "negative"}
    return (
        rows.filter(pl.col("FFT answer").str.len_chars().is_between(20, 200))
        .select(
            "key",
            group="key",
            text="FFT answer",
            polarity=pl.col("Comment sentiment").replace_strict(polarity, default=None),
        )
        .unique("text", keep="first", maintain_order=True)
    )


def offmychest(data: Path) -> pl.DataFrame:
    rows = _keyed(pl.read_csv(data / "offmychest.csv.gz", infer_schema=False), "o")
    # The published file spells Windows-1252 punctuation as <U+0092> and the like.
    text = pl.col("full_text").str.replace_all(r"<U\+009[12]>", "'").str.replace_all(r"<U\+\w+>", " ")
    return rows.select("key", group="key", text=text).unique("text", keep="first", maintain_order=True)
