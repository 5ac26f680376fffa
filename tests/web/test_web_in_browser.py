"""From charts to posts, reviewing, and hostile text, in Chromium."""

import polars as pl
from playwright.sync_api import expect

from peerpulse.coding.codebook import Codebook
from peerpulse.study.labels import Label, LabelStore

HOSTILE = '<img src=x onerror="window.ran=1"></p><script>window.ran=1</script> {{ 7*7 }} \'"&lt;u&gt;'
IN_A_POST = HOSTILE.replace("&lt;u&gt;", "<u>")  # a post's entities are decoded, and are text even so
expect.set_options(timeout=60_000)


def point_at(page, figure, mark):
    """Plotly takes clicks on a layer above its marks, and only where the pointer has come to rest."""
    target = page.locator(f"figure[data-name='{figure}'] {mark}").first
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_selector(f"figure[data-name='{figure}'] .hovertext")
    page.mouse.down()
    page.mouse.up()


def test_a_bar_leads_to_its_posts_and_a_post_to_its_thread(page, serve, study):
    url, asked = serve(study), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    point_at(page, "polarity-by-factuality", ".trace.bars .point:nth-child(2) path")
    behind = study.table("sentences").filter(polarity="negative", factuality="experience")
    expect(page.locator("h1")).to_have_text(f"{behind['post_id'].n_unique():,} posts")
    assert set(page.locator(".post .chosen").all_inner_texts()) <= set(behind["text"])
    expect(page.locator(".post:has(.chosen)")).to_have_count(20)

    page.get_by_label("Search the text").fill("metformin")
    page.keyboard.press("Enter")
    expect(page.locator(".chips li")).to_have_count(4)
    expect(page.locator(".post .concept mark").first).to_have_text("metformin", ignore_case=True)
    page.get_by_role("link", name="In its thread").first.click()
    expect(page.locator("#post mark").first).to_be_in_viewport()
    assert page.locator(".post").count() > 1
    assert all(address.startswith(url) for address in asked)


def follower(page, url):
    """Open the overview. The result takes an action, and gives the count and the filters of where it leads."""
    page.goto(url)
    # Each further visit would draw all the charts again, so the page stays and only says where it would go.
    page.route("**/read?*", lambda route: route.fulfill(status=204))
    reader = page.context.new_page()

    def follow(action):
        with page.expect_request("**/read?*") as asked:
            action()
        reader.goto(asked.value.url)
        return int(reader.locator("h1").inner_text().split()[0].replace(",", "")), reader.locator(".chips").inner_text()

    return follow


def test_periods_cells_events_topics_and_drugs_lead_to_their_posts(page, serve, study):
    follow = follower(page, serve(study))
    months = page.locator("figure[data-name='posts-and-active-authors-by-month']")
    months.get_by_text("Choose posts to read").press("Enter")
    months.get_by_role("combobox").select_option(label="March 2023")
    march = study.table("posts").filter(pl.col("time").dt.strftime("%Y-%m") == "2023-03")
    assert follow(lambda: months.get_by_role("button", name="Read the posts").press("Enter"))[0] == len(march)

    topic = study.table("topics").row(0, named=True)
    count, chips = follow(page.locator("figure[data-name='topics-and-their-words'] td a").first.click)
    assert topic["label"] in chips
    assert count == len(study.table("post_topics").filter(pl.col("topics").list.contains(topic["topic"])))

    event = study.table("topic_events").row(0, named=True)
    count, chips = follow(page.locator("figure[data-name='topic-events'] td a").first.click)
    assert count > 0
    assert event["label"] in chips
    assert f"{event['time']:%b %Y}" in chips

    count, chips = follow(lambda: point_at(page, "themes-by-forum", ".heatmap-label text:text-matches('^[1-9]')"))
    assert (count > 0, "Theme" in chips, "Forum" in chips) == (True, True, True)

    count, chips = follow(lambda: point_at(page, "drugs", ".trace.bars .point path"))
    named = study.table("concepts").filter(kind="drug", negated=False, concept=chips.split()[1])
    assert count == named["post_id"].n_unique() > 0

    count, chips = follow(lambda: point_at(page, "how-topics-flow", ".scatterlayer .trace:last-child .point"))
    assert (count > 0, "Topic" in chips) == (True, True)


def test_a_comparisons_rows_points_cells_and_words_lead_to_the_groups_posts(page, serve, imported):
    said = {
        "north": "I {} my pump, sensor, cannula, needle and battery.",
        "south": "We are so happy that you cooked rice, pasta, bread, beans and soup!",
        "west": "They never slept, and it was a terrible, painful, lonely winter night.",
    }
    wards = ["north"] * 60 + ["south"] * 50 + ["west"] * 40
    texts = [said[ward].format(["walked", "walks"][n % 2]) + " Then more." * (n % 3) for n, ward in enumerate(wards)]
    texts[0] = "I have a pump."
    times = ["2024-01-05"] * 60 + ["2024-03-05"] * 90
    study = imported(author=[f"a{n}" for n in range(150)], text=texts, ward=wards, time=times)
    study.compare("ward", models=False)
    study.compare(split="2024-02-01", models=False)
    follow = follower(page, serve(study))

    assert follow(page.locator("figure[data-name='by-ward-the-groups'] a", has_text="south").click)[0] == 50
    count, chips = follow(lambda: point_at(page, "by-ward-what-differs", ".heatmap-label text:text-matches('[1-9]')"))
    assert count == wards.count(chips.split()[2]) > 0
    effects = "before-and-after-2024-02-01-word-categories"
    assert follow(lambda: point_at(page, effects, ".scatterlayer .point"))[0] == 90
    count, chips = follow(lambda: point_at(page, "by-ward-words-of-north", ".annotation:has(text:text-is('walk'))"))
    assert (count, "north" in chips, "walked" in chips) == (59, True, True)
    words = page.locator("figure[data-name='by-ward-distinctive-words']")
    words.locator("summary").first.click()
    count, chips = follow(words.locator("tr", has_text="pasta").get_by_role("link").click)
    assert (count, "south" in chips, "pasta" in chips) == (50, True, True)


def test_a_corrected_share_leads_to_the_posts_that_were_given_its_code(page, serve, imported):
    texts = [f"My pump broke on day {n}." if n % 3 else f"We cooked rice for {n} people." for n in range(120)]
    study = imported(id=[str(n) for n in range(120)], author=[f"a{n}" for n in range(120)], text=texts)
    study.add_codebook(Codebook("needs", {"device": "", "food": ""}, False, "post"))
    study.sample(size=120)
    labels = [Label(str(n), None, "ann", ("device" if n % 3 else "food",)) for n in range(120)]
    LabelStore(study.folder).record("needs", labels, "test")
    study.train(fast=True)
    study.classify()
    follow = follower(page, serve(study))
    count, chips = follow(lambda: point_at(page, "codes-of-needs", ".scatterlayer .point"))
    assert chips.startswith("Predicted needs")
    assert count == {"device": 80, "food": 40}[chips.split()[2]]


def test_markup_in_posts_names_and_codes_is_shown_as_text(page, serve, imported):
    ids = [f"{number}{HOSTILE}" for number in range(10)]
    study = imported(
        id=ids, author=[f"a{n}" for n in range(10)], text=[f"Pump {HOSTILE}"] * 10, ward=["<u>", "'\""] * 5
    )
    study.add_codebook(Codebook("needs", {HOSTILE: HOSTILE, "other": ""}))
    study.sample(size=2)
    url = serve(study)

    def is_text(place, text=IN_A_POST):
        expect(page.locator(place).first).to_contain_text(text)
        assert page.evaluate("[window.ran, document.querySelectorAll('main :is(img, script, u)').length]") == [None, 0]

    page.goto(url + "read")
    page.get_by_label("Search the text").fill(HOSTILE)
    page.keyboard.press("Enter")
    is_text(".chips", HOSTILE)
    page.goto(url + "read?search=script")
    is_text(".post .text")
    page.get_by_role("link", name="In its thread").first.click()
    is_text("#post")
    page.get_by_role("link", name="Check a quote").click()
    page.get_by_label("Quote").fill(f"</textarea>Pump {HOSTILE}")
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".finding")).to_contain_text("Traceable")
    is_text(".post .text")
    page.goto(url + "code/desk?codebook=needs&coder=ann")
    page.get_by_role("button", name="onerror").click()
    is_text("#announcement", HOSTILE)
    is_text("#item-text")
    assert study.table("labels")["labels"].to_list() == [[HOSTILE]]


def test_a_renamed_topic_keeps_its_name_everywhere(page, serve, study):
    url, topic = serve(study), study.table("topics")["topic"][0]
    page.goto(url + "topics")
    page.get_by_label(f"Name of topic {topic}", exact=True).fill("<b>Nights</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert study.table("topics")["label"][0] == "<b>Nights</b>"
    page.locator(f"#topic-{topic} a").click()
    expect(page.locator(".chips")).to_contain_text("<b>Nights</b>")


def test_a_death_candidate_is_confirmed_from_its_evidence_and_reopened(page, serve, imported):
    news = [
        "So sorry to tell you that @Sam_K77 died yesterday.",
        "Rest in peace @Sam_K77.",
        "@Sam_K77 has passed away.",
    ]
    study = imported(
        author=["Sam_K77", "ann", "bob", "cyd"], text=["Hello", *news], time=["2024-01-04"] + ["2024-03-04"] * 3
    )
    study.deaths()
    page.goto(serve(study) + "deaths")
    expect(page.locator(".card h2")).to_have_text("Sam_K77")
    expect(page.locator(".card .text").first).to_have_text(news[0])
    page.get_by_label("Note").fill("Rang the family")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Confirm the death").click()
    page.get_by_role("link", name="Confirmed 1").click()
    assert study.table("deaths").select("status", "note").rows() == [("confirmed", "Rang the family")]
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("link", name="Waiting 1")).to_be_visible()
