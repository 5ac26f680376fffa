"""Find a vocabulary's concepts in texts."""

from typing import Any

import numpy as np
import polars as pl

from peerpulse.inputs import as_texts
from peerpulse.text.concepts.context import named_as_drug, negated
from peerpulse.text.concepts.loading import Sources, load_vocabulary
from peerpulse.text.concepts.misspellings import SHORTEST
from peerpulse.text.concepts.phrases import longest
from peerpulse.text.concepts.tokens import Tokens, tokenise
from peerpulse.text.concepts.vocabulary import AS_DRUG, DESCRIPTION, IN_CAPITALS, Vocabulary

_BATCH_BYTES = 4_000_000
_SCHEMA = (
    dict.fromkeys(["row", "start", "end"], pl.UInt32())
    | dict.fromkeys(["text", *DESCRIPTION], pl.String())
    | {"negated": pl.Boolean()}
)


def find_concepts(texts: Any, vocabulary: Vocabulary | Sources | None = None) -> pl.DataFrame:
    """A row per mention, in order: `row` (index into `texts`), `start`, `end`, `text`, `concept`, `kind`,
    `semantic_type`, `code` and `negated`. `text` is `texts[row][start:end]`.

    `vocabulary` is a CSV or OBO file, a UMLS folder, `"default"`, or a list of these in which the earlier wins.

    >>> find_concepts(["No nausea on Zoloft, but I can't sleep."]).select("concept", "negated").rows()
    [('nausea', True), ('sertraline', False), ('insomnia', False)]
    """
    series = as_texts(texts)
    loaded = vocabulary if isinstance(vocabulary, Vocabulary) else load_vocabulary(vocabulary)
    batch = (pl.col("text").str.len_bytes().fill_null(0).cast(pl.Int64) + 1).cum_sum() // _BATCH_BYTES
    batches = series.to_frame().with_row_index("row").with_columns(batch=batch).partition_by("batch")
    return pl.concat([pl.DataFrame(schema=_SCHEMA), *(_find(rows, loaded) for rows in batches)])


def _find(rows: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    tokens = tokenise(rows["text"])
    first, last, term = vocabulary.phrases.find(_numbers(tokens, vocabulary), tokens.row)
    rule = vocabulary.terms["rule"].gather(term)
    allowed = (rule != IN_CAPITALS).to_numpy() | _in_capitals(tokens, first, rows["text"])
    allowed &= (rule != AS_DRUG).to_numpy() | named_as_drug(tokens, first, last)
    kept = np.flatnonzero(allowed)[longest(first[allowed], last[allowed])]
    kept = kept[vocabulary.terms["concept"].gather(term[kept]).is_not_null().to_numpy()]
    if not len(kept):
        return pl.DataFrame(schema=_SCHEMA)
    first, last, found = first[kept], last[kept], vocabulary.terms.select(DESCRIPTION)[term[kept]]
    start, end = pl.Series("start", tokens.start[first]), pl.Series("end", tokens.end[last])
    denied = pl.Series("negated", negated(tokens, first, last, (found["kind"] == "drug").to_numpy()))
    mentions = rows[tokens.row[first]].select("row", start, end, pl.col("text").str.slice(start, end - start))
    return mentions.hstack([*found, denied]).cast(pl.Schema(_SCHEMA))


def _numbers(tokens: Tokens, vocabulary: Vocabulary) -> np.ndarray:
    """Each token's number in the vocabulary, once misspellings are put right."""
    numbers = vocabulary.phrases.number(tokens.words).copy()
    unknown = np.flatnonzero((numbers < 0) & (tokens.words.str.len_bytes() >= SHORTEST).to_numpy())
    corrected = [vocabulary.speller.correct(word) for word in tokens.words.gather(unknown).to_list()]
    numbers[unknown] = vocabulary.phrases.number(pl.Series(corrected, dtype=pl.String))
    return numbers[tokens.form]


def _in_capitals(tokens: Tokens, first: np.ndarray, texts: pl.Series) -> np.ndarray:
    """Capitals say nothing in a text that has several words and no small letter."""
    shouted = (~texts.str.contains("[a-z]") & texts.str.contains("[A-Z] [A-Z]")).fill_null(False).to_numpy()
    return ~tokens.where(tokens.written.str.contains("[a-z]"))[first] & ~shouted[tokens.row[first]]
