"""Coding and adjudicating, in Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect

from peerpulse.coding.codebook import Codebook
from peerpulse.study.labels import Label, LabelStore

CODES = {"advice": "Asks what to do", "comfort": "Asks for support", "other": ""}
expect.set_options(timeout=60_000)


@pytest.fixture
def sampled(imported):
    def make(codes=CODES, **options):
        study = imported(id=[f"post{n}" for n in range(4)], text=[f"Hi Priya, this is message {n}." for n in range(4)])
        study.add_codebook(Codebook("needs", codes, **options))
        study.sample(size=4)
        return study, study.table("samples")["post_id"].to_list()

    return make


def type_keys(page, *keys):
    """As fast as can be, and then wait until all are saved."""
    for key in keys:
        page.keyboard.press(key)
    page.evaluate("turn")


def answers(study, coder):
    return dict(study.table("labels").filter(coder=coder).select("post_id", "labels").rows())


def begin(page, url, field, name):
    page.goto(url + "code")
    page.get_by_label(field).fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#item")).to_be_focused()


def test_two_people_code_by_keyboard_and_a_third_adjudicates(page, serve, sampled):
    study, order = sampled()
    url = serve(study)
    begin(page, url, "Coder's name", "ann")
    expect(page.locator("#item-text")).to_have_text(f"Hi [name], this is message {order[0][-1]}.")
    type_keys(page, "1", "3", "z", "2", "1")
    assert answers(study, "ann") == {order[0]: ["advice"], order[1]: ["comfort"], order[2]: ["advice"]}
    page.reload()
    expect(page.locator("#answered")).to_have_text("3 of 4 answered")
    type_keys(page, "?")
    expect(page.locator("#item")).to_contain_text("You have answered every item")

    begin(page, url, "Coder's name", "bob")
    assert not [word for word in ("ann<", "1 coder", 'aria-pressed="true"', order[0]) if word in page.content()]
    type_keys(page, "1", "2", "2", "3")
    watcher = page.context.new_page()
    watcher.goto(url + "code/agreement?codebook=needs")
    expect(watcher.get_by_role("row", name="All codes")).to_contain_text("67%")
    expect(watcher.locator(".counts")).to_contain_text("1 tied")

    begin(page, url, "Adjudicator's name", "cy")
    expect(page.locator("#item-text")).to_contain_text(f"message {order[2][-1]}")
    expect(page.locator(".codes button:has(em) b")).to_have_text(["advice", "comfort"])
    type_keys(page, "1", "z", "2")
    settled = study.table("settled_labels").filter(post_id=order[2])
    assert settled.select("labels", "outcome").rows() == [(["comfort"], "adjudicated")]
    expect(watcher.locator(".counts")).to_contain_text("1 adjudicated")


def test_with_multiple_choice_every_key_is_saved_and_undone_in_turn(page, serve, sampled):
    study, order = sampled(multiple=True)
    begin(page, serve(study), "Coder's name", "ann")
    with study.folder.writing():
        type_keys(page, "1", "2", "1")
    assert answers(study, "ann") == {order[0]: ["comfort"]}
    type_keys(page, "z", "n")
    type_keys(page, *"z2?", "Enter")
    assert study.table("labels").select("labels", "note").rows() == [(["advice", "comfort"], "z2?")]
    type_keys(page, "Enter", "0")
    page.get_by_role("button", name="other").click()
    type_keys(page, "Enter")
    expect(page.locator("#place")).to_have_text("Post 4")
    assert answers(study, "ann") == {order[0]: ["advice", "comfort"], order[1]: [], order[2]: ["other"]}
    type_keys(page, *"zzzzzzz")
    assert study.table("labels").is_empty()


def test_a_code_of_a_long_codebook_is_found_by_typing(page, serve, sampled):
    study, order = sampled({f"code {number}": "" for number in range(50)})
    begin(page, serve(study), "Coder's name", "ann")
    type_keys(page, "/", "4", "7", "Enter")
    assert answers(study, "ann") == {order[0]: ["code 47"]}


def test_a_key_that_could_not_be_saved_says_so(page, serve, sampled):
    study, _ = sampled()
    begin(page, serve(study), "Coder's name", "ann")
    page.context.set_offline(True)
    type_keys(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#place")).to_have_text("Post 1")


def test_sheets_and_the_workbench_share_one_store(client, sampled, tmp_path):
    study, order = sampled()
    LabelStore(study.folder).record("needs", [Label(order[0], None, "Ann", ("other",))], "sheet.xlsx")
    web, desk = client(study), "code/desk?codebook=needs&coder=ann"
    web.post(desk, data={"action": "undo"})
    shown = web.get(desk).text
    assert "1 of 4 answered" in shown
    assert "0 of 3 answered" in web.get("code/desk?codebook=needs&coder=bob&fewer=on").text
    item = shown.partition('data-item="')[2].partition('"')[0]
    assert web.post(desk, data={"item": item, "code": "no such code"}).status_code == 400
    web.post(desk, data={"item": item, "code": "advice"})
    (sheet,) = study.write_sheets("ann", out=tmp_path, format="doccano")
    assert len(pl.read_ndjson(sheet)) == 2


def test_served_for_one_coder_it_offers_nothing_of_anyone_else(client, sampled):
    study, order = sampled()
    LabelStore(study.folder).record("needs", [Label(order[0], None, "bob", ("other",))], "sheet.xlsx")
    web = client(study, coder="ann")
    assert {web.get(path).status_code for path in ("read", "topics", "deaths", "quote", "code/agreement")} == {404}
    for path in ("", "code/desk?codebook=needs&coder=bob&role=adjudicator"):
        shown = web.get(path, follow_redirects=True).text
        assert "as ann" in shown
        assert not [word for word in ("bob", "1 coder", 'aria-pressed="true"') if word in shown]
