"""A post's text cut into pieces for display, each with its sentence's labels, its concept and whether it was sought."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from peerpulse.pipeline.browsing import Post
from peerpulse.pipeline.browsing_query import Query
from peerpulse.text.entities import ENTITY, decoded

EXCERPT = 900
_LEAD = 200
_LABELS = ("polarity", "factuality", "emotion")


@dataclass(frozen=True)
class Piece:
    text: str
    concept: str  # its kind and name
    sought: bool


@dataclass(frozen=True)
class Stretch:
    """A sentence, or what lies between two. `chosen` says that it has the labels that the reader filtered by."""

    pieces: list[Piece]
    labels: tuple[str, ...]
    chosen: bool


@dataclass(frozen=True)
class Marked:
    post: Post
    stretches: list[Stretch]
    cut_before: bool
    cut_after: bool


class Marker:
    def __init__(self, query: Query, words: list[str] | None = None) -> None:
        """`words` are sought wherever they stand, whatever the search."""
        self._tags = query.tags
        self.by_labels = any(name in query.tags for name in _LABELS)
        phrases = [
            rf"(?:{ENTITY.pattern}|[\W_])+".join(term.words) + (r"[^\W_]*" if term.prefix else "")
            for group in query.terms()[0]
            for term in group
        ] + [re.escape(word) for word in words or [] if word]
        self._sought = re.compile(rf"(?<![^\W_])(?:{'|'.join(phrases)})(?![^\W_])" if phrases else "(?!)", re.I)

    def __call__(self, post: Post, *, whole: bool = False) -> Marked:
        """Unless `whole`, a long post is cut to the stretch around what the reader asked for."""
        sought = [match.span() for match in self._sought.finditer(post.text)]
        sought += [(c["start"], c["end"]) for c in post.concepts if c["concept"] in self._tags.get(c["kind"], ())]
        chosen = {start for start, _, *labels in post.sentences if self._is_chosen(labels)}
        first = min((start for start, _ in sought), default=min(chosen, default=0))
        low, high = (0, len(post.text)) if whole else _window(post.text, first)
        sentences = _cover([(start, end, (start, *labels)) for start, end, *labels in post.sentences], low, high, None)
        names = [
            (c["start"], c["end"], f"{c['kind']}: {c['concept']}{' (negated)' * c['negated']}") for c in post.concepts
        ]
        concepts, hits = _cover(names, low, high, ""), _cover([(*span, True) for span in sought], low, high, False)
        spans = [*(sentence[:2] for sentence in post.sentences), *(name[:2] for name in names), *sought]
        edges: list[int] = [edge for span in spans for edge in span]
        uncut = {
            at for entity in ENTITY.finditer(post.text, low, high) for at in range(entity.start() + 1, entity.end())
        }
        cuts = sorted({low, high, *(edge for edge in edges if low < edge < high)} - uncut)
        stretches = [
            Stretch(
                [Piece(decoded(post.text[start:end]), concepts[start - low], hits[start - low]) for start, end in some],
                sentence[1:] if sentence else (),
                bool(sentence) and sentence[0] in chosen,
            )
            for sentence, some in groupby(pairwise(cuts), lambda span: sentences[span[0] - low])
        ]
        return Marked(post, stretches, low > 0, high < len(post.text))

    def _is_chosen(self, labels: list[str]) -> bool:
        """An emotion is filtered for apart from the other two labels, so it may be in another sentence."""
        passes = {
            name: label in self._tags[name] for name, label in zip(_LABELS, labels, strict=True) if name in self._tags
        }
        return passes.pop("emotion", False) or (bool(passes) and all(passes.values()))


def _window(text: str, around: int) -> tuple[int, int]:
    if len(text) <= EXCERPT + _LEAD:
        return 0, len(text)
    low = 0 if around < EXCERPT - _LEAD else around - _LEAD + text[around - _LEAD : around].find(" ") + 1
    high = low + EXCERPT
    return low, len(text) if high >= len(text) else max(text.rfind(" ", low, high), high - _LEAD)


def _cover(spans: list[tuple[int, int, Any]], low: int, high: int, otherwise: Any) -> list[Any]:
    """For each character from `low` to `high`, the value of a span that holds it."""
    values = [otherwise] * (high - low)
    for start, end, value in spans:
        if (start := max(start, low)) < (end := min(end, high)):
            values[start - low : end - low] = [value] * (end - start)
    return values
