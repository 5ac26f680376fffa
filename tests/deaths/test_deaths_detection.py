from datetime import UTC, date, datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import peerpulse as pp
from peerpulse.deaths.dating import stated_day
from peerpulse.deaths.mentions import Roster, find_mentions

MONDAY = datetime(2024, 3, 4, 9, tzinfo=UTC)
NEWS = "I am so sorry to tell you that @sam has died."
TRIBUTES = [NEWS, "Rest in peace @sam, you were so kind to me.", "Does anyone know when @sam's funeral will be?"]
BURST = [(0, f"friend{n}", text) for n, text in enumerate(TRIBUTES)]


def frame(posts):
    rows = [("sam", MONDAY + timedelta(days=day, minutes=n), who, text) for n, (day, who, text) in enumerate(posts)]
    return pl.DataFrame(rows, ["subject", "time", "author", "text"], orient="row")


def finding(posts, **options):
    return pp.detect_deaths(frame(posts), **options).row(0, named=True)


def test_a_death_comes_with_its_date_and_evidence():
    found = finding([(-40, "ann", "Thanks @sam, good tip."), *BURST])
    assert found["deceased"] and (found["date"], found["voices"]) == (MONDAY.date(), 3)
    assert [post["text"] for post in found["evidence"]] == TRIBUTES
    assert "died" in found["evidence"][0]["words"]


@pytest.mark.parametrize(
    "text",
    [
        "@sam's mum died last night, RIP",
        "@sam killed it tonight, I'm dead",
        "The funeral scene, with @sam lying in the open coffin, is the best thing in the film.",
        "@sam is in the hospice and the doctors say it is a matter of days.",
        "Two years today since @sam's brother passed away.",
        "RIP @kim. @sam, I know how close you were.",
        "Enjoy your retirement @sam, you will be missed!",
    ],
)
def test_other_talk_of_death_leaves_sam_alive(text):
    found = finding([(0, "ann", text)])
    assert not found["deceased"] and found["date"] is None


@pytest.mark.parametrize("screen", [False, True])
def test_a_death_told_in_other_words_is_found(screen):
    posts = [(0, "ann", "@sam left us before dawn, with her boys beside her."), (1, "bo", "We bury @sam on Friday.")]
    assert finding(posts, screen=screen)["deceased"]


def test_a_denied_rumour_does_not_count_even_if_someone_repeats_it_afterwards():
    denial = (1, "sister", "This is not true, @sam is alive. I spoke to her an hour ago.")
    found = finding([*BURST, denial, (2, "late", "RIP @sam, gone too soon.")])
    assert not found["deceased"] and "1 post(s) say that they are alive" in found["against"]


def test_their_own_later_post_counts_against_and_an_earlier_one_does_not():
    assert finding([(-1, "Sam", "Lovely walk today."), *BURST])["deceased"]
    found = finding([*BURST, (20, "Sam", "Lovely walk today.")])
    assert not found["deceased"] and "last on 2024-03-24" in found["against"][0]


def test_a_relative_may_announce_it_from_the_members_own_account():
    posts = [
        (0, "sam", "Hello all, this is Samantha's husband. Samantha died on Friday, at home."),
        (2, "sam", "Thank you for the kind messages."),
    ]
    found = pp.detect_deaths(frame(posts).drop("subject"))
    assert found.select("subject", "deceased", "date").rows() == [("sam", True, date(2024, 3, 1))]


def test_independent_authors_outweigh_reposts_and_repeats():
    independent = finding(BURST)["probability"]
    assert independent > finding([(0, "ann", text) for text in TRIBUTES])["probability"]
    assert independent > finding([BURST[0], *((0, f"fan{n}", f"RT @ann: {NEWS}") for n in range(30))])["probability"]


def test_a_stray_remark_among_everyday_mentions_is_not_a_death():
    chat = [(day, f"member{day}", f"@sam what was your reading on day {day}?") for day in range(-5, 30)]
    found = finding([*chat, (3, "troll", NEWS)])
    assert not found["deceased"] and "it rests on one post" in found["against"]


def test_condolences_outweigh_the_few_that_read_like_tributes():
    kin = ("son", "boy", "eldest son", "dear son", "lovely boy", "only child")
    condolences = [(0, who, f"@sam I am so sorry for the loss of your {who}.") for who in kin]
    found = finding([*condolences, *BURST[:2]])
    assert not found["deceased"] and "6 mention(s) are about someone else's death" in found["against"]


def test_an_anniversary_does_not_move_the_date():
    later = [(365, f"old{n}", f"A year since we lost @sam. {n} candles lit tonight.") for n in range(8)]
    assert finding([*BURST, *later])["date"] == MONDAY.date()


def test_the_news_is_found_at_the_end_of_a_long_post():
    assert finding([(0, "ann", "We talked about the garden and the rota for ages. " * 40 + NEWS)])["deceased"]


@pytest.mark.parametrize(
    ("opening", "dead"),
    [("Has anyone heard from @sam? She was so ill in hospital.", True), ("@sam's mother has died.", False)],
)
def test_replies_count_for_whoever_the_thread_is_about(opening, dead):
    replies = ["I'm afraid she passed away on Saturday.", "Oh no. May she rest in peace.", "She will be so missed. RIP"]
    posts = frame([(0, f"member{n}", text) for n, text in enumerate([opening, *replies])])
    found = pp.detect_deaths(posts.drop("subject").with_columns(thread_id=pl.lit("t")))
    assert found.select("subject", "deceased").rows() == [("sam", dead)]


def test_display_names_count_as_mentions():
    posts = frame([(day, who, text.replace("@sam", "Sam Khan")) for day, who, text in BURST]).drop("subject")
    assert pp.detect_deaths(posts).is_empty()
    assert pp.detect_deaths(posts, names={"@sk9": "Sam Khan"}).select("subject", "deceased").rows() == [("sk9", True)]


def test_each_person_in_a_post_is_masked_in_turn():
    posts = pl.DataFrame({"author": ["x"], "text": ["@Sam and u/sammy, mail a@sam.org or Jo  Bell."]})
    found = find_mentions(posts, Roster(names={"jo bell": "jb"}))
    assert dict(found.select("subject", "masked").rows()) == {
        "jb": "#others and #others, mail a@sam.org or #subject.",
        "sam": "#subject and #others, mail a@sam.org or Jo  Bell.",
        "sammy": "#others and #subject, mail a@sam.org or Jo  Bell.",
    }


def test_pandas_no_authors_and_no_times_all_work():
    posts = pd.DataFrame({"subject": "Sam", "time": pd.to_datetime(["2024-03-04"] * 4), "text": [*TRIBUTES, None]})
    assert pp.detect_deaths(posts).select("subject", "deceased", "date").rows() == [("Sam", True, MONDAY.date())]
    assert pp.detect_deaths(posts.drop(columns="time")).select("deceased", "date").rows() == [(True, None)]
    assert pp.detect_deaths(posts[:0]).is_empty()


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        ({"body": ["x"]}, {}, "column 'text'"),
        ({"text": ["x"], "time": ["soon"]}, {}, "not all times"),
        ({"text": ["x"], "time": [3]}, {}, "times or dates"),
        ({"text": ["x"]}, {"base_rate": 2}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(posts, options, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        pp.detect_deaths(posts, **options)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("#subject passed away peacefully last night", date(2024, 3, 3)),
        ("We lost #subject three days ago", date(2024, 3, 1)),
        ("#subject died on Friday. The funeral is on Monday", date(2024, 3, 1)),
        ("#subject died on the 28th of December", date(2023, 12, 28)),
        ("#subject has died and the funeral is on Friday", None),
        ("I saw #subject two weeks ago. RIP", None),
        ("#subject died on 31 February", None),
    ],
)
def test_the_day_that_a_post_states(text, day):
    assert stated_day(text, MONDAY.date()) == day


@settings(max_examples=6, phases=[Phase.generate])
@given(st.permutations(range(6)), st.text(max_size=400))
def test_a_finding_depends_on_neither_row_order_nor_other_subjects(order, other):
    posts = frame([*BURST, (-3, "a", "Hi @sam"), (1, "b", "Is @sam ok?"), (9, "c", "Miss you @sam")])
    stranger = posts[:1].with_columns(subject=pl.lit("kim"), text=pl.lit(other))
    mixed = pp.detect_deaths(pl.concat([stranger, posts[list(order)]])).filter(subject="sam")
    assert_frame_equal(mixed.drop("evidence"), pp.detect_deaths(posts).drop("evidence"))
