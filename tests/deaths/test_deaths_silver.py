from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.api.deaths import deceased_people
from peerpulse.deaths.silver import into_units, label_by_date, spread_over_time

DIED = datetime(2021, 6, 15, 12, tzinfo=UTC)


def mentions(days_by_subject):
    rows = [(who, DIED + timedelta(days=day)) for who, days in days_by_subject.items() for day in days]
    frame = pl.DataFrame(rows, ["subject", "time"], orient="row").with_row_index("id")
    return label_by_date(frame.with_columns(died=DIED.date()))


def test_the_days_around_a_death_get_no_label():
    labelled = mentions({"a": range(-4, 10)})
    days = {label: [(time - DIED).days for time in rows["time"]] for (label,), rows in labelled.group_by("label")}
    assert days == {"alive": [-4, -3], "deceased": [1, 2, 3, 4, 5, 6, 7]}


def test_one_busy_day_does_not_crowd_out_the_years_before():
    taken = spread_over_time(mentions({"a": [*[-5] * 3000, *range(-1000, -10, 10)]}), seed=0)
    assert len(taken) == 150
    assert len(taken.filter(pl.col("time") < DIED - timedelta(days=6))) == 99


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(1, 35), st.integers(1, 35)), min_size=1, max_size=25), st.integers(0, 9))
def test_units_are_small_balanced_and_split_by_person(sizes, seed):
    days = {f"p{n}": [-10] * before + [2] * after for n, (before, after) in enumerate(sizes)}
    rows, before = into_units(mentions(days), list(days), seed)
    units = rows.group_by("unit").agg(pl.len(), pl.col("label").first(), kinds=pl.struct("subject", "label").n_unique())
    assert units["len"].max() <= 10 and units["kinds"].max() == 1
    assert units["label"].value_counts()["count"].to_list() == [min(before.values())] * 2
    assert rows.group_by("subject").agg(pl.col("split").n_unique())["split"].max() == 1


def test_a_hundred_people_split_68_17_15():
    days = {f"p{n}": [-10, 2] for n in range(100)}
    rows, _ = into_units(mentions(days), list(days), 0)
    people = dict(rows.group_by("split").agg(pl.col("subject").n_unique()).rows())
    assert people == {"train": 68, "validation": 17, "test": 15}


def test_a_csv_file_loses_duplicates_minors_early_deaths_and_suspended_accounts(tmp_path):
    (tmp_path / "people.csv").write_text(
        "twitterUsername,dateOfDeath,dateOfBirth,countryLabel,status\n"
        "Ada,2020-03-01T00:00:00Z,1940-03-02,Kenya,\n@ada,2020-03-01,1940-03-02,Peru,\n"
        "teen,2020-03-01,2002-03-02,,\nadult,2020-03-01,2002-03-01,,\nearly,2005-01-01,,,\n"
        "barred,2020-03-01,,,suspended\nlisted,2020-03-01,,,\nrough,2020,,,\ntwice,2020-03-01,,,\ntwice,2020-04-01,,,\n"
    )
    chosen = deceased_people(tmp_path / "people.csv", platform="x", suspended=["@Listed"])
    assert chosen.people.select("handle", "died", "age").rows() == [
        ("ada", date(2020, 3, 1), 79),
        ("adult", date(2020, 3, 1), 18),
    ]
    assert sum(chosen.dropped.values()) == 8 and chosen.dropped["with a suspended account"] == 2
    assert chosen.summary().filter(by="age").drop("by").rows() == [("18-19", 1), ("70-79", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("handle,died\na,2020-01-01\nb,03/04/2021\n", "row 3: '03/04/2021'"),
        ("handle\na\n", "no column 'died'"),
        ("", "CSV"),
    ],
)
def test_a_bad_list_of_people_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "people.csv").write_text(content)
    with pytest.raises(pp.PeerpulseError, match=message):
        deceased_people(tmp_path / "people.csv")


def test_a_study_gives_masked_units_that_can_be_imported_as_posts(posts_file, tmp_path, command):
    rows = [
        (f"fan{n}", DIED + timedelta(days=day), f"Thought {n} of day {day} on {name}, with @friend https://example.org")
        for name in ("@Star_One", "Bea Quill")
        for day in (-30, -20, -1, 2, 20)
        for n in range(12)
    ]
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(**dict(zip(("author", "time", "text"), zip(*rows, strict=True), strict=True))))
    people = posts_file("people.csv", handle=["star_one", "bq"], Name=[None, "Bea Quill"], died=["2021-06-15"] * 2)
    command("silver", people, "--study", study.path, "--out", tmp_path / "units.csv")

    units = study.table("silver")
    assert units["label"].sort().to_list() == ["alive"] * 4 + ["deceased"] * 4
    assert units.filter(label="deceased")["text"].str.contains("day 2 on #subject, with #others url").all()
    assert not units["text"].str.contains(r"(?i)star|quill|user_|day -1 |day 20 ").any()
    assert study.silver_units(people).equals(units)
    assert pp.read(tmp_path / "units.csv")["label"].to_list() == units["label"].to_list()

    later = posts_file("later.csv", handle=["star_one"], died=["2022-01-01"])
    with pytest.raises(pp.PeerpulseError, match="0 from the week after"):
        study.silver_units(later)
