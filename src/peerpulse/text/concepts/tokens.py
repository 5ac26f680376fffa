"""Cut texts and vocabulary terms into the same words, keeping offsets into the original."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.text.concepts.wordings import listed

DOSE, WEIGHT = "#dose", "#weight"

_LETTER = r"0-9A-Za-zÀ-ÖØ-öø-\x{1FFF}\x{3040}-\x{D7FF}"
_MARKS = r".,;:!?()/\n"
_AMOUNT = r"[0-9]+(?:[.,][0-9]+)?(?: ?(?:-|to) ?[0-9]+)?\+?[ -]?"
_DOSE_UNITS, _WEIGHT_UNITS = "mgs?|mcg|milligrams?", "lbs?|pounds?|kgs?|kilos?|kilograms?|stones?"
_TOKEN = "|".join(
    [
        r"(?:https?://|www\.)[!-~]+|@[0-9A-Za-z_]+",  # no word inside an address or an account's name counts
        rf"{_AMOUNT}(?i-u:{_DOSE_UNITS}|{_WEIGHT_UNITS})(?-u:\b)(?:/[dD]?[lL](?-u:\b))?",
        rf"w/o(?-u:\b)|[{_LETTER}]+(?:['’][A-Za-z]{{1,2}}(?-u:\b))?",
        rf"[{_MARKS}]",
    ]
)
_GAP = rf"[^{_LETTER}{_MARKS}]"
# Pieces cover a text up to its last token, so offsets are running sums of their lengths.
_PIECE = rf"{_GAP}*?(?:{_TOKEN})"


@dataclass(frozen=True)
class Tokens:
    """Every token of some texts, in order. `form` indexes `written` and `words`, which list each form once."""

    row: np.ndarray
    start: np.ndarray
    end: np.ndarray
    form: np.ndarray
    written: pl.Series
    words: pl.Series

    def where(self, forms: pl.Series) -> np.ndarray:
        """Spread a value for each form over the tokens."""
        spread: np.ndarray = forms.to_numpy()[self.form]
        return spread

    def among(self, words: list[str]) -> np.ndarray:
        return self.where(self.words.is_in(words))


def tokenise(texts: pl.Series) -> Tokens:
    """Words are in lower case, without accents or apostrophes. Clause marks are tokens too."""
    lists = texts.str.extract_all(_PIECE)
    counts = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    pieces = lists.filter(counts > 0).explode().drop_nulls()
    distinct = pieces.unique()
    form = pieces.cast(pl.Enum(distinct)).to_physical().to_numpy()
    written = distinct.str.extract(rf"^{_GAP}*?({_TOKEN})$")
    words = _folded(written)

    row = np.repeat(np.arange(len(texts)), counts)
    total = np.concatenate([[0], np.cumsum(distinct.str.len_chars().to_numpy()[form], dtype=np.int64)])
    end = total[1:] - total[np.cumsum(counts) - counts][row]
    kept = ~words.is_in(listed("cues", "skipped")).to_numpy()[form]
    row, end, form = row[kept], end[kept], form[kept]
    return Tokens(row, end - written.str.len_chars().to_numpy()[form], end, form, written, words)


def term_keys(terms: pl.Series) -> pl.Series:
    """Each term's words joined by spaces, which is how a vocabulary holds it."""
    tokens = tokenise(terms)
    words = pl.DataFrame({"row": tokens.row, "key": tokens.words.gather(tokens.form)})
    keys = words.group_by("row").agg("key").with_columns(pl.col("key").list.join(" ").str.strip_chars(" .,;:!?/\n"))
    return pl.repeat("", len(terms), eager=True).scatter(keys["row"], keys["key"]).alias("key")


def _folded(written: pl.Series) -> pl.Series:
    plain = written.str.to_lowercase().str.normalize("NFKD").str.replace_all(r"[\x{300}-\x{36F}'’]", "")
    dosed = plain.str.replace(rf"^{_AMOUNT}(?:{_DOSE_UNITS})$", DOSE)
    return dosed.str.replace(rf"^{_AMOUNT}(?:{_WEIGHT_UNITS})$", WEIGHT).str.replace_all(" ", "", literal=True)
