"""Score symptom finding on PsyTAR's spans, and time matching.

    python benchmarks/concepts.py DATA [--part tuning|test] [--errors] [--speed]

Reviews are halved by a hash of their id. The wordings were tuned on the tuning half only. The truth is every span
marked as an adverse reaction, withdrawal symptom, sign or symptom, or indication. A prediction is a symptom or
condition that is not negated, in any sentence. It is right if it overlaps a span, and a span is found if overlapped.
"""

import argparse
import hashlib
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

import polars as pl
from python_calamine import CalamineWorkbook

from peerpulse.text.concepts.finding import find_concepts
from peerpulse.text.concepts.loading import load_vocabulary
from peerpulse.text.sentences import split_sentences
from peerpulse.text.wordlists import shipped_words


def read_part(path, part):
    """Each sentence with the phrases marked in it."""
    book = CalamineWorkbook.from_path(path)
    sentences, marked = {}, defaultdict(set)
    for _, _, review, index, text, *_ in book.get_sheet_by_name("Sentence_Labeling").to_python()[1:]:
        if review and text:
            sentences[review.strip().lower(), index] = str(text)
    for sheet in ("ADR", "WD", "SSI", "DI"):
        for _, review, index, _, *phrases in book.get_sheet_by_name(f"{sheet}_Identified").to_python()[1:]:
            marked[review.strip().lower(), index] |= {str(phrase).strip() for phrase in phrases} - {""}
    half = ["tuning", "test"].index(part)
    chosen = [key for key in sentences if hashlib.sha256(key[0].encode()).digest()[0] % 2 == half]
    print(f"{len({review for review, _ in chosen})} reviews, {len(chosen):,} sentences")
    return [(sentences[key], sorted(marked[key])) for key in chosen]


def places(phrase, sentence):
    """PsyTAR gives phrases without offsets, and rewords some. Those stand wherever their content words do."""
    if exact := [match.span() for match in re.finditer(re.escape(phrase), sentence, re.IGNORECASE)]:
        return exact
    words = set(re.findall(r"\w+", phrase.lower())) - shipped_words("stop_words")
    return [match.span() for match in re.finditer(r"\w+", sentence) if match[0].lower() in words]


def overlaps(spans, others):
    return any(start < other_end and other_start < end for start, end in spans for other_start, other_end in others)


def score(rows, errors):
    found = find_concepts([sentence for sentence, _ in rows])
    found = found.filter(pl.col("kind").is_in(["symptom", "condition"]), ~pl.col("negated"))
    predicted = defaultdict(list)
    for row, start, end in found.select("row", "start", "end").rows():
        predicted[row].append((start, end))
    wrong, missed = Counter(), Counter()
    for row, (sentence, phrases) in enumerate(rows):
        truth = {phrase: places(phrase, sentence) for phrase in phrases}
        missed.update(phrase.lower() for phrase, spans in truth.items() if not overlaps(spans, predicted[row]))
        marked = [span for spans in truth.values() for span in spans]
        wrong.update(sentence[slice(*span)].lower() for span in predicted[row] if not overlaps([span], marked))
    spans = sum(len(phrases) for _, phrases in rows)
    precision, recall = 1 - wrong.total() / len(found), 1 - missed.total() / spans
    f1 = 2 * precision * recall / (precision + recall)
    print(f"{spans:,} spans, {len(found):,} predictions: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")
    if errors:
        print("Wrong:", wrong.most_common(40), "Missed:", "; ".join(dict(missed.most_common())), sep="\n")


def speed(path):
    import peerpulse as pp

    def seconds(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    posts = pp.read(path)["text"]
    sentences = split_sentences(posts)["text"]
    print(f"Loading: {seconds(lambda: load_vocabulary().speller):.2f} CPU s")
    taken = seconds(lambda: find_concepts(sentences))
    print(f"Matching: {len(sentences):,} sentences in {taken:.2f} CPU s, {len(sentences) / taken:,.0f} a second")
    for name, fast, texts in (("fast", True, posts), ("default", False, posts.gather_every(10))):
        pp.analyze(posts.head(5), fast=fast)
        rate = len(split_sentences(texts)) / seconds(lambda fast=fast, texts=texts: pp.analyze(texts, fast=fast))
        print(f"The {name} analysis: {rate:,.0f} a second, to which matching adds {taken * rate / len(sentences):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["tuning", "test"], default="tuning")
    parser.add_argument("--errors", action="store_true", help="list what was missed and what was wrong")
    parser.add_argument("--speed", action="store_true", help="time matching instead")
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.data / "posts.csv")
    else:
        score(read_part(arguments.data / "training" / "psytar.xlsx", arguments.part), arguments.errors)
