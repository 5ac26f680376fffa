"""Steps for characters: quotes, emoji, emoticons, accents, punctuation and white space."""

from functools import cache
from itertools import groupby

import polars as pl

from peerpulse.text.rewrite import substitute

_QUOTES = dict.fromkeys("‘’‚‛ʼ´", "'") | dict.fromkeys("“”„‟", '"')
_PICTURE = r"[\p{Extended_Pictographic}\p{Regional_Indicator}--©®™]"
_MODIFIERS = r"\x{FE0E}\x{FE0F}\x{20E3}\x{1F3FB}-\x{1F3FF}"
_EMOJI_RUN = rf"{_PICTURE}(?:[\x{{200D}}\x{{E0020}}-\x{{E007F}}]| *{_PICTURE})*"
_WITHOUT_MODIFIERS = dict.fromkeys([0xFE0E, 0xFE0F, 0x20E3, *range(0x1F3FB, 0x1F400)])
_LONGEST_EMOJI = 8
_EMOTICONS = {
    r"[:=]-?\)+": "smiling face",
    r":'?-?\(+": "sad face",
    r";-?\)+": "winking face",
    r":-?D": "grinning face",
    r":-?[Pp]": "face with tongue",
    r"</3": "broken heart",
}
_PLAIN_LETTERS = dict(zip("ßæÆœŒøØłŁđĐ", ["ss", "ae", "Ae", "oe", "Oe", "o", "O", "l", "L", "d", "D"], strict=True))
# Inner marks that belong to a word: 2.5mg, 1,000, 120/80, 10:30, don't, covid-19, product_name.
_WORD = (
    r"#(?:subject|others)(?-u:\b)"
    r"|[\p{L}\p{N}](?:[.,/:][0-9]|-[0-9]|['_]\p{L}|[\p{L}\p{N}\p{M}])*"
)


def straighten_quotes(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_QUOTES)


def name_emoji(texts: pl.Series) -> pl.Series:
    return substitute(texts.str.replace_all(f"[{_MODIFIERS}]", ""), _EMOJI_RUN, _names)


def _names(run: str) -> str:
    known, names, start = _emoji_names(), [], 0
    while start < len(run):
        end = next((end for end in range(start + _LONGEST_EMOJI, start + 1, -1) if run[start:end] in known), start + 1)
        if run[start] != " " and (run[start:end] in known or run[start].isprintable()):
            names.append(known.get(run[start:end], run[start]))
        start = end
    return f" {' '.join(name for name, _ in groupby(names))} "


@cache
def _emoji_names() -> dict[str, str]:
    from emoji import EMOJI_DATA

    return {
        symbol.translate(_WITHOUT_MODIFIERS): entry["en"].strip(":").replace("_", " ").replace("’", "'")
        for symbol, entry in EMOJI_DATA.items()
        if "skin_tone" not in entry["en"]
    }


def name_emoticons(words: pl.Series) -> pl.Series:
    for pattern, name in _EMOTICONS.items():
        words = words.str.replace(rf"{pattern}([.,!]*)$", f" {name}$1")
    return words.str.replace(r"^<3$", "red heart")


def remove_accents(texts: pl.Series) -> pl.Series:
    """Only Latin letters lose their marks: in other scripts a mark often makes another letter."""
    decomposed = texts.str.replace_all("[™®©]", "").str.normalize("NFKD")
    return decomposed.str.replace_all(r"([A-Za-z])\p{M}+", "$1").str.normalize("NFC").str.replace_many(_PLAIN_LETTERS)


def remove_punctuation(words: pl.Series) -> pl.Series:
    # A leading point is part of a dose: ".5mg" is not "5mg".
    words = words.str.replace_all(r"(^|[\s(~])\.([0-9])", "${1}0.$2").str.replace_all(r"(\p{L})[.,/:]([0-9])", "$1 $2")
    return words.str.extract_all(_WORD).list.join(" ")


def tidy_spaces(texts: pl.Series) -> pl.Series:
    visible = texts.str.replace_all(r"[\x{200B}\x{200E}\x{200F}\x{2060}\x{FEFF}\x{AD}]", "")
    return visible.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars(" ")
