import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseError
from peerpulse.sources.table import Note

CLEAN = 'id,author,date,text\n1,Zoë,2021-03-13,"Hello, ""all""\nI’m new"\n2,bo,2021-03-14,Café is fine\n'


def written(rows, **dialect):
    csv.writer(buffer := io.StringIO(), **dialect).writerows(rows)
    return buffer.getvalue()


ROWS = list(csv.reader(io.StringIO(CLEAN)))
VARIANTS = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": written(ROWS, delimiter="\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "semicolons": "sep=;\n" + written(ROWS, delimiter=";"),
    "pipes": written(ROWS, delimiter="|"),
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "spaces after separators": written(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title rows": "Forum export\nAuthor,Jo\n\n" + CLEAN,
    "trailing separators": written([[*row, ""] for row in ROWS]) + ",,,,\n\n",
    "header repeated": CLEAN.replace("\n2,", "\nid,author,date,text\n2,"),
    "no final line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_give_the_clean_files_posts(load, variant):
    result = load(VARIANTS[variant])
    assert result.texts == ['Hello, "all"\nI’m new', "Café is fine"]
    assert result.posts.equals(load(CLEAN).posts)
    assert result.reasons == []


@given(
    st.lists(st.text(st.sampled_from('ab ,;|\t"\n\\é💓字'), max_size=30).map("x{}x".format), min_size=1, max_size=12),
    st.sampled_from(",;|\t"),
    st.integers(1, 80),
)
def test_whatever_a_csv_writer_wrote_is_read_back(load, texts, separator, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("peerpulse.sources.source.BLOCK_CHARS", block)
        result = load(written([("id", "text", "n"), *((i, t, 0) for i, t in enumerate(texts))], delimiter=separator))
    assert result.texts == texts


@pytest.mark.parametrize(
    ("line", "reason"),
    [('2,"never closed,5', "unclosed quote"), ("2,a,b,5", "wrong number of fields"), ("2", "wrong number of fields")],
)
@pytest.mark.parametrize("after", ["three", '"three"'])
def test_one_broken_line_costs_one_row(load, line, reason, after):
    result = load(f'id,text,score\n1,"two\nlines",5\n{line}\n3,{after},5\n4,four,5\n')
    assert result.texts == ["two\nlines", "three", "four"]
    assert result.rejected.rows() == [(4, reason, line)]


def test_quotes_inside_an_unquoted_text_are_text(load):
    assert load('id,text\n1,I am 5\'11" tall\n2,"Sugar" is a word\n').texts == ["I am 5'11\" tall", '"Sugar" is a word']


def test_a_file_cut_inside_a_quoted_text_is_an_error(load):
    with pytest.raises(PeerpulseError, match=r"truncated.*line 3"):
        load('id,text\n1,one\n2,"two\nand a ha')


def test_headerless_tweets_keep_their_separators_and_quotes(load):
    texts = ["Flu season | Health news", '"Eat less, say doctors', 'and move more"', '"Sleep" matters']
    lines = [f"58597839136022118{i}|Thu Apr 09 01:31:5{i} +0000 2015|{text}\r\n" for i, text in enumerate(texts)]
    result = load("".join(lines), "news.txt")
    assert result.texts == texts
    assert (result.ids[0], result.times[0]) == ("585978391360221180", "2015-04-09 01:31:50")


def test_plain_text_is_a_post_a_line_despite_commas(load):
    result = load('Hello, all\n\n[sigh] Tired, again\n"Fine, thanks\n', "posts.txt")
    assert (result.format, result.texts) == ("plain text", ["Hello, all", "[sigh] Tired, again", '"Fine, thanks'])


def test_a_single_column_may_hold_unquoted_commas(load):
    assert load('text\nHello, all\nTired, again\n"Two\nlines"\n').texts == ["Hello, all", "Tired, again", "Two\nlines"]


@given(st.text(st.characters(categories=["L", "So", "P"], max_codepoint=0x1FAFF), min_size=1, max_size=40))
def test_utf8_is_never_taken_for_another_encoding(load, text):
    assert load(written([("id", "text"), (1, text)])).texts == [unicodedata.normalize("NFC", text)]


def test_another_encoding_can_be_named_and_a_wrong_one_is_reported(load):
    content = "id,text\n1,Привет всем\n".encode("cp1251")
    assert load(content, encoding="cp1251").texts == ["Привет всем"]
    assert load(content, encoding="utf-8").notes == {Note.UNDECODED: 1}
    with pytest.raises(PeerpulseError, match="--encoding 'klingon'"):
        load(content, encoding="klingon")


def test_an_unfamiliar_heading_over_one_column_is_pointed_out(load):
    content = "What helps you?\nWalking, daily\n"
    assert load(content).notes == {Note.NO_HEADER: 1}
    assert load(content, text="What helps you?").texts == ["Walking, daily"]
