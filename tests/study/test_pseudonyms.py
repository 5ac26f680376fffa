import os
import re

import polars as pl
import pytest

import peerpulse as pp


def everything_stored(study):
    files = [path for path in study.path.rglob("*") if path.is_file()]
    read = (pl.read_parquet(f).write_ndjson() if f.suffix == ".parquet" else f.read_text("latin-1") for f in files)
    return "\n".join(read).lower()


@pytest.fixture
def imported(tmp_path, posts_file):
    def make(**columns):
        study = pp.Study(tmp_path / "study")
        study.import_files(posts_file(**columns))
        return study

    return make


SECRETS = {
    "Thanks @Zebedee_9!": "zebedee",
    "cc @zebedee@social.example": "zebedee",
    "As u/Zebedee-9 said": "zebedee",
    "As /u/Zebedee said": "zebedee",
    "Write to zebedee.q@example.org.": "zebedee",
    "See https://example.org/form?to=zebedee@example.org": "zebedee",
    "I'm at https://www.reddit.com/user/zebedee/ now": "zebedee",
    "https://twitter.com/zebedee/status/12345": "zebedee",
    "Find me on instagram.com/zebedee": "zebedee",
    "[me](https://forum.example.org/members/zebedee.42/)": "zebedee",
    "https://social.example/@zebedee/1234": "zebedee",
    "Ring +44 7700 900123 tonight": "900123",
    "Ring 07700 900123 tonight": "900123",
    "It's (212) 555-0147 at home": "555-0147",
    "It's 212.555.0147 at home": "555.0147",
    "text me on 2125550147": "2125550147",
}


def test_mentions_addresses_profiles_and_phones_are_gone_from_every_file(imported):
    stored = everything_stored(imported(text=list(SECRETS)))
    assert [text for text, secret in SECRETS.items() if secret in stored] == []


def test_doses_readings_dates_and_ordinary_links_are_left_alone(imported):
    texts = [
        "I take 10mg @ 8pm and 20 units @7am",
        "Readings were 120 135 142 98, then 5.6-7.8",
        "Between 2019-2021, on 03-04-2021 at 10.30",
        "20 u/ml and 0.5 u/kg",
        "https://example.org/articles/2125550147/diet?page=2",
    ]
    assert imported(text=texts).table("posts")["text"].to_list() == texts


def test_a_member_has_one_pseudonym_as_author_and_in_mentions_across_files(imported, posts_file):
    study = imported(author=["Zebedee"], text=["My first post here."])
    study.import_files(posts_file("more.csv", author=["other"], text=["Welcome @zebedee and u/ZEBEDEE"]))
    posts = study.table("posts")
    assert re.findall(r"user_\w+", posts["text"][1]) == [posts["author"][0]] * 2


def test_ids_and_other_columns_that_hold_account_names_are_hidden_and_still_join(imported):
    study = imported(
        id=["zebedee-1", "quentin-1", "zebedee-2"],
        parent_id=[None, "zebedee-1", "quentin-1"],
        author=["zebedee", "quentin", "zebedee"],
        answering=[None, "zebedee", "quentin"],
        email=["z@example.org", "q@example.org", "z@example.org"],
        permalink=["/t/9/zebedee/1", "/t/9/quentin/2", "/t/9/zebedee/3"],
        text=["First of all.", "A reply to it.", "And one more."],
    )
    assert not re.search("zebedee|quentin|example.org", everything_stored(study))
    posts = study.table("posts")
    assert posts["parent_id"][1:].to_list() == posts["id"][:2].to_list()


def test_two_studies_give_one_member_different_pseudonyms(tmp_path, posts_file):
    studies = [pp.Study(tmp_path / name) for name in "ab"]
    for study in studies:
        study.import_files(posts_file(author=["zebedee"], text=["Hello there all."]))
    assert len({study.table("posts")["author"][0] for study in studies}) == 2


def test_the_key_is_private_lies_outside_the_study_and_undoes_pseudonyms(imported, posts_file):
    study = imported(author=["Zebedee"], text=["Mail z@example.org or ask @Quentin"])
    assert study.path not in study.key_file.parents
    assert os.name == "nt" or study.key_file.stat().st_mode & 0o077 == 0
    revealed = study.table("posts", identities=True)
    assert revealed.select("author", "text").row(0) == ("Zebedee", "Mail z@example.org or ask @Quentin")

    study.key_file.unlink()
    assert len(study.table("posts")) == 1
    with pytest.raises(pp.PeerpulseError, match="private key"):
        study.table("posts", identities=True)
    with pytest.raises(pp.PeerpulseError, match="private key"):
        study.import_files(posts_file("more.csv", author=["Zebedee"], text=["Me again, hello."]))


def test_identities_are_kept_only_on_request_and_never_mixed_with_pseudonyms(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(author=["Zebedee"], text=["Hello @Quentin"]), keep_identities=True)
    assert study.table("posts").select("author", "text").row(0) == ("Zebedee", "Hello @Quentin")
    with pytest.raises(pp.PeerpulseError, match="--keep-identities"):
        study.import_files(posts_file("more.csv", text=["Another one here."]))
