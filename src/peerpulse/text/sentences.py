"""Split forum posts into sentences, keeping offsets into the original text.

One regular expression cuts a text into pieces that cover it exactly, so offsets are running sums of lengths. Polars'
engine has no look-ahead: a stop that ends no sentence is instead consumed along with whatever shows that.
"""

import polars as pl

_SPACES = "".join(chr(code) for code in range(0x3001) if chr(code).isspace())
_EDGE = r"(?-u:\b)"  # the Unicode word boundary would push any non-ASCII text on to a much slower engine
# The blocks that hold letters and digits; \p{L} is exact but makes a far larger automaton.
_LETTERS = (
    r"0-9A-Za-zÀ-\x{1FFF}\x{3040}-\x{D7FF}\x{F900}-\x{FDFF}\x{FE70}-\x{FEFC}０-９Ａ-Ｚａ-ｚｦ-ﾟ"
    r"\x{10000}-\x{1EFFF}\x{20000}-\x{3FFFF}"
)
_STOPS = ".!?…。！？"
_BREAKS = r"\n\r\x0B\x0C\x{85}\x{2028}\x{2029}•"
_CLOSERS = r"""["'”’»)\]*_」）]"""
_EMOTICON = rf"[:;]'?-?(?:[()]+|[DPp]{_EDGE})|<3+{_EDGE}"
_EMOJI = r"[\x{2600}-\x{27BF}\x{2B00}-\x{2BFF}\x{231A}-\x{23FF}\x{1F000}-\x{1FAFF}\x{FE0F}\x{200D}\x{E0020}-\x{E007F}]"
_NO_WORD = rf"(?:&(?:amp;)?(?:#x200B|nbsp);|[^{_LETTERS}])"
_LOWER_NEXT = r"\. ?[a-z(]"
_ADDRESS_REST = r"""\S*[^\s.!?…)\]"'”*]"""

_NOT_AN_END = [
    rf"(?:://|{_EDGE}www\.){_ADDRESS_REST}",
    rf"(?:\.(?:com|org|net|edu|gov|co|uk|ca|au|nz|ie|io|ly|nih|nhs|bsky|social|pdf|jpg|png){_EDGE})+(?:/{_ADDRESS_REST})?",
    rf"{_EDGE}[a-z]{{1,16}}\.[a-z0-9]{{1,16}}@",
    r"\.[0-9]",
    # "My dr." is a noun and can end a sentence; any other "Dr." stands before a name.
    rf"{_EDGE}(?:[Mm]y|[Tt]he|your|her|his|our|a|new) (?:[Dd]r|DR){_EDGE}(?:{_LOWER_NEXT})?",
    rf"{_EDGE}(?:[Dd]rs?|DR|[Mm]rs?|Ms|[Pp]rof|St)\.(?: ?[A-Z]\.)*",
    rf"{_EDGE}(?:[Ee]\.?g|[Ii]\.e|ie|[Vv]s|cf|[Aa]pprox|esp|incl|[Vv]it)\.",
    rf"{_EDGE}[A-Za-z](?:\.[A-Za-z]{_EDGE})+(?:{_LOWER_NEXT})?",  # a.m., U.S., b.i.d.
    rf"[0-9][ap]\.m{_EDGE}(?:{_LOWER_NEXT})?|Ph\.D{_EDGE}(?:{_LOWER_NEXT})?",
    rf"{_EDGE}(?:etc|appt|dept|hrs?|mins?|wks?|yrs?|lbs?|oz|tsp|tbsp|avg|al|Inc|Jr|Sr|[A-HJ-Z]){_LOWER_NEXT}",
    rf"{_EDGE}(?:No|[Ff]ig|[Vv]ol|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\. [0-9]",
    r"(?:\.{2,}|…+) *[a-z0-9]",  # a pause
    r"""\([!?]+\)|[!?]+["”)\]] [a-z]""",  # an aside or a quoted question
    rf"[{_STOPS}]+{_CLOSERS}*,",
]
_SENTENCE = "".join(
    [
        rf"{_NO_WORD}*(?:[0-9]{{1,2}}\\?\. )?",  # space, bullets and a list's number
        rf"(?:{'|'.join(_NOT_AN_END)}|[^{_STOPS}{_BREAKS}])*",
        rf"(?:[{_STOPS}](?: ?[{_STOPS}])*{_CLOSERS}*(?:[ \t]*(?:{_EMOJI}|{_EMOTICON}))*)?",
        rf"(?:{_NO_WORD}*(?m:$))?",  # lines without a word are no sentences of their own
    ]
)


def split_sentences(texts: pl.Series) -> pl.DataFrame:
    """A row per sentence: `row` (index into `texts`), `start`, `end` and `text`, which is `texts[row][start:end]`.

    Sentences are trimmed, and only white space lies between them. A null or blank text has none.

    >>> split_sentences(pl.Series(["Dr. Lee said 2.5mg.it helped!!! 🎉"]))["text"].to_list()
    ['Dr. Lee said 2.5mg.', 'it helped!!! 🎉']
    """
    pieces = texts.cast(pl.String).str.extract_all(_SENTENCE).to_frame("piece").with_row_index("row").explode("piece")
    piece, row = pl.col("piece"), pl.col("row")
    length = piece.str.len_chars().cast(pl.Int64)
    before = length.cum_sum() - length
    before_text = pl.when(row.ne_missing(row.shift())).then(before).forward_fill()
    start = before - before_text + length - piece.str.strip_chars_start(_SPACES).str.len_chars()
    return (
        pieces.drop_nulls()
        .select(row.cast(pl.UInt32), start=start.cast(pl.UInt32), text=piece.str.strip_chars(_SPACES))
        .filter(pl.col("text") != "")
        .select("row", "start", end=pl.col("start") + pl.col("text").str.len_chars(), text="text")
    )
