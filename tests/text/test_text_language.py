from pathlib import Path

import polars as pl
import pytest

from peerpulse.text.language import is_english

OTHERS = pl.read_csv(Path(__file__).parent / "other_languages.tsv", separator="\t")  # synthetic


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "ok",
        "💓💓💓",
        "lol same ngl fr fr",
        "Metformin 500mg, Ozempic, Jardiance, levothyroxine",
        "TNF-α and β-blockers, 50μg",
        "¯\\_(ツ)_/¯",
        "café latte, jalapeño purée, crème brûlée",
        "Sjögren's, Ménière's, Guillain-Barré",
        "RIP José Muñoz",
        "Los Angeles or Las Vegas?",
        "de novo mets, en route to ER",
        "MI, DE, LA, AL",
        "ER+ PR+ IDC, ALND, ET",
        "My gran always said que sera sera, but it is hard",
        "https://example.org/que/es/la/diabetes @el_que_es #DiaDeLaSalud",
    ],
)
def test_short_slangy_or_technical_english_is_kept(text):
    assert is_english(pl.Series([text])).to_list() == [True]


def test_most_posts_in_other_languages_are_recognised():
    assert is_english(OTHERS["text"]).mean() < 0.15


def test_other_scripts_are_recognised_even_around_a_drug_name():
    texts = OTHERS.filter(pl.col("language").is_in(["ru", "uk", "el", "ar", "he", "hi", "th", "zh", "ja", "ko"]))[
        "text"
    ]
    assert is_english(texts).to_list() == [False] * 10


def test_a_post_is_judged_the_same_alone_and_among_others():
    texts = pl.concat([OTHERS["text"], pl.Series(["the and the", "fine", None])])
    assert is_english(texts).to_list() == [is_english(pl.Series([text]))[0] for text in texts]


def test_capitals_throughout_do_not_hide_another_language():
    assert is_english(pl.Series(["NO SE QUE HACER CON EL DOLOR DE CABEZA"])).to_list() == [False]


def test_no_texts_give_no_answers():
    result = is_english(pl.Series([]))
    assert (len(result), result.dtype) == (0, pl.Boolean)
