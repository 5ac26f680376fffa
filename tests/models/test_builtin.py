import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.example.forum import forum
from peerpulse.models.encoder import load_encoder
from peerpulse.models.identity import HEADS, WEIGHTS, weights_file
from peerpulse.models.wordpieces import tokenizer, wordpieces

either_speed = pytest.mark.parametrize("fast", [False, True])
TEXTS = forum(10)["body"].to_list()


def labels(texts, head="polarity", **options):
    return pp.analyze(texts, **options)[head].to_list()


@either_speed
@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("No problems since the switch", {"positive", "neutral"}),
        ("I don't feel good", {"negative"}),
        ("The biopsy came back negative", {"positive"}),
        ("three nodes were positive", {"negative"}),
        ("thank you 💓💓💓", {"positive"}),
    ],
)
def test_polarity_is_the_news_and_not_the_words(text, allowed, fast):
    assert labels([text], fast=fast)[0] in allowed


@pytest.mark.parametrize("pair", [("I don't feel good", "I don’t feel good"), ("love this ❤", "love this ❤\ufe0f")])
def test_two_spellings_of_one_character_give_one_result(pair):
    first, second = pp.analyze(list(pair)).rows()
    assert first == second


def test_each_head_answers_its_own_question():
    texts = ["Statins lower cholesterol.", "You really ought to change doctors.", "I fainted twice last night."]
    assert labels(texts, "factuality") == ["fact", "opinion", "experience"]
    assert labels(["I'm terrified of the results.", "Thank you all so much."], "emotion") == ["fear", "gratitude"]
    money, harm = labels(["My insurer won't pay the bill.", "These tablets gave me a dreadful rash."], "themes")
    assert "finance" in money
    assert "adverse_effects" in harm


@either_speed
def test_a_long_post_is_read_to_its_last_sentence(fast):
    filler = "The clinic is on the second floor. " * 150
    texts = [filler, filler + "I am in agony and terrified.", filler + "I feel wonderful, best day ever!"]
    assert labels(texts, fast=fast) == ["neutral", "negative", "positive"]


def test_the_end_of_an_endless_sentence_counts():
    start = "and then we went on " * 200
    first, second = pp.analyze([start + "and it was wonderful", start + "and it was horrible"])["p_negative"]
    assert second > first


@either_speed
def test_a_text_gets_the_same_result_alone_in_any_order_and_with_any_workers(fast):
    together = pp.analyze(TEXTS, fast=fast)
    assert pp.analyze(TEXTS[::-1], fast=fast, workers=1).reverse().equals(together)
    assert pl.concat(pp.analyze([text], fast=fast) for text in TEXTS[:15]).equals(together.head(15))


@either_speed
def test_probabilities_add_up_and_agree_with_the_labels(fast):
    rows = pp.analyze(TEXTS, fast=fast).filter("english")
    for head, names in HEADS.items():
        chances = rows.select(f"p_{name}" for name in names).to_numpy()
        assert np.allclose(chances.sum(axis=1), 1, atol=1e-5)
        assert rows[head].to_list() == [names[i] for i in chances.argmax(axis=1)]


def test_empty_and_foreign_texts_keep_their_rows_unlabelled():
    spanish = "Hola a todos, tengo el mismo problema desde hace meses y no sé qué hacer."
    rows = pp.analyze([None, "  ", spanish, "ok", "So happy!"])
    assert rows["polarity"].is_null().to_list() == [True, True, True, False, False]
    assert rows["english"].to_list() == [True, True, False, True, True]
    assert pp.analyze([]).schema == rows.schema


def test_sentences_keep_their_offsets():
    texts = ["20th day on 2.5mg, B12 low, HbA1c 48", "Awful week. Better now!"]
    rows = pp.analyze(texts, by_sentence=True)
    assert [texts[row][start:end] for row, start, end in rows["row", "start", "end"].rows()] == [
        texts[0],
        "Awful week.",
        "Better now!",
    ]


@pytest.mark.parametrize("container", [tuple, np.array, pd.Series, pl.Series])
def test_any_kind_of_column_is_taken(container):
    assert pp.analyze(container(TEXTS[:3]), fast=True).equals(pp.analyze(TEXTS[:3], fast=True))


@pytest.mark.parametrize("wrong", ["one string", [1, 2], pl.DataFrame({"text": ["a"]})])
def test_what_is_not_a_column_of_texts_is_refused(wrong):
    with pytest.raises(pp.PeerpulseError, match="`texts` must"):
        pp.analyze(wrong)


@given(st.lists(st.text(max_size=40), max_size=6))
def test_tokenising_by_distinct_words_equals_tokenising_whole_texts(texts):
    pieces = wordpieces(pl.Series(texts, dtype=pl.String))
    found = [ids.tolist() for ids in np.split(pieces.ids, pieces.offsets[1:])[:-1]]
    assert found == [tokenizer().encode(text, add_special_tokens=False).ids for text in texts]


def test_the_int8_graph_follows_the_float_graph_that_a_gpu_runs():
    texts = pl.Series(TEXTS[:20])
    exact, quick = (load_encoder(weights_file(fast=False), quantised=q).encode(texts) for q in (False, True))
    cosines = (exact * quick).sum(axis=1) / np.linalg.norm(exact, axis=1) / np.linalg.norm(quick, axis=1)
    assert cosines.min() > 0.95


def test_the_shipped_weights_stay_under_eight_megabytes():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.parents[1].rglob("*.safetensors")) < 8e6
