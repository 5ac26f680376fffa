import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.quotes import check_quote

POSTS = {
    "night": "Honestly, the pump gave me my nights back &amp; I don't dread bedtime.",
    "cost": "The pump costs more than my rent, and the sensors cost more again.",
    "sleep": "I sleep better since the new device. Sleep matters.",
    "walk": "A walk after dinner does more for me than the tablets did.",
}
WORDS = sorted({word.strip(",.").lower() for text in POSTS.values() for word in text.split()} - {"&amp;"})


@pytest.fixture(scope="module")
def quoted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quoted")
    (folder / "posts.tsv").write_text("id\ttext\n" + "".join(f"{name}\t{text}\n" for name, text in POSTS.items()))
    study = pp.Study(folder / "study")
    study.import_files(folder / "posts.tsv")
    return study


def test_a_copied_run_is_found_through_case_and_punctuation(quoted):
    check = quoted.check_quote("One said: “The PUMP gave me my nights back & I don’t dread sleep”")
    assert (check.run, check.run_words) == ("The PUMP gave me my nights back & I don’t dread", 10)
    assert (check.source.id, check.rank, check.traceable) == ("night", 1, True)


@pytest.mark.parametrize(
    "text", ["salt &amp; sugar are both out", "मुझे मधुमेह की दवा चाहिए", "ma glyce\u0301mie va tre\u0300s bien"]
)
def test_a_post_that_is_pasted_whole_is_one_run(imported, text):
    check = imported(text=[text]).check_quote(text)
    assert (check.run_words, check.words, check.traceable) == (5, 5, True)


def test_a_rewording_that_keeps_the_rare_words_is_still_traceable(quoted):
    check = quoted.check_quote("Bedtime holds no dread now", source="night")
    assert (check.run_words, check.rank, check.traceable) == (1, 1, True)


def test_a_real_rewording_is_not_traced(quoted):
    check = quoted.check_quote("Thanks to the device I sleep better", source="night")
    assert (check.first.id, check.traceable) == ("sleep", False)
    assert check.rank > 1


def test_no_all_clear_is_given_when_the_source_is_unknown(quoted):
    check = quoted.check_quote("Bedtime holds no dread now")
    assert (check.source, check.first.id, check.traceable) == (None, "night", None)


@given(words=st.lists(st.sampled_from(WORDS) | st.sampled_from(["the pump", "more than", "zzz"]), min_size=1))
def test_the_longest_run_is_that_of_trying_every_run(quoted, words):
    words = " ".join(words).split()
    posts = [f" {text.lower().replace(',', '').replace('.', '').replace('&amp; ', '')} " for text in POSTS.values()]
    runs = (words[start:end] for start in range(len(words)) for end in range(start + 1, len(words) + 1))
    longest = max((len(run) for run in runs if any(f" {' '.join(run)} " in post for post in posts)), default=0)
    assert check_quote(quoted.search_index(), " ".join(words)).run_words == longest


@pytest.mark.parametrize(
    ("quote", "source", "message"),
    [("…", None, "no words"), ("a " * 501, None, "500 words"), ("a", "x", "No post has")],
)
def test_what_cannot_be_checked_is_refused(quoted, quote, source, message):
    with pytest.raises(PeerpulseError, match=message):
        quoted.check_quote(quote, source=source)


def test_the_command_gives_the_verdict_the_run_and_the_rank(command, quoted):
    said = command("quote", "the sensors cost more again", "--study", quoted.path)
    assert said.startswith("Traceable")
    assert "5 of its 5 words, found in 1 post" in said
    assert "post cost, first" in said
