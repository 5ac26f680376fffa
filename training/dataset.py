"""Every training sentence in one frame, with its labels and its side of the split."""

import zlib
from pathlib import Path

import corpora
import numpy as np
import polars as pl

from peerpulse.models.identity import EMOTIONS, HEADS, THEMES
from peerpulse.text.normalise import Normaliser

LABELS = Path(__file__).with_name("labels")
_FACTUALITY = {"f": "fact", "o": "opinion", "e": "experience", "x": None}
_POLARITY = {"+": "positive", "-": "negative", "0": "neutral"}
_EMOTION = {emotion[:3]: emotion for emotion in EMOTIONS}
_THEME_CODES = dict(zip(THEMES, "ACSLDFT", strict=True))


def read_labels(pattern: str) -> pl.DataFrame:
    """Parse files in the guideline's format. `text` is a row key in the files on public data."""
    rows = []
    for path in sorted(LABELS.glob(pattern)):
        for number, post in enumerate(path.read_text(encoding="utf-8").strip().split("\n\n")):
            for line in post.strip().splitlines():
                (factuality, polarity), emotion, themes, text = line.split(" ", 3)
                rows.append(
                    {
                        "group": f"{path.stem}:{number}",
                        "text": text,
                        "polarity": _POLARITY[polarity],
                        "factuality": _FACTUALITY[factuality],
                        "emotion": _EMOTION[emotion],
                    }
                    | {theme: code in themes for theme, code in _THEME_CODES.items()}
                )
    return pl.DataFrame(rows, infer_schema_length=None)


def sentences(data: Path) -> pl.DataFrame:
    """Return `source`, `group`, `split`, `raw`, normalised `text`, `own` (labelled by the guideline), and labels."""
    public = pl.concat(
        [
            *(
                corpora.goemotions(data, split).with_columns(source=pl.lit("goemotions"), split=pl.lit(split))
                for split in ("train", "dev", "test")
            ),
            *(
                read(data).with_columns(source=pl.lit(read.__name__))
                for read in (corpora.psytar, corpora.nhs, corpora.offmychest)
            ),
        ],
        how="diagonal",
    )
    own = read_labels("public-*.txt").drop("group").rename({"text": "key"}).with_columns(own=True)
    public = public.join(own, on="key", how="left", suffix="_own", maintain_order="left").with_columns(
        polarity=pl.coalesce("polarity_own", "polarity"),
        emotion=pl.coalesce("emotion_own", "emotion"),
        adverse_effects=pl.coalesce("adverse_effects", "adverse_effects_own"),
    )
    written = read_labels("written-*.txt").with_columns(source=pl.lit("written"), own=True)
    rows = pl.concat([written, public.select(pl.exclude("^.*_own$", "key"))], how="diagonal")
    tenth = pl.Series([zlib.crc32(group.encode()) % 10 for group in rows["group"]])
    return rows.with_columns(
        pl.col("own").fill_null(False),
        split=pl.coalesce("split", tenth.replace_strict({0: "test", 1: "dev"}, default="train")),
        raw="text",
        text=Normaliser(preset="model")(rows["text"]),
    )


def targets(rows: pl.DataFrame) -> np.ndarray:
    """The labels in the order of a model's outputs, with NaN where a sentence says nothing about a head."""
    flags = [(pl.col(head) == label).alias(label) for head, labels in HEADS.items() for label in labels]
    return rows.select(*flags, *THEMES).cast(pl.Float32).to_numpy(writable=True)
