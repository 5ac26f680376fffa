"""Would a quote lead a reader to its author? By the words that it shares with a post, and by a search for it."""

import html
import json
import sqlite3
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate, chain
from math import log

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.browsing import Index, Post
from peerpulse.pipeline.browsing_words import TOKEN, folded, is_ruled_out, phrase, tokens, word_spans

MOST_WORDS, LONGEST_QUOTE = 500, 10_000
RANKED = 10  # a search engine's first page
TELLING_WORDS, TELLING_POSTS = 5, 5  # a run this long, in fewer posts than this, singles its author out
MOST_SHARING = 100
_K1, _B = 1.2, 0.75
_POSTINGS, _SHORTLIST = 10_000, 200
_VERDICTS = {
    True: "Traceable: reword it, or ask its author's consent.",
    None: "Undecided: give the id of its source, or see whether the search finds it.",
    False: "Not traced by these two tests. A name, a place or a rare event could still give its author away.",
}


@dataclass(frozen=True)
class QuoteCheck:
    """`run` is the longest run of the quote's words that any post has, at `start` to `end` in the quote.

    `source` is the post that was named, or else the one that a telling run points to. `rank` is its place in a search
    of the study for the quote's words, or None if it is not among the first ten. `first` is that search's best post.
    """

    quote: str
    words: int
    start: int
    end: int
    run_words: int
    run_posts: int  # stops counting above MOST_SHARING
    source: Post | None
    rank: int | None
    first: Post | None

    @property
    def run(self) -> str:
        return self.quote[self.start : self.end]

    @property
    def traceable(self) -> bool | None:
        """None if that depends on which post is the source, and the quote does not tell."""
        if self.rank == 1 or _is_telling(self.run_words, self.run_posts):
            return True
        return None if self.first and not self.source else False

    def findings(self) -> list[str]:
        """The result in words, verdict first."""
        verdict = _VERDICTS[self.traceable]
        if self.first is None:
            return [verdict, "No post has any of its words."]
        sharing = f"over {MOST_SHARING}" if self.run_posts > MOST_SHARING else str(self.run_posts)
        shared = (
            f"Longest shared run: {self.run_words} of its {self.words} word{'s' * (self.words != 1)}, found in"
            f" {sharing} post{'s' * (self.run_posts != 1)}: “{' '.join(self.run.split())}”."
        )
        if self.source is None:
            ranked = f"post {self.first.id} first. If that is its source, it is traceable"
        else:
            place = {None: f"outside the first {RANKED}", 1: "first"}.get(self.rank, f"in place {self.rank}")
            ranked = f"its source, post {self.source.id}, {place}"
        return [verdict, shared, f"A search for its words ranks {ranked}."]


def check_quote(index: Index, quote: str, source: str | None = None) -> QuoteCheck:
    quote = html.unescape(quote)  # as in the index, `&amp;` is no word
    found = word_spans(quote[:LONGEST_QUOTE])
    if len(quote) > LONGEST_QUOTE or len(found) > MOST_WORDS:
        raise PeerpulseError(
            f"A quote may have {MOST_WORDS} words and {LONGEST_QUOTE:,} characters. Check it in parts."
        )
    if not found:
        raise PeerpulseError("The quote has no words. Give the text that you mean to publish.")
    named = index.named([source]).get(source) if source else None
    if source and named is None:
        raise PeerpulseError(f"No post has the id {source[:60]!r}. Check it, or leave the source out.")
    words = tokens([quote[start:end] for start, end in found])
    with index.connect() as database:
        first, length = _longest_run(database, words)
        sharing = _having(database, words[first : first + length], MOST_SHARING + 1) if length else []
        ranking = _ranking(index, database, sorted(set(chain(*words))), [*sharing, *([named.number] if named else [])])
    if named is None and _is_telling(length, len(sharing)):
        (named,) = index.numbered([next(number for number in ranking if number in sharing)])
    rank = _rank(ranking, named.number) if named else None
    best = next(iter(index.numbered(list(ranking)[:1])), None)
    start, end = (found[first][0], found[first + length - 1][1]) if length else (0, 0)
    return QuoteCheck(quote, len(found), start, end, length, len(sharing), named, rank, best)


def _is_telling(words: int, posts: int) -> bool:
    return words >= TELLING_WORDS and posts < TELLING_POSTS


def _having(database: sqlite3.Connection, words: list[list[str]], most: int) -> list[int]:
    if is_ruled_out(database, run := list(chain(*words))):
        return []
    rows = database.execute("SELECT rowid FROM search(?) LIMIT ?", [phrase(run), most])
    return [number for (number,) in rows]


def _longest_run(database: sqlite3.Connection, words: list[list[str]]) -> tuple[int, int]:
    """The place of its first word, and its length. Each place is asked only whether it beats the best so far."""

    def is_absent(start: int, length: int) -> bool:
        return not _having(database, words[start : start + length], 1)

    first = best = 0
    for start in range(len(words)):
        if start + best < len(words) and not is_absent(start, best + 1):
            longer = range(best + 2, len(words) - start + 1)
            first, best = start, best + 1 + bisect_left([(start, n) for n in longer], True, key=lambda r: is_absent(*r))
    return first, best


def _ranking(index: Index, database: sqlite3.Connection, terms: list[str], also: list[int]) -> dict[int, float]:
    """Okapi BM25 scores, best first, of the posts that do best on the rarest terms and of those in `also`."""
    counted = "SELECT term, posts FROM terms WHERE term IN (SELECT value FROM json_each(?)) ORDER BY posts, term"
    if not (frequencies := dict(database.execute(counted, [json.dumps(terms)]))):
        return {}
    rarest = list(frequencies)[: max(1, bisect_left(list(accumulate(frequencies.values())), _POSTINGS))]
    either = " OR ".join(phrase([term]) for term in rarest)
    best = database.execute("SELECT rowid FROM search(?) ORDER BY rank LIMIT ?", [either, _SHORTLIST])
    numbers = json.dumps([*also, *(number for (number,) in best)])
    texts = database.execute(
        "SELECT number, text FROM posts WHERE number IN (SELECT value FROM json_each(?))", [numbers]
    )
    weights = {term: log(1 + (index.posts - n + 0.5) / (n + 0.5)) for term, n in frequencies.items()}
    uses, damping = pl.col("len"), _K1 * (1 - _B + _B * pl.col("length") * index.posts / index.words)
    scores = (
        pl.DataFrame(texts.fetchall(), ["number", "text"], orient="row")
        .select("number", term=folded(pl.col("text")).str.extract_all(TOKEN))
        .with_columns(length=pl.col("term").list.len())
        .explode("term")
        .filter(pl.col("term").is_in(list(weights)))
        .group_by("number", "length", "term")
        .len()
        .with_columns(score=pl.col("term").replace_strict(weights) * uses * (_K1 + 1) / (uses + damping))
        .group_by("number")
        .agg(pl.sum("score").round(6))
    )
    return dict(scores.sort("score", "number", descending=[True, False]).rows())


def _rank(scores: dict[int, float], number: int) -> int | None:
    """Copies of one post share a place."""
    if number not in scores:
        return None
    place = 1 + sum(score > scores[number] for score in scores.values())
    return place if place <= RANKED else None
