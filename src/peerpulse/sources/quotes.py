"""Separating what a post quotes from what its author wrote."""

import re

import polars as pl

# ">10 mmol", ">= 7", ">.<" and Reddit's ">!spoiler!<" are the author's own words.
_MARK = r"(?:>|&gt;)"
_MARKDOWN = re.compile(rf"^ {{0,3}}(?:{_MARK} ?)++(?! ?[\d=]|!|[._:-][<(&)])(.*)\n?", re.MULTILINE)
_BBCODE = re.compile(r"\[(/?)quote(?:[=: ][^\[\]\n]{0,300})?\]", re.IGNORECASE)
_EITHER = rf"{_MARK}|\[/"  # literals, which are found much faster than line starts


def split_quotes(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each post's own text, and what it quotes (null if nothing). A post that only quotes is left as it is."""
    own, quoted = texts.clone(), pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    places = texts.str.contains(_EITHER).arg_true()
    if len(places):
        owns, quotes = zip(*map(_split, texts.gather(places)), strict=True)
        own.scatter(places, pl.Series(owns, dtype=pl.String))
        quoted.scatter(places, pl.Series(quotes, dtype=pl.String))
    return own, quoted


def _split(text: str) -> tuple[str, str | None]:
    own, quotes, end = [], [], 0
    for start, stop in _bbcode_spans(text):
        own.append(text[end:start])
        quotes.append(_BBCODE.sub("\n", text[start:stop]).strip())
        end = stop
    parts = _MARKDOWN.split("\n".join([*own, text[end:]]))
    quotes += parts[1::2]
    rest = re.sub(r"\n{3,}", "\n\n", "".join(parts[::2])).strip()
    if not quotes or not rest:
        return text, None
    return rest, "\n".join(quotes).strip() or None


def _bbcode_spans(text: str) -> list[tuple[int, int]]:
    """The outermost quotes. A tag with no partner is text."""
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for tag in _BBCODE.finditer(text):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, tag.end()))
    return spans
