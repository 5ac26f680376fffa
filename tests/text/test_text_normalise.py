import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseError
from peerpulse.text.normalise import Normaliser
from peerpulse.text.steps import PRESETS, STEPS
from peerpulse.text.wordlists import communities

PSEUDONYMS = "@user_3fa9c2d41b7e u/user_3fa9c2d41b7e email_3fa9c2d41b7e phone_0123456789ab profile_abcdefabcdef"
PIECES = [
    *" \n.*_#'💓é\x00\x01\x02",
    "<b>",
    "&amp;",
    "@jo",
    "u/day",
    "www.a.org",
    "lol",
    "can't",
    "FeetHurt",
    "the",
    "2mg",
]
TEXTS = st.lists(st.none() | st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4)


def normalise(text, preset=None, **options):
    return Normaliser(preset, **options)(pl.Series([text]))[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @jo: I don’t feel “good”", 'I don\'t feel "good"'),
        ("No problems since the switch", "No problems since the switch"),
        ("thank you 💓💓💓", "thank you beating heart"),
        ("❤️ ❤ 👍🏽👍", "red heart thumbs up"),
        ("👩🏽‍⚕️🇬🇧 Humira®", "woman health worker United Kingdom Humira®"),
        ('<p>Up<br>and <a href="x">down</a> &amp;amp; out</p>', "Up and down & out"),
        ("&lt;70 or <a week or >180", "<70 or <a week or >180"),
        ("&gt; **Bold** _it_ ~~no~~ `x`\n# Head\n- item&#x200B;", "Bold it no x Head item"),
        (">180 is f**king high on 2*500mg", ">180 is f**king high on 2*500mg"),
        ("[a guide](https://example.org/a_(b)), or www.example.org.", "a guide url, or url."),
        ("@jo.bsky.social /u/some_one took 10 u/day @ 5pm", "@user @user took 10 u/day @ 5pm"),
        (PSEUDONYMS, "@user @user @user @user @user"),
    ],
)
def test_the_model_reads_clean_text_with_case_negation_and_numbers(text, expected):
    assert normalise(text, "model") == expected


@pytest.mark.parametrize("preset", PRESETS)
def test_doses_and_names_with_digits_survive(preset):
    tokens = normalise("20th day on 2.5mg, B12 low, HbA1c 48", preset).lower().replace(",", "").split()
    assert {"2.5mg", "b12", "hba1c"} <= set(tokens)


@pytest.mark.parametrize("preset", ["model", "topics", "paper-002", "paper-003"])
def test_apostrophes_and_heart_variants_make_no_difference(preset):
    assert normalise("I don’t feel good ❤️", preset) == normalise("I don't feel good ❤", preset) != ""


@pytest.mark.parametrize("preset", PRESETS)
def test_a_pseudonym_never_becomes_a_word(preset):
    assert set(normalise(PSEUDONYMS, preset).split()) <= {"@user", "#others"}


def test_topics_are_lemmas_of_content_words():
    text = (
        "Hi all, I've really been waiting 3 weeks 😩 & my feet hurt! Zorblax's neuropthy https://a.org jo@a.org #AIDS"
    )
    assert normalise(text, "topics") == "wait week foot hurt zorblax neuropthy aids"


def test_a_post_of_stop_words_keeps_its_place():
    tokens = Normaliser("topics").tokens(pl.Series(["rashes", "it is what it is", None, "pills"]))
    assert tokens.to_list() == [["rash"], [], [], ["pill"]]


def test_paper_002_hides_accounts_from_annotators_and_then_normalises():
    text = "RT @fan: RIP @Sam, @samuel and I can't beleive it 😢 #sad <b>naïve</b> :( https://a.org"
    first = normalise(text, "paper-002-annotation", subject="sam")
    assert first == "RIP #subject, #others and I can't beleive it 😢 naïve :("
    second = "rest peace #subject not believe crying face naive sad face"
    assert normalise(first, "paper-002") == normalise(text, "paper-002", subject="@sam") == second


def test_paper_003_masks_products_expands_short_forms_and_adds_bigrams():
    result = normalise(
        "BC chemo: waiting for Comfy Cap https://a.org", "paper-003", community="breast-cancer", products=["comfy cap"]
    )
    words = ["breast", "cancer", "chemotherapy", "wait", "product_name", "url"]
    assert result.split() == words + [f"{word}_{words[i + 1]}" for i, word in enumerate(words[:-1])]


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("contractions", "Won't, shouldn't've, it's Jo's, dont", "Will not, should not have, it is Jo, do not"),
        ("hashtags", "#PlayingInTheCold #tamoxifensucks #HbA1c #1", "Playing In The Cold tamoxifen sucks HbA1c #1"),
        ("attached-words", "RainyDay bloodsugar NovoRapid mmHg mRNA", "Rainy Day blood sugar NovoRapid mmHg mRNA"),
        ("slang", "OMG, b/c lollipop @lol www.a.org/lol", "oh my god, because lollipop @lol www.a.org/lol"),
        ("spelling", "sooooo I recieve diabeties medecine", "so I receive diabetes medicine"),
        ("accents", "Sjögren’s œdema й", "Sjogren’s oedema й"),
        ("punctuation", "(.5mg) 120/80, covid-19 pain/ache!", "0.5mg 120/80 covid-19 pain ache"),
        ("stop-words", "It is not the dose", "not dose"),
    ],
)
def test_each_step_works_alone(step, text, expected):
    assert normalise(text, steps=[step]) == expected


def test_spelling_spares_drugs_that_resemble_other_words():
    drugs = "prednisone prednimustine hydroxyzine hydralazine celexa alesse apri statins opioids zorblimab metformn"
    assert normalise(drugs, steps=["spelling"]) == drugs


def test_the_users_lists_protect_a_word_from_correction():
    assert normalise("protien", steps=["spelling"]) == "protein"
    assert normalise("protien", steps=["spelling"], abbreviations={"ptn": "protien"}) == "protien"


def test_an_ambiguous_abbreviation_needs_a_list():
    steps = ["abbreviations", "slang"]
    assert normalise("BC dx", steps=steps) == "BC diagnosis"
    assert (
        normalise("BC bc ER+", steps=steps, community="breast-cancer") == "breast cancer bc oestrogen receptor positive"
    )
    assert (
        normalise("BC", steps=steps, community="breast-cancer", abbreviations={"bc": "birth control"})
        == "birth control"
    )


@pytest.mark.parametrize("community", communities())
def test_a_community_list_works_with_the_topics_preset(community):
    short, word = {"breast-cancer": ("MX", "mastectomy"), "diabetes": ("BG", "glucose"), "ibd": ("UC", "colitis")}[
        community
    ]
    assert word in normalise(f"my {short}.", "topics", community=community).split()


def test_lists_from_files_give_the_same_settings_as_their_content(tmp_path):
    (tmp_path / "short.csv").write_text('# ours\nhf\theart failure\nse,"effects, side"\n', encoding="utf-8-sig")
    (tmp_path / "products.txt").write_text("Comfy Cap\n\n")
    from_files = Normaliser("paper-003", abbreviations=tmp_path / "short.csv", products=str(tmp_path / "products.txt"))
    given_here = Normaliser(
        "paper-003", abbreviations={"se": "effects, side", "hf": "heart failure"}, products=["comfy cap"]
    )
    assert (
        json.dumps(from_files.settings)
        == json.dumps(given_here.settings)
        != json.dumps(Normaliser("paper-003").settings)
    )


def test_a_long_list_of_products_with_symbols_is_matched_literally():
    products = [f"brand {number} (x+)" for number in range(20_000)]
    assert normalise("Brand 77 (X+) or brand 77 xx", steps=[], products=products) == "product_name or brand 77 xx"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "topic"}, "no preset 'topic'.*topics"),
        ({"steps": ["stem"]}, "no step 'stem'.*lemmas"),
        ({"steps": "lemmas"}, "list of names"),
        ({"preset": "model", "steps": []}, "not both"),
        ({"community": "gout"}, "no community 'gout'.*diabetes"),
        ({"abbreviations": "missing.csv"}, "missing.csv"),
        ({"subject": "sam"}, "no effect"),
    ],
)
def test_a_bad_option_is_named_with_its_fix(options, message):
    with pytest.raises(PeerpulseError, match=message):
        Normaliser(**options)


@pytest.mark.parametrize(
    ("content", "message"), [(b"a,b\nc\n", "line 2"), (b"a,b\na,c", "already"), (b"\xe9,e", "UTF-8")]
)
def test_a_bad_list_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "short.csv").write_bytes(content)
    with pytest.raises(PeerpulseError, match=message):
        Normaliser(abbreviations=tmp_path / "short.csv")


@pytest.mark.parametrize("preset", PRESETS)
@settings(max_examples=25)
@given(TEXTS)
def test_a_text_is_normalised_the_same_alone_and_among_others(preset, texts):
    series = pl.Series(texts, dtype=pl.String)
    assert Normaliser(preset)(series).to_list() == [normalise(text, preset) for text in texts]
    assert series.to_list() == texts


@pytest.mark.parametrize("step", STEPS)
def test_every_step_takes_missing_and_empty_input(step):
    normaliser = Normaliser(steps=[step])
    assert normaliser(pl.Series([None, ""])).to_list() == ["", ""]
    assert normaliser.tokens(pl.Series([])).dtype == pl.List(pl.String)


def test_word_order_holds_in_a_batch_large_enough_for_many_threads():
    texts = pl.Series([" ".join(f"w{row}q{i}" for i in range(30)) + " 💓" for row in range(8000)])
    result = Normaliser(steps=["emoji", "lemmas", "bigrams"]).tokens(texts)
    assert result.list.head(30).list.join(" ").to_list() == [text[:-2] for text in texts]


def test_the_default_presets_load_no_heavy_library():
    script = (
        "import sys, polars as pl; from peerpulse.text.normalise import Normaliser\n"
        "for preset in ('model', 'topics'): Normaliser(preset)(pl.Series(['feet hurt']))\n"
        "print({'symspellpy', 'lemminflect', 'emoji', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_every_step_and_preset_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "text.md").read_text(encoding="utf-8")
    assert [name for name in [*STEPS, *PRESETS, *communities()] if f"`{name}`" not in page] == []
