"""The numbers that describe how one post is written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.models.identity import EMOTIONS, POLARITIES
from peerpulse.text.categories import CategoryCounter
from peerpulse.text.language import is_english
from peerpulse.text.normalise import Normaliser

# The time of VADER's rule for "but" grows with the square of a text's length.
VADER_CHARACTERS = 20_000
_VADER_NEUTRAL = 0.05  # Hutto and Gilbert's (2014) threshold on the compound score
_OF_POSTS, _OF_WORDS, _PREFIX = "% of posts", "% of words", "pct_"
# The categorical-dynamic index (Pennebaker et al. 2014): each term's sign, and its name here and in LIWC.
_ANALYTIC = (
    (+1, "articles", "article"),
    (+1, "prepositions", "prep"),
    (-1, "personal_pronouns", "ppron"),
    (-1, "impersonal_pronouns", "ipron"),
    (-1, "auxiliary_verbs", "auxverb"),
    (-1, "conjunctions", "conj"),
    (-1, "adverbs", "adverb"),
    (-1, "negations", "negate"),
)

#: Gives one column for the posts that are compared. A large study is read a column at a time.
Columns = Callable[[str], pl.Series]


@dataclass(frozen=True)
class Measure:
    family: str
    name: str
    unit: str
    values: np.ndarray  # NaN for a post that has none


def score_posts(texts: pl.Series, counter: CategoryCounter) -> pl.DataFrame:
    """A row per text: `english`, `words`, `exclamations` and `pct_CATEGORY` per 100 words, and `analytic` if the
    dictionary has its categories. A text without words has null rates."""
    counts, names = counter.count(texts), counter.dictionary.categories
    scale = (100 / np.where(counts.words > 0, counts.words, np.nan)).astype(np.float32)
    rates = {name: counts.categories[:, at].astype(np.float32) * scale for at, name in enumerate(names)}
    style = {"words": counts.words.astype(np.uint32), "exclamations": counts.exclamations.astype(np.float32) * scale}
    terms = [sign * rates[name] for sign, *known in _ANALYTIC for name in [n for n in known if n in rates][:1]]
    if len(terms) == len(_ANALYTIC):
        style["analytic"] = 30 + np.sum(terms, axis=0)
    columns = style | {_PREFIX + name: rate for name, rate in rates.items()}
    return pl.DataFrame({"english": is_english(texts)} | columns, nan_to_null=True)


def counted_measures(names: Sequence[str], column: Columns) -> Iterator[Measure]:
    """The measures in the columns of `score_posts`."""
    style = {
        "words": ("length", "words"),
        "analytic": ("analytic thinking", "index"),
        "exclamations": ("exclamations", "per 100 words"),
    }
    for name, (measure, unit) in style.items():
        if name in names:
            yield Measure("style", measure, unit, _numbers(column(name)))
    for name in names:
        if name.startswith(_PREFIX):
            yield Measure("category", name.removeprefix(_PREFIX).replace("_", " "), _OF_WORDS, _numbers(column(name)))


def label_measures(column: Columns, heads: Sequence[str] = ("polarity", "emotion")) -> Iterator[Measure]:
    """Whether the built-in models gave a post each polarity and emotion."""
    for head in heads:
        labels = column(head)
        for label in POLARITIES if head == "polarity" else EMOTIONS:
            if label != "none":
                yield Measure(head, label, _OF_POSTS, 100 * _numbers(labels == label))


def vader_scores(texts: pl.Series) -> np.ndarray:
    """Compound scores from -1 to 1; NaN for a text that is too long or not English."""
    from peerpulse.comparing.vader import Vader

    # VADER reads capitals, marks and emoji, so they stay.
    cleaned = Normaliser(steps=["retweets", "html", "markdown", "drop-urls", "drop-mentions", "quotes"])(texts)
    readable = is_english(texts) & (cleaned.str.len_chars() <= VADER_CHARACTERS)
    score = Vader().polarity_scores
    return np.array([score(text)["compound"] if fit else np.nan for text, fit in zip(cleaned, readable, strict=True)])


def vader_measures(compound: np.ndarray) -> Iterator[Measure]:
    yield Measure("vader", "compound score", "-1 to 1", compound)
    positive, negative = compound >= _VADER_NEUTRAL, compound <= -_VADER_NEUTRAL
    for label, chosen in zip(POLARITIES, (positive, negative, ~positive & ~negative), strict=True):
        yield Measure("vader", label, _OF_POSTS, np.where(np.isnan(compound), np.nan, 100.0 * chosen))


def _numbers(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float32).to_numpy()
