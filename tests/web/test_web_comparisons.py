"""The groups of a comparison, as filters."""

import polars as pl
import pytest

from peerpulse.pipeline.browsing_query import Query


@pytest.mark.parametrize("grouping", [{"by": "forum"}, {"by": "quarter"}, {"by": "themes"}, {"split": "2023-09-01"}])
def test_each_group_lists_as_many_posts_as_were_compared(study, grouping):
    study.search_index()  # made before the comparison, so it must be made again
    groups = study.compare(**grouping, models=False, vader_posts=0).groups
    index, name = study.search_index(), "group:" + study.table("compared_groups")["by"][0]
    assert [index.count(Query.parse([(name, group)])) for group in groups["group"]] == groups["posts"].to_list()


def test_a_post_that_was_left_out_is_not_in_its_group(imported):
    texts = [f"I walked {number} miles and it was good." for number in range(20)]
    study = imported(
        id=[str(n) for n in range(21)],
        author=[f"a{n}" for n in range(21)],
        text=[*texts, "..."],
        ward=[*"ab" * 10, "a"],
    )
    study.compare("ward", models=False, vader_posts=0)
    listed = study.search_index().ids(Query.parse([("group:ward", "a")]))
    assert listed.cast(pl.Int64).sort().to_list() == list(range(0, 20, 2))
