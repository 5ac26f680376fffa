import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.coding.masking import Masker

mask = Masker(["sugar_free_sue", "Jo Bloggs", "insulin", "42"])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Hi Priya, it passes. As Priya says, wait.", "Hi [name], it passes. As [name] says, wait."),
        ("Thanks Mark! I mark my doses.", "Thanks [name]! I mark my doses."),
        ("Hi Heather, ask Dr Jones. Rose xx", "Hi [name], ask Dr [name]. [name] xx"),
        ("hey zoltan, same here", "hey [name], same here"),
        ("It will pass.\n\nBest wishes,\nGrace Okafor xx", "It will pass.\n\nBest wishes,\n[name] xx"),
        ("Hope it helps. Siobhán x", "Hope it helps. [name] x"),
        ("Dr. O'Neill's nurse and dr patel agree.", "Dr. [name]'s nurse and dr [name] agree."),
        ("My name is Tariq and my wife Hope has it.", "My name is [name] and my wife [name] has it."),
        ("Sugar_Free_Sue and jo bloggs said so.", "[name] and [name] said so."),
    ],
)
def test_names_in_telling_places_are_masked(text, shown):
    assert mask(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Hi everyone, I take insulin and am 42.",
        "Hello, Just diagnosed. Thanks in advance!",
        "My dr. Started me on it. I have MS. Today is bad.",
        "Thanks Metformin. No more Dr Pepper.",
        "My doctor didnt listen and my son doesnt eat.",
        "What works?\nOzempic",
    ],
)
def test_words_that_a_coder_needs_are_left(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from(["Hi", "Dr.", "Okafor", "thanks,", "\n", "7.5mg", "low", "Jo Bloggs", "💓"])))
def test_masking_keeps_the_rest_of_a_text(words):
    shown = mask(" ".join(words))
    assert "Bloggs" not in shown
    assert [shown.count(word) for word in ("7.5mg", "low", "💓")] == [words.count(w) for w in ("7.5mg", "low", "💓")]


def test_a_coder_reads_html_entities_as_their_characters():
    assert mask("Hi Priya, keep A1c &lt; 7 &amp; rest") == "Hi [name], keep A1c < 7 & rest"
