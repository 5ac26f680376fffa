import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerpulse import PeerpulseError, PeerpulseWarning
from peerpulse.comparing.measures import score_posts
from peerpulse.text.categories import CategoryCounter
from peerpulse.text.dictionaries import load_dictionary

DIC = """%
1\t\tglad (Gladness)
\t02\tvague
3\tkin
%
happ*\t\t1
happen*\t2
kind\t1
kind of\t\t2
kind of happ*\t3
mum\t1\t3
mother-in-law\t3
café 1 2
:)\t1
catch 22\t2
"""


def counter_of(path, content=DIC, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    return CategoryCounter(load_dictionary(path))


def counted(counter, text):
    row = counter.count(pl.Series([text])).categories[0]
    return {name: count for name, count in zip(counter.dictionary.categories, row, strict=True) if count}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return counter_of(tmp_path_factory.mktemp("dic") / "own.dic")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Happy, HAPPIER, unhappy", {"glad": 2}),
        ("it happened", {"vague": 1}),
        ("a kind nurse", {"glad": 1}),
        ("kind of odd", {"vague": 1}),
        ("so kind. Of course", {"glad": 1}),
        ("kind of happy", {"kin": 1}),
        ("my mum’s café", {"glad": 2, "vague": 1, "kin": 1}),
        ("my mother-in-law :)", {"glad": 1, "kin": 1}),
        ("a catch 22", {"vague": 1}),
        ("@happy https://example.org/mum", {}),
    ],
)
def test_the_most_specific_entry_counts(own, text, expected):
    assert counted(own, text) == expected


WORDS = ["kind", "of", "happy", "mum", "mum's", ":", ")", "!", "catch", "22", "", "\n", "<b>", "é", "*"]


@settings(max_examples=20)
@given(st.lists(st.none() | st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), min_size=1, max_size=6))
def test_a_post_scores_the_same_alone_and_among_others(own, texts):
    alone = pl.concat(own.rates(pl.Series([text], dtype=pl.String)) for text in texts)
    assert own.rates(pl.Series(texts, dtype=pl.String)).equals(alone)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_dictionary_saved_on_windows_reads_the_same(tmp_path, own, encoding):
    saved = counter_of(tmp_path / "own.dic", DIC.replace("\n", "\t\r\n"), encoding)
    assert saved.dictionary == own.dictionary


@pytest.mark.parametrize("line", ["like\t(02 1)2/3", "(i) like*\t1", "sad\t9", "sad", "s*d\t1", "*\t1"])
def test_an_unusable_line_is_named_and_the_rest_loads(tmp_path, own, line):
    with pytest.warns(PeerpulseWarning, match="1 line.* line 17: "):
        counter = counter_of(tmp_path / "own.dic", f"{DIC}\n{line}\n")
    assert counter.dictionary == own.dictionary


@pytest.mark.parametrize(
    ("content", "message"),
    [("happy,1", "two lines of '%'"), ("%\n1 a\n%\nx\t2", "no usable entry.*line 4"), ("%\n1 a\n1 b\n%", "line 3")],
)
def test_a_file_that_is_no_dictionary_is_refused(tmp_path, content, message):
    with pytest.raises(PeerpulseError, match=message):
        counter_of(tmp_path / "own.dic", content)


def test_the_open_dictionary_reads_inflections_contractions_and_phrases():
    counter = CategoryCounter()
    found = counted(counter, "My sisters prayed, but he passed away. Im heartbroken 💔")
    expected = {"family": 1, "religion": 1, "death": 1, "first_person_singular": 2, "sadness": 2, "verbs": 3}
    assert {name: found.get(name) for name in expected} == expected
    assert not {"positive_emotion", "negative_emotion", "personal_pronouns"} & set(
        counted(counter, "The biopsy was negative, the nodes positive; ill, then well")
    )


def test_style_is_measured_per_hundred_words():
    scores = score_posts(pl.Series(["The dose of the drug", "I really can't!!", "..."]), CategoryCounter())
    assert scores["words"].to_list() == [5, 3, 0]
    assert scores["exclamations"].to_list() == pytest.approx([0, 200 / 3, None])
    # 30, plus articles and prepositions, minus a pronoun, an adverb, an auxiliary and a negation.
    assert scores["analytic"].to_list() == pytest.approx([30 + 60, 30 - 400 / 3, None])
