"""What each mention says about its subject, by the built-in model or by a user's own."""

import re
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from safetensors.numpy import load_file

from peerpulse.deaths.identity import READER, READINGS, SCREEN, WEIGHTS
from peerpulse.deaths.passages import model_text, passages
from peerpulse.errors import PeerpulseError
from peerpulse.models.encoder import Encoder, load_encoder, load_student
from peerpulse.text.wordlists import shipped_words

DIED, REMEMBERED, ANOTHER, ILL, ALIVE, ORDINARY = map(
    READINGS.index, ("died", "remembered", "another", "ill", "alive", "ordinary")
)
#: From here on, talk of the subject's death or illness makes the words around it worth reading.
CONCERNING = 0.3
_WORTH_READING = 0.1
_DEATH_LABELS = ("deceased", "dead", "died", "post-mortem", "true", "yes", "1")
_MOST_WORDS = 4


class Reader(Protocol):
    def read(self, masked: pl.Series) -> np.ndarray:
        """A row per passage and a column for each of `READINGS`."""

    def skim(self, masked: pl.Series) -> np.ndarray:
        """The same, where speed matters more than accuracy."""


class BuiltinReader:
    """With `screen`, the encoder reads only what a static model, far quicker, cannot call harmless."""

    def __init__(self, *, screen: bool = False, weights: Path = WEIGHTS) -> None:
        self._screen, self._weights = screen, weights

    def read(self, masked: pl.Series) -> np.ndarray:
        texts = model_text(masked)
        if not self._screen:
            return self._run(load_encoder(self._weights / READER), READER, texts)
        readings = self._run(load_student(self._weights / SCREEN), SCREEN, texts)
        doubtful = worth_reading(readings)
        if doubtful.any():
            readings[doubtful] = self._run(load_encoder(self._weights / READER), READER, texts.filter(doubtful))
        return readings

    def skim(self, masked: pl.Series) -> np.ndarray:
        return self._run(load_student(self._weights / SCREEN), SCREEN, model_text(masked))

    def _run(self, encoder: Encoder, file: str, texts: pl.Series) -> np.ndarray:
        head = load_file(self._weights / file)
        logits = encoder.encode(texts).astype(float) @ head["head.weight"].T + head["head.bias"]
        scaled = np.exp(logits - logits.max(axis=1, keepdims=True))
        return scaled / scaled.sum(axis=1, keepdims=True)


class ClassifierReader:
    """A fitted `peerpulse.Classifier`. It tells only a death from anything else."""

    def __init__(self, classifier: Any) -> None:
        labels = [str(label).lower() for label in classifier.classes_]
        if not (known := [label for label in _DEATH_LABELS if label in labels]):
            raise PeerpulseError(f"The model's labels are {', '.join(labels)}. Train it with one named 'deceased'.")
        self._classifier, self._column = classifier, labels.index(known[0])

    def read(self, masked: pl.Series) -> np.ndarray:
        readings = np.zeros((len(masked), len(READINGS)))
        readings[:, DIED] = np.asarray(self._classifier.predict_proba(masked.to_list()))[:, self._column]
        readings[:, ORDINARY] = 1 - readings[:, DIED]
        return readings

    skim = read


def choose_reader(model: Any = None, *, screen: bool = False) -> Reader:
    """`model` is None for the built-in one, a fitted classifier, or the folder that one was saved to."""
    if model is None:
        return BuiltinReader(screen=screen)
    if isinstance(model, str | Path):
        from peerpulse.models.classifier import Classifier

        model = Classifier.load(model)
    return ClassifierReader(model)


def worth_reading(skimmed: np.ndarray) -> np.ndarray:
    return skimmed[:, [DIED, REMEMBERED, ALIVE, ILL]].sum(axis=1) > _WORTH_READING


def read_mentions(masked: pl.Series, reader: Reader) -> pl.DataFrame:
    """A row per post: whether it is `named`, its likeliest `reading`, and the chances of five things.

    `death`: it says the subject is dead. `long_ago`: and not lately. `denial`: it says they are alive.
    `concern`: it is about their death or grave illness. `another`: it is about someone else's death.
    """
    distinct = masked.unique(maintain_order=True)
    parts = passages(distinct).with_columns(anywhere=pl.col("named").any().over("row"))
    first = _read(parts.filter(pl.col("named") == pl.col("anywhere")), reader)
    # The rest of a long post may finish what its opening began, but may as well have moved on to someone else.
    worried = first.filter("named").group_by("row").agg(gate=pl.col("concern").max() / 2)
    rest = parts.filter(~pl.col("named")).join(worried.filter(pl.col("gate") >= CONCERNING / 2), on="row")
    later = _read(rest, reader).with_columns(pl.col("death", "long_ago") * pl.col("gate"))
    posts = (
        pl.concat([first, later.drop("gate")])
        .group_by("row")
        .agg(
            pl.col("named").any(),
            pl.col("reading", "death", "long_ago", "another").get(pl.col("death").arg_max()),
            pl.col("denial", "concern").max(),
        )
    )
    rows = masked.to_frame("text").join(
        distinct.to_frame("text").with_row_index("row"), on="text", maintain_order="left"
    )
    return rows.join(posts, on="row", how="left", maintain_order="left").drop("text", "row")


def _read(parts: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    chances = reader.read(parts["text"]) if len(parts) else np.empty((0, len(READINGS)))
    death = chances[:, DIED] + chances[:, REMEMBERED]
    return parts.with_columns(
        reading=pl.Series(READINGS).gather(chances.argmax(axis=1)),
        death=death,
        long_ago=chances[:, REMEMBERED],
        another=chances[:, ANOTHER],
        denial=chances[:, ALIVE],
        concern=death + chances[:, ILL],
    )


def telling_words(masked: pl.Series, reader: Reader) -> pl.Series:
    """For each post, the words without which it would sound least like a death, most telling first."""
    parts = passages(masked)
    if parts.is_empty():
        return pl.Series("words", [], pl.List(pl.String))
    whole = parts.with_columns(odds=_log_odds(reader.skim(parts["text"])))
    best = whole.sort("named", "odds", descending=True).unique("row", keep="first").select("row", "text", "odds")
    dull = shipped_words("stop_words") | {"subject", "others", "url"}
    trials = pl.DataFrame(
        [
            (row, word, re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", "", text), odds)
            for row, text, odds in best.iter_rows()
            for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}(?:['’]t)?", text[:2000]))
            if word.lower() not in dull
        ],
        {"row": pl.UInt32, "word": pl.String, "text": pl.String, "odds": pl.Float64},
        orient="row",
    )
    fall = pl.col("odds") - (_log_odds(reader.skim(trials["text"])) if len(trials) else 0)
    ranked = trials.with_columns(fall=fall).filter(pl.col("fall") > (pl.col("fall").max().over("row") / 4).clip(0))
    words = ranked.group_by("row").agg(words=pl.col("word").sort_by("fall", descending=True).head(_MOST_WORDS))
    return best.join(words, on="row", how="left").sort("row")["words"].fill_null([])


def _log_odds(readings: np.ndarray) -> pl.Series:
    death = np.clip(readings[:, DIED] + readings[:, REMEMBERED], 1e-12, 1 - 1e-12)
    return pl.Series(np.log(death / (1 - death)))
