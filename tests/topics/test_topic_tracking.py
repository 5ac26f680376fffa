import json
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import WORDS, day, steady, theme, words_of, write
from polars.testing import assert_frame_equal

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.topics.assign import Tally, assign
from peerpulse.topics.corpus import choose_vocabulary, prepare
from peerpulse.topics.epochs import Calendar, choose_calendar
from peerpulse.topics.lineages import trace
from peerpulse.topics.model import TopicModel
from peerpulse.topics.tracking import track_topics

DAYS = range(20)
FRAMES = ("events", "topics", "flow", "drift", "edges", "epochs")
TEXTS, TIMES = write([*steady(3, DAYS), (theme(5), range(10, 20))], DAYS)


@pytest.fixture(scope="module")
def result():
    return track_topics(TEXTS, TIMES, workers=1)


def test_three_vocabularies_give_three_topics():
    topics = track_topics(*write(steady(3, range(10)), range(10))).topics
    assert topics["share"].head(3).sum() > 0.98
    assert sorted(n for words in topics["words"].head(3) for n in range(3) if set(words) <= words_of(n)) == [0, 1, 2]
    assert topics["tokens"].min() > 0
    assert topics["coherence"].head(3).min() > 0.3


def test_the_result_depends_on_neither_workers_nor_row_order(result):
    other = track_topics(TEXTS[::-1], TIMES[::-1], workers=2)
    assert len(result.events) == 1
    for name in FRAMES:
        assert_frame_equal(getattr(result, name), getattr(other, name))
    assert result.documents.drop("row").equals(other.documents.drop("row").reverse())


def test_a_post_of_stop_words_has_no_topic_and_the_next_keeps_its_own():
    found = track_topics([TEXTS[0], "and then it was the", None, *TEXTS[1:]], [TIMES[0]] * 3 + TIMES[1:])
    assert found.documents["topic"][1:3].to_list() == [None, None]
    words = found.topics.filter(topic=found.documents["topic"][3])["words"][0]
    assert words[0] in TEXTS[1]


def test_a_short_reply_takes_its_meaning_from_its_thread():
    words = pl.DataFrame(
        {"topic": [1, 1, 2, 2], "word": ["eye", "pressure", "heart", "pressure"], "count": [90, 10] * 2}
    )
    topics = pl.DataFrame({"topic": [1, 2], "prior": [0.5, 0.5]})
    model = TopicModel(topics, words.with_columns(shareable=True))
    texts = ["eye eye eye", "pressure today", "heart heart heart", "pressure tonight"]
    posts = prepare(pl.DataFrame({"text": texts, "time": [day(0)] * 4, "thread_id": ["a", "a", "b", "b"]}))
    assert assign(posts, model, choose_calendar(posts["time"]))[0]["topic"].to_list() == [1, 1, 2, 2]


def test_new_posts_extend_a_result_without_renaming_its_topics():
    old = track_topics(TEXTS[:300], TIMES[:300])
    new = track_topics(TEXTS, TIMES, previous=old, seed=1)
    names = dict(new.topics.select("topic", "label").iter_rows())
    assert all(names[topic] == label for topic, label in old.topics.select("topic", "label").head(3).iter_rows())
    assert (new.documents["topic"][:300] == old.documents["topic"]).mean() > 0.98
    assert new.events["kind"].to_list() == ["birth"]
    assert new.events["after"][0][0] > old.model.topics["topic"].max()


def test_a_saved_model_gives_the_same_topics_and_a_missing_file_is_named(result, tmp_path):
    result.model.save(tmp_path)
    posts = prepare(pl.DataFrame({"text": TEXTS, "time": TIMES}))
    assert assign(posts, TopicModel.load(tmp_path), choose_calendar(posts["time"]))[0].equals(result.documents)
    (tmp_path / "words.parquet").unlink()
    with pytest.raises(PeerpulseError, match=r"words\.parquet"):
        TopicModel.load(tmp_path)


@pytest.mark.parametrize("rows_at_once", [1, 10**6])
def test_batches_add_up_to_the_whole(result, monkeypatch, rows_at_once):
    monkeypatch.setattr("peerpulse.topics.assign._WORDS_AT_ONCE", rows_at_once)
    posts = pl.DataFrame({"text": TEXTS, "time": TIMES})
    calendar = choose_calendar(posts["time"])
    tallies = (assign(prepare(posts.gather_every(3, i)), result.model, calendar)[1] for i in range(3))
    lineages = trace(Tally.combine(tallies), result.model, calendar)
    for name in FRAMES:
        assert_frame_equal(getattr(lineages, name), getattr(result, name))


def test_no_word_of_under_five_authors_is_shown():
    private = words_of(5)
    authors = [f"few {i % 4}" if text.split()[0] in private else f"many {i}" for i, text in enumerate(TEXTS)]
    found = track_topics(TEXTS, TIMES, authors=authors)
    shown = [
        *found.topics["label"],
        *(word for frame in (found.topics, found.flow) for word in frame["words"].explode()),
    ]
    assert not any(word in text for text in shown if text for word in private)
    assert found.topics.filter(pl.col("label").str.starts_with("Topic"))["authors"].max() == 4
    assert private & set(track_topics(TEXTS, TIMES, authors=authors, min_authors=4).topics["words"].explode())


def test_a_label_keeps_a_phrase_together():
    marked = [
        f"insulin pump {text} insulin pump, insulin pump" if text.split()[0] in words_of(5) else text for text in TEXTS
    ]
    assert any("insulin pump" in label for label in track_topics(marked, TIMES).topics["label"])


def test_the_vocabulary_covers_nine_tenths_of_the_text():
    tokens = pl.Series([["a"] * 70 + ["b"] * 21 + ["c"] * 6 + ["d"] * 3])
    assert choose_vocabulary(tokens, 0.9).to_list() == ["a", "b"]


def test_settings_are_json(result):
    assert (
        json.loads(json.dumps(result.settings)).items() >= {"epoch": "3d", "step": "1d", "method": "evidence"}.items()
    )


@pytest.mark.parametrize(
    "convert",
    [
        pd.Series,
        pl.Series,
        lambda times: [time.isoformat() for time in times],
        lambda times: [time.astimezone(timezone(timedelta(hours=i % 9))) for i, time in enumerate(times)],
        lambda times: np.array([time.replace(tzinfo=None) for time in times], "datetime64[ns]"),
        lambda times: pd.Series(times).dt.tz_convert("Asia/Tokyo"),
        lambda times: [date(time.year, time.month, time.day) for time in times],
    ],
)
def test_times_may_come_in_any_usual_form(result, convert):
    found = track_topics(pd.Series(TEXTS), convert(TIMES), sweeps=2)
    assert found.epochs.select("start", "posts").equals(result.epochs.select("start", "posts"))


def test_a_text_without_a_time_has_topics_and_a_warning():
    with pytest.warns(PeerpulseWarning, match="1 texts have no time"):
        found = track_topics(np.array(TEXTS), [None, *TIMES[1:]])
    assert found.documents["topic"][0] is not None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": TIMES[1:]}, "600 texts and 599 times"),
        ({"times": ["yesterday"] * 600}, "yesterday"),
        ({"times": list(range(600))}, "Give dates"),
        ({"times": [None] * 600}, "No post has a time"),
        ({"times": [datetime(1970, 1, 1, tzinfo=UTC), *TIMES[1:]], "step": "1d"}, "1970-01-01"),
        ({"texts": "one text"}, "must be a list"),
        ({"texts": ["the"] * 600}, "stop words"),
        ({"epoch": "3 months"}, "such as 4w"),
        ({"epoch": "1d", "step": "2d"}, "skip posts"),
        ({"method": "lda"}, "evidence, recipe"),
    ],
)
def test_bad_input_is_refused_with_the_fix(options, message):
    with pytest.raises(PeerpulseError, match=message):
        track_topics(**{"texts": TEXTS, "times": TIMES, **options})


@pytest.mark.parametrize(
    ("days", "posts", "step"), [(60, 2000, "1d"), (400, 10**6, "1d"), (700, 3000, "1w"), (1, 900, "1h")]
)
def test_the_default_step_follows_span_and_density(days, posts, step):
    times = pl.Series([day(days * i / 500) for i in range(500)])
    assert choose_calendar(times, total=posts).settings["step"] == step


@given(st.integers(1, 50), st.integers(0, 100), st.integers(0, 10**5))
def test_a_period_lies_wholly_inside_or_outside_each_epoch(step, more, minutes):
    calendar, time = Calendar(timedelta(hours=step + more), timedelta(hours=step)), day(minutes / 1440)
    period = pl.select(calendar.period(pl.lit(time))).item()
    end, epochs = calendar.period_end(period), calendar.epochs(day(0), time).rows()
    assert period <= time < end
    assert any(start <= time < stop for _, start, stop in epochs)
    assert all((start <= period and end <= stop) or stop <= period or end <= start for _, start, stop in epochs)


@pytest.mark.filterwarnings("ignore::peerpulse.errors.PeerpulseWarning")
@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from([*WORDS[:6], "the"]), max_size=9), st.integers(0, 12), st.integers(0, 3))
    ),
    st.sampled_from(["evidence", "recipe"]),
)
def test_any_small_corpus_gives_a_row_per_text(posts, method):
    texts = [WORDS[0], *(" ".join(words) for words, _, _ in posts)]
    times, threads = [day(0), *(day(n) for _, n, _ in posts)], [None, *(thread or None for _, _, thread in posts)]
    found = track_topics(texts, times, threads=threads, method=method, sweeps=5, epoch="36h", step="1d")
    assert found.documents["row"].to_list() == list(range(len(texts)))
    assert set(found.documents["topic"].drop_nulls()) <= set(found.topics["topic"])
    assert found.flow.filter(pl.col("share").sum().over("epoch") > 1.001).is_empty()


def test_tracking_loads_no_slow_library():
    code = "import sys, peerpulse.topics.tracking; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
