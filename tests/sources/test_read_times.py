import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseError
from peerpulse.sources.table import Note


def dated(*values):
    return "".join(json.dumps({"id": i, "created_utc": value, "text": "Hi"}) + "\n" for i, value in enumerate(values))


def test_one_moment_written_in_many_ways_in_one_file(load):
    forms = [1615650300, 1615650300.0, "1615650300", 1615650300000, 1615650300000000000, 44268.65625, "20210313154500"]
    forms += ["2021-03-13T15:45:00Z", "2021-03-13 15:45:00.000", "2021-03-13T21:15:00+05:30", "2021/03/13 15:45"]
    forms += ["Sat Mar 13 15:45:00 +0000 2021", "Sat, 13 Mar 2021 10:45:00 -0500", "2021-03-13 10:45:00 EST"]
    forms += ["March 13th, 2021 at 3:45 PM", "13-Mar-21 15:45", "13.03.2021, 15h45", "13/3/21 3:45pm"]
    forms += ["2021-03-13 16:45:00+01", "2021-03-13T15:45", "Sat Mar 13 2021 16:45:00 GMT+0100 (CET)"]
    forms += ["3:45 p.m. · Mar 13, 2021", "2021-03-13 15:45:00 UTC"]
    assert dict(zip(map(repr, forms), load(dated(*forms)).times, strict=True)) == dict.fromkeys(
        map(repr, forms), "2021-03-13 15:45:00"
    )


@given(st.datetimes(datetime(1975, 1, 1), datetime(2024, 1, 1)))  # noqa: DTZ001
def test_written_dates_round_trip(load, moment):
    forms = ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S", "%A %d %B %Y, %I:%M:%S %p", "%b %d, %y %H:%M:%S"]
    times = load(dated(*map(moment.strftime, forms)), day_first=True).times
    assert times == [moment.replace(microsecond=0).isoformat(" ")] * 4


def test_relative_and_impossible_dates_leave_the_post_without_a_time(load):
    result = load(dated("11 days ago", "Yesterday at 3:45 PM", "2021-02-30", "2099-01-01", "1970-01-01", None))
    assert result.times == [None] * 6
    assert result.notes == {Note.UNREADABLE_TIME: 3, Note.IMPOSSIBLE_TIME: 2}


def test_ambiguous_dates_ask_which_comes_first(load):
    content = "date,text\n03/04/2021,one\n05/04/2021,two\n"
    with pytest.raises(PeerpulseError, match=r"'03/04/2021' \(row 2\).*--day-first or --month-first"):
        load(content)
    assert load(content, day_first=True).times[0] == "2021-04-03 00:00:00"
    assert load(content, day_first=False).times[0] == "2021-03-04 00:00:00"


@pytest.mark.parametrize(("last", "first"), [("13/04/2021", "2021-04-03"), ("04/13/2021", "2021-03-04")])
def test_one_date_anywhere_settles_the_column(load, monkeypatch, last, first):
    monkeypatch.setattr("peerpulse.sources.source.BLOCK_CHARS", 5_000)
    result = load("date,text\n" + "03/04/2021,Hi\n" * 3_000 + f"{last},Bye\n", rows=1_000)
    assert result.times[0] == f"{first} 00:00:00"


def test_dates_in_both_orders_are_not_guessed_at(load):
    with pytest.raises(PeerpulseError, match="both '13/04/2021'"):
        load("date,text\n13/04/2021,a\n04/13/2021,b\n03/04/2021,c\n")


def test_the_timezone_applies_only_to_times_that_have_none(load):
    result = load(
        dated("2021-07-01 12:00:00", "1 July 2021 12:00", "2021-07-01T11:00:00Z", 1625137200), timezone="Europe/London"
    )
    assert result.times == ["2021-07-01 11:00:00"] * 4
    with pytest.raises(PeerpulseError, match="--timezone 'London'"):
        load(dated(None), timezone="London")


def test_separate_date_and_time_columns_are_joined(load):
    result = load("date,time,text\n2021-03-13,15:45:00,Hi\n2021-03-14,,Bye\n")
    assert result.times == ["2021-03-13 15:45:00", "2021-03-14 00:00:00"]


@given(st.lists(st.text("0123456789٣/-.:, TZe+Marpm", max_size=25) | st.just("٠٣/٠٤/٢٠٢١"), min_size=2, max_size=9))
def test_no_date_costs_a_post(load, values):
    assert len(load(dated(*values, "13/04/2021"), day_first=True, timezone="America/New_York").texts) == len(values) + 1
