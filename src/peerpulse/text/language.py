"""Tell English posts from others, erring towards English."""

import polars as pl

from peerpulse.text.markup import MENTION_PATTERN
from peerpulse.text.urls import URL_PATTERN
from peerpulse.text.wordlists import shipped_words

_OTHER_SCRIPT = r"[\p{L}--\p{Latin}--\p{Common}]"
_SYLLABLE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_LATIN_WORD = r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ']+"
_BORROWED = r"(?i-u:\b(?:de (?:novo|facto)|en (?:route|masse|bloc)|et al|per se|al dente|a la|au lait)\b)"
_SHOUTED_WORDS = 6
# So common in English and so rare elsewhere that they clear most posts without a closer look.
_PLAINLY_ENGLISH = r"(?i-u:\b(?:the|and|you|that|with|this|have)\b)"
_BYTES_PER_MARKER = 120


def is_english(texts: pl.Series) -> pl.Series:
    """False where a text is mostly in another script, or has more of another language's common words than English ones.

    Anything else is True, including nulls, emoji, slang and lists of drugs.
    """
    texts = texts.cast(pl.String).fill_null("")
    english = pl.repeat(True, len(texts), eager=True).alias(texts.name)
    doubtful = (texts.str.count_matches(_PLAINLY_ENGLISH) * _BYTES_PER_MARKER < texts.str.len_bytes()).arg_true()
    if doubtful.is_empty():
        return english
    prose = texts.gather(doubtful).str.replace_all(rf"{URL_PATTERN}|{MENTION_PATTERN}|#[A-Za-z0-9_]+|&[a-z]+;", " ")
    return english.scatter(doubtful, ~(_in_other_script(prose) | _in_other_words(prose)))


def _in_other_script(texts: pl.Series) -> pl.Series:
    other = pl.repeat(False, len(texts), eager=True)
    # Three letters in a row: a lone "β" or the "ツ" of a shrug is no evidence.
    rows = texts.str.contains(rf"(?:{_OTHER_SCRIPT}\p{{M}}*){{3}}|{_SYLLABLE}{{2}}").arg_true()
    if rows.is_empty():
        return other
    texts = texts.gather(rows)
    # A syllabic character says about as much as three letters.
    letters = texts.str.count_matches(_OTHER_SCRIPT) + 2 * texts.str.count_matches(_SYLLABLE)
    return other.scatter(rows, letters > texts.str.count_matches(r"\p{Latin}"))


def _in_other_words(texts: pl.Series) -> pl.Series:
    texts = texts.str.normalize("NFC").str.replace_all("’", "'").str.replace_all(_BORROWED, " ")
    words = texts.str.extract_all(_LATIN_WORD).to_frame("word").with_row_index("row").explode("word").drop_nulls()
    word, row = pl.col("word"), pl.col("row")
    # A capital after the first word marks a name or an abbreviation, unless a whole sentence is in capitals.
    shouted = ~texts.str.contains("[a-z]") & (texts.str.count_matches(" ") >= _SHOUTED_WORDS)
    ordinary = (word == word.str.to_lowercase()) | row.ne_missing(row.shift()) | pl.lit(shouted).gather(row)
    words = words.with_columns(word.str.to_lowercase(), ordinary=ordinary)
    listed = word.is_in(list(shipped_words("other_languages"))) | word.str.contains(r"^(?:[jlcdn]|qu)'[a-zé]{2}")
    accented = (word.str.len_bytes() > word.str.len_chars()) & ~word.is_in(list(shipped_words("loan_words")))
    known = (shipped_words("stop_words") | shipped_words("filler")) - shipped_words("shared_words")
    evidence = words.with_columns(foreign=(listed | accented) & pl.col("ordinary"), english=word.is_in(list(known)))
    counts = evidence.group_by("row").agg(pl.col("foreign", "english").sum(), words=pl.len())
    distinct = evidence.filter("foreign").unique(["row", "word"]).group_by("row").len("distinct")
    foreign = pl.col("foreign")
    rows = counts.join(distinct, on="row").filter(
        pl.col("distinct") >= 2, foreign > 2 * pl.col("english"), foreign * 8 >= pl.col("words")
    )["row"]
    return pl.repeat(False, len(texts), eager=True).scatter(rows, True)
