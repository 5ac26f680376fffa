import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.text.concepts.finding import find_concepts
from peerpulse.text.concepts.loading import load_vocabulary
from peerpulse.text.concepts.misspellings import Speller
from peerpulse.text.concepts.tokens import tokenise
from peerpulse.text.concepts.wordings import shipped_terms
from peerpulse.text.drugs import drug_words


@pytest.fixture(scope="module")
def found():
    """The concepts of a text, with a minus before those that are negated."""
    vocabulary = load_vocabulary()
    return lambda text: [
        "-" * negated + concept for concept, negated in find_concepts([text], vocabulary)["concept", "negated"].rows()
    ]


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("Ozempic, WEGOVY and semaglutide", ["semaglutide"] * 3),
        ("Tylenol is acetaminophen is paracetamol", ["paracetamol"] * 3),
        ("Lipitor and Cymbalta", ["atorvastatin", "duloxetine"]),
        ("Ozempic's price, #metformin, Zoloft-50mg", ["semaglutide", "metformin", "sertraline"]),
        ("I threw up and couldn’t sleep", ["vomiting", "insomnia"]),
        ("put on about 10-15 lbs", ["weight gain"]),
        ("a pain in my chest", ["chest pain"]),
        ("insulin resistance, insulin glargine, insulin", ["insulin resistance", "insulin glargine", "insulin"]),
        ("Crohn's, an MRI and two biopsies", ["Crohn's disease", "magnetic resonance imaging", "biopsy"]),
        ("She has scoliosis", ["scoliosis"]),
        ("My head. Pain again", ["pain"]),
        ("MS for years; 5 ms; add salt", ["multiple sclerosis"]),
        ("PLEASE ADD ME", []),
        ("Tired of this pain in the ass", []),
        ("see https://example.org/nausea or ask @metformin", []),
        ("painting in Spain", []),
    ],
)
def test_brands_lay_wordings_and_longest_matches(found, text, concepts):
    assert found(text) == concepts


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("no nausea", ["-nausea"]),
        ("I haven't had any headaches", ["-headache"]),
        ("no nausea, cramps, or rash", ["-nausea", "-cramps", "-rash"]),
        ("no nausea/vomiting", ["-nausea", "-vomiting"]),
        ("no nausea but headaches", ["-nausea", "headache"]),
        ("no nausea, tired all day", ["-nausea", "fatigue"]),
        ("no appetite or insomnia", ["loss of appetite", "insomnia"]),
        ("No, metformin is fine", ["metformin"]),
        ("It didn't help my nausea", ["nausea"]),
        ("I can't take the pain", ["pain"]),
        ("I'm not on insulin", ["-insulin"]),
        ("no nausea on metformin", ["-nausea", "metformin"]),
        ("pain-free at last", ["-pain"]),
        ("they ruled out cancer", ["-cancer"]),
    ],
)
def test_negation_reaches_only_what_is_denied(found, text, concepts):
    assert found(text) == concepts


@pytest.mark.parametrize(
    "text",
    ["Yasmin played a sonata.", "I took Yasmin to school.", "Plan B is to iron it.", "He is well versed.", "My muse"],
)
def test_a_brand_does_not_match_in_its_everyday_sense(found, text):
    assert found(text) == []


@pytest.mark.parametrize("text", ["sonata 10mg", "10 mg of sonata", "I was prescribed sonata", "I take Sonata nightly"])
def test_an_everyday_brand_matches_where_it_is_used_as_a_drug(found, text):
    assert found(text) == ["zaleplon"]


def test_misspellings_are_read(found):
    text = "metforman, sertaline, ozempik, nausia, hedache, cymbolta"
    assert found(text) == ["metformin", "sertraline", "semaglutide", "nausea", "headache", "duloxetine"]


def test_no_listed_drug_or_english_word_is_ever_corrected():
    correct = load_vocabulary().speller.correct
    assert [word for word in [*drug_words(), "dancer", "strike", "insult"] if correct(word) != word] == []


def test_an_unlisted_drug_or_two_joined_words_are_not_taken_for_a_listed_drug(found):
    assert found("temaglutide, selaglutide, welldone, atorvistatin") == ["atorvastatin"]


def test_a_slip_between_two_drugs_is_left_alone():
    speller = Speller({"abcdone": "one", "abcdine": "two", "zyxwvol": "three"}, {"zyxwval"})
    assert [speller.correct(word) for word in ("abcdane", "zyxwvil", "abcdonne")] == ["abcdane", "zyxwvil", "abcdone"]


def test_every_shipped_concept_is_found_by_its_name():
    names = pl.concat(shipped_terms(name) for name in ("symptoms", "conditions", "procedures", "drugs"))
    names = names["concept"].drop_nulls().unique(maintain_order=True)
    assert find_concepts("prescribed " + names)["concept"].to_list() == names.to_list()


def test_missing_and_empty_texts_keep_their_rows():
    assert find_concepts([None, "", "no", "💓 é nausea"]).select("row", "start", "end", "negated").rows() == [
        (3, 4, 10, False)
    ]
    assert find_concepts([]).schema == find_concepts(["nausea"]).schema


PIECES = ["no", "or", "nausea", "chest", "pain", "my", "Sonata", "5 mg", " ", " ", ", ", "\n", "@", "İ", "💓", "é", "'"]
TEXTS = st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=2)), max_size=12).map("".join)


@given(st.lists(TEXTS, max_size=4))
def test_offsets_point_into_the_original_text(texts):
    tokens = tokenise(pl.Series(texts, dtype=pl.String))
    cut = [texts[row][start:end] for row, start, end in zip(tokens.row, tokens.start, tokens.end, strict=True)]
    assert cut == tokens.written.gather(tokens.form).to_list()


@given(TEXTS, TEXTS)
def test_a_text_gives_the_same_alone_and_among_others(before, text):
    among = find_concepts([before, text, before]).filter(row=1)
    assert among.drop("row").equals(find_concepts([text]).drop("row"))
