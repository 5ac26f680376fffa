"""Speed and error rates of the text steps: POLARS_MAX_THREADS=1 python benchmarks/text.py DATA_FOLDER"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import polars as pl

from peerpulse.text import drugs, spelling
from peerpulse.text.language import is_english
from peerpulse.text.normalise import Normaliser
from peerpulse.text.sentences import split_sentences


def speed(name, function, texts, amount, unit):
    seconds = []
    for _ in range(4):
        start = time.process_time()
        function(texts)
        seconds.append(time.process_time() - start)
    print(f"{name}: first call {seconds[0]:.2f} CPU s, then {amount / sorted(seconds[1:])[1]:,.0f} {unit} a second")


def main(data):
    posts = pl.read_csv(data / "posts.csv")["body"]
    sentences = split_sentences(posts)["text"]
    words = posts.str.count_matches(r"\S+").sum()
    print(f"{len(posts):,} posts, {len(sentences):,} sentences, {words:,} words")
    speed("split_sentences", split_sentences, posts, len(sentences), "sentences")
    speed("is_english", is_english, posts, len(posts), "posts")
    speed("model", Normaliser("model"), sentences, len(sentences), "sentences")
    for preset in ("topics", "paper-002", "paper-003"):
        speed(preset, Normaliser(preset).tokens, posts, words, "words")

    english = {"posts": posts, "their sentences": sentences}
    english |= {name: pl.read_csv(data / name)["text"] for name in ("mentions.csv.gz", "codebooks/ichi.csv.gz")}
    for name, texts in english.items():
        print(f"{name}: {(~is_english(texts)).sum()} of {len(texts):,} called not English")
    others = pl.read_csv(Path(__file__).parents[1] / "tests/text/other_languages.tsv", separator="\t")["text"]
    print(f"synthetic posts in other languages: {(~is_english(others)).sum()} of {len(others)} called not English")

    # A listed drug is never corrected. Hiding the list shows what happens to drugs that no list has yet.
    names = pl.Series(sorted(word for word in drugs.drug_words() if len(word) > 3))
    spelling._speller.cache_clear()
    with patch.object(drugs, "drug_words", frozenset), patch.object(spelling, "drug_words", frozenset):
        changed = (Normaliser(steps=["spelling"])(names) != names).sum()
    print(f"words of drug names changed by spelling when the list is hidden: {changed} of {len(names):,}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
