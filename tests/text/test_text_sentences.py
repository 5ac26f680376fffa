import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.text.sentences import split_sentences

PIECES = [*'a.!?…\n\r\t )"•💓é。1-\x00\x1c\xa0', "Dr.", "e.g.", "2.5", "http://a.b", "Word", ":)", "&#x200B;"]
TEXTS = st.lists(st.none() | st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=5)


@pytest.mark.parametrize(
    "sentences",
    [
        ["20th day on 2.5mg, B12 low, HbA1c 48"],
        ["It worked.", "No pain now.", "so happy"],
        ["Really?!", " Yes!!!", " ok"],
        ["I saw Dr. J. Lee and Mrs. Roy.", " They agreed."],
        ["my dr. said wait.", " I rang my Dr.", " He was out."],
        ["Try a snack, e.g. Brazil nuts, i.e. fat vs. carbs."],
        ["Bread, rice etc. spike me at 7 a.m. daily.", " Also pasta etc.", " Not oats."],
        ["Low on vitamin D.", " Then C. diff and E. coli."],
        ["I have MS.", " Took .5mg.", " felt fine"],
        ["well... maybe not…", " Who knows"],
        ["See https://example.org/a.b?c=D.", " Or example.co.uk/x.html today.", " Mail jo.lee@example.org now"],
        ["thank you! 💓💓💓", " Great news. :)", " Bye\n\n👍🏽"],
        ["Plan:", "\n- walk", "\r\n✅ sleep", "\n1. eat less.", "\n2) rest", " • swim"],
        ['She asked "why?" and left.', ' He said "no."', " (Really.)", " **Stop.**", " Fine"],
        ["One.\n\n&#x200B;", "\n\nTwo."],
        ["💓💓"],
    ],
)
def test_forum_punctuation_is_split_as_a_reader_would(sentences):
    found = split_sentences(pl.Series(["".join(sentences)]))
    assert found["text"].to_list() == [sentence.strip() for sentence in sentences]


@given(TEXTS)
def test_offsets_point_at_the_sentence_and_only_space_is_lost(texts):
    found = split_sentences(pl.Series(texts, dtype=pl.String))
    for row, start, end, sentence in found.rows():
        assert texts[row][start:end] == sentence == sentence.strip() != ""
    for row, text in enumerate(texts):
        own = found.filter(pl.col("row") == row).drop("row")
        assert "".join("".join(own["text"]).split()) == "".join((text or "").split())
        assert own.equals(split_sentences(pl.Series([text])).drop("row"))


def test_the_last_sentence_of_a_very_long_post_is_kept():
    text = "Thé same again. " * 50_000 + "Then it stopped."
    assert split_sentences(pl.Series([text])).row(-1) == (0, len(text) - 16, len(text), "Then it stopped.")


@pytest.mark.parametrize("texts", [[], [None], ["   "]])
def test_nothing_to_split_gives_an_empty_frame_of_the_same_shape(texts):
    found = split_sentences(pl.Series(texts))
    assert found.is_empty()
    assert found.schema == {"row": pl.UInt32, "start": pl.UInt32, "end": pl.UInt32, "text": pl.String}
