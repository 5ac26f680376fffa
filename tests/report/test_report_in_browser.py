from xml.etree import ElementTree

import polars as pl
import pytest

import peerpulse as pp


@pytest.mark.parametrize("width", [1280, 380])
def test_every_chart_is_drawn_offline_and_fits_the_window(page, example_study, width):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((example_study.path / "report.html").as_uri())
    assert page.locator(".chart:has(svg)").count() == page.locator(".chart").count() >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith(("file:", "data:", "blob:"))] == []


def test_a_chart_is_saved_as_svg_and_its_numbers_as_csv(page, example_study):
    page.goto((example_study.path / "report.html").as_uri())
    saved = {}
    for kind in ("svg", "csv"):
        with page.expect_download() as download:
            page.click(f"[data-name=polarity-by-factuality] [data-save={kind}]")
        saved[kind] = download.value.path()
    assert "Experiences" in "".join(ElementTree.parse(saved["svg"]).getroot().itertext())
    numbers = pl.read_csv(saved["csv"]).filter(group="All sentences")
    assert numbers["count"].sum() == len(example_study.table("sentences"))


def test_markup_in_a_group_or_a_title_stays_text(page, tmp_path, posts_file):
    hostile = ["</script><img src=x onerror=z=1>", '<a href="#z">=1+1</a> %{x}']
    file = posts_file(author=[f"a{n}" for n in range(20)], ward=hostile * 10, text=["I feel awful today."] * 20)
    page.goto(pp.Study(tmp_path / "study").run(file, fast=True, report_title="<i>Mine</i>").as_uri())
    assert page.inner_text("h1") == "<i>Mine</i>"
    assert page.evaluate("window.z") is None
    ticks = page.locator("[data-name=polarity-by-ward] .ytick").all_text_contents()
    assert sorted(tick.strip() for tick in ticks) == sorted(hostile)
