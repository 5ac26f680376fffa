import numpy as np
import polars as pl
import pytest
from planted import WORDS, day, steady, theme, words_of, write

from peerpulse.topics.changes import find_changes
from peerpulse.topics.tracking import track_topics

DAYS, EARLY, LATE = range(20), range(10), range(10, 20)
LEFT, RIGHT = (theme(5) + theme(6)) / 2, (theme(5) + theme(7)) / 2
CHANGES = {
    "birth": [(theme(5), LATE)],
    "death": [(theme(5), EARLY)],
    "split": [((LEFT + RIGHT) / 2, EARLY), (LEFT, LATE), (RIGHT, LATE)],
    "merge": [((LEFT + RIGHT) / 2, LATE), (LEFT, EARLY), (RIGHT, EARLY)],
}


def track(texts, times, **options):
    return track_topics(texts, times, epoch="3d", step="1d", **options)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", CHANGES)
def test_a_planted_event_is_found_and_nothing_else(kind, seed):
    result = track(*write(steady(4, DAYS) + CHANGES[kind], DAYS, length=80, seed=seed), seed=seed)
    (event,) = result.events.iter_rows(named=True)
    assert event["kind"] == kind
    assert day(8) <= event["time"] <= day(12)
    assert set(event["words"]) <= words_of(5, 6, 7)
    assert event["p"] < 0.001
    assert f"{event['share_after']:.1%}" in event["evidence"]
    assert (kind in result.edges["kind"]) == (kind in ("split", "merge"))
    assert result.epochs["events"].sum() == 1


def test_a_lineage_lives_from_its_birth():
    result = track(*write(steady(4, DAYS) + CHANGES["birth"], DAYS))
    born = result.topics.filter(topic=result.events["after"][0][0]).row(0, named=True)
    assert (born["first"], born["last"]) == (day(10), day(20))


def test_shuffled_dates_leave_no_events():
    texts, times = write(steady(4, DAYS) + CHANGES["split"] + [(theme(9), LATE)], DAYS)
    assert track(texts, np.random.default_rng(0).permutation(times)).events.is_empty()


def test_a_topic_that_only_grows_is_not_born():
    assert track(*write(steady(4, DAYS) + [(theme(0), LATE)] * 5, DAYS)).events.is_empty()


def test_a_missing_month_is_no_data_and_no_event():
    days = [*range(31), *range(60, 91)]
    result = track(*write(steady(3, days), days, per_day=10))
    february = result.epochs.filter(pl.col("start") >= day(31), pl.col("end") <= day(60))
    assert february["status"].to_list() == ["no data"] * 27
    assert result.epochs.filter(status="no data").equals(february)
    assert result.events.is_empty()
    assert result.undated.is_empty()
    assert (result.edges["to_epoch"] - result.edges["from_epoch"]).max() == 28


def test_a_change_inside_a_gap_is_kept_apart_as_undated():
    days = [*range(10), *range(20, 30)]
    result = track(*write([*steady(3, days), (theme(5), range(20, 30))], days))
    assert result.events.is_empty()
    assert result.undated["kind"].to_list() == ["birth"]


@pytest.mark.parametrize("source", ["threads", "authors"])
def test_one_busy_thread_or_author_is_no_birth(source):
    texts, times = write(steady(4, DAYS) + CHANGES["birth"], DAYS)
    busy = words_of(5)
    sources = ["busy" if text.split()[0] in busy and i % 15 else f"other {i}" for i, text in enumerate(texts)]
    assert sources.count("busy") > 40
    assert track(texts, times, **{source: sources}).events.is_empty()
    assert track(texts, times, **{source: [str(i) for i in range(len(texts))]}).events["kind"].to_list() == ["birth"]


def test_reposts_and_near_copies_make_no_topic():
    texts, times = write(steady(3, DAYS), DAYS)
    viral = write([(theme(9), [0])], [0], per_day=1, length=25)[0][0]
    copies = [f"RT {viral} {WORDS[i % 90]}" for i in range(300)]
    result = track(texts + copies, times + [day(10 + i / 30) for i in range(300)])
    assert result.documents["duplicate"].arg_true().to_list() == list(range(601, 900))
    assert result.events.is_empty()
    assert not set(result.topics["words"].explode()) & words_of(9)


@pytest.mark.parametrize("spread", [1000, 8], ids=["binomial", "overdispersed"])
def test_steady_series_seldom_show_a_change(spread):
    rng, totals = np.random.default_rng(0), np.full(60, 300.0)
    corpora = (rng.poisson(300 * rng.gamma(spread, 0.02 / spread, (40, 60))).astype(float) for _ in range(40))
    assert sum(any(find_changes(counts, totals, np.ones(40))) for counts in corpora) <= 2


def test_the_published_recipe_is_an_option():
    texts, times = write(steady(3, DAYS) + CHANGES["birth"], DAYS)
    one, two = (track(texts, times, method="recipe", workers=workers) for workers in (1, 2))
    births = one.events.filter(pl.col("time").is_between(day(8), day(10)), kind="birth")
    assert any(set(words) <= words_of(5) for words in births["words"].to_list())
    assert one.edges["similarity"].min() >= 0.5
    assert one.documents["topic"].null_count() == 0
    assert one.events.equals(two.events)
    default = track(texts, times)
    for name in ("events", "topics", "flow", "edges", "epochs", "documents"):
        assert getattr(one, name).schema == getattr(default, name).schema
