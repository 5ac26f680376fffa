import pytest

import peerpulse as pp

POSTS = [
    ("1", "ann", "2023-12-31T23:59:00", "Type 1", "Metformin suits me."),
    ("2", "bob", "2024-01-01T00:00:00", "Type 2", "Injections (2.5mg) hurt."),
    ("3", "AutoModerator", "2024-01-31T23:00:00", "Type 2", "Read the rules on metformin."),
    ("4", "Talbot", "2024-02-01T00:00:00", "Type 1", "Nonmetformin blood\nsugar talk."),
    ("5", "forum_admin", None, None, "Welcome, everyone."),
]


@pytest.fixture
def folder(tmp_path, posts_file):
    columns = dict(zip(["id", "author", "time", "forum", "text"], zip(*POSTS, strict=True), strict=True))
    pp.Study(tmp_path / "study").import_files(posts_file(**columns))
    return tmp_path / "study"


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"since": "2024"}, "234"),
        ({"until": "2024-01"}, "123"),
        ({"since": "2024-01-01", "until": "2024-01-31"}, "23"),
        ({"keywords": ["metformin"]}, "13"),
        ({"keywords": ["inject*", "blood sugar"]}, "24"),
        ({"keywords": "(2.5mg)"}, "2"),
        ({"where": {"Forum": "type 2"}}, "23"),
        ({"where": {"author": "Ann"}}, "1"),
        ({"exclude_authors": ["@ANN", "bob"]}, "345"),
        ({"exclude_bots": True}, "1245"),
        ({"exclude_moderators": True}, "1234"),
        ({"keywords": ["metformin"], "exclude_bots": True}, "1"),
    ],
)
def test_filters_choose_the_right_posts(folder, filters, ids):
    assert "".join(pp.Study(folder, pp.Cohort(**filters)).table("posts")["id"]) == ids


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"since": "03/04/2021"}, "2024-03-31"),
        ({"since": "2025", "until": "2024"}, "later than"),
        ({"where": {"board": "x"}}, "forum"),
        ({"where": {"forum": "Type 3"}}, "type 1"),
        ({"exclude_authors": ["anne"]}, "anne"),
    ],
)
def test_a_mistyped_filter_is_an_error_that_shows_the_fix(folder, filters, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        pp.Study(folder, pp.Cohort(**filters)).table("posts")


def test_a_cohort_is_analysed_alone_and_never_again(folder):
    whole, some = pp.Study(folder), pp.Study(folder, pp.Cohort(keywords=["metformin"]))
    some.analyze(fast=True)
    first = set(folder.glob("parts/analysis/*"))
    assert whole.table("analysis")["post_id"].to_list() == ["1", "3"]
    whole.analyze(fast=True)
    assert sorted(whole.table("analysis")["post_id"]) == list("12345")
    assert first < set(folder.glob("parts/analysis/*"))
    assert set(some.table("sentences")["post_id"]) == {"1", "3"}


def test_the_command_line_takes_the_same_filters(folder, command, tmp_path):
    out = tmp_path / "some.jsonl"
    command("export", "posts", "--study", folder, "--out", out, "--where", "forum=Type 2", "--exclude-bots")
    assert pp.read(out)["id"].to_list() == ["2"]
