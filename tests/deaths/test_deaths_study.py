from datetime import date

import polars as pl
import pytest

import peerpulse as pp


def tributes(name, day):
    return [
        ("ann", None, f"{day} 09:00", f"I am so sorry to tell you that {name} died yesterday."),
        ("bo", None, f"{day} 10:00", f"Rest in peace {name}, you were so kind to me."),
        ("cy", None, f"{day} 11:00", f"Does anyone know when {name}'s funeral will be?\x1b[2J"),
    ]


@pytest.fixture
def add(posts_file):
    def add(study, rows, **options):
        columns = dict(zip(("author", "display_name", "time", "text"), zip(*rows, strict=True), strict=True))
        study.import_files(posts_file(f"{abs(hash(tuple(rows)))}.csv", **columns), **options)

    return add


@pytest.fixture
def forum(tmp_path, add):
    study = pp.Study(tmp_path / "forum")
    members = [
        ("Sam_K77", "Samira Khan", "2024-01-05 09:00", "Thanks @ann, that helped."),
        ("quilter9", "Bea Quill", "2024-01-06 09:00", "@bo's dad died, so be gentle."),
        ("sarah", None, "2024-01-07 09:00", "Morning all."),
        ("dee", None, "2024-01-08 09:00", "My sister Sarah died last night."),
    ]
    add(study, members + tributes("@Sam_K77", "2024-03-04"))
    return study


def statuses(study):
    return dict(study.table("deaths", identities=True).select("subject", "status").rows())


def test_the_keys_holder_sees_who_was_flagged_and_the_folder_never_does(forum, command, tmp_path):
    said = command("deaths", "--study", forum.path)
    assert "Sam_K77 (new)" in said and "likely date 2024-03-03" in said and "1 new candidate" in said
    assert "\x1b" not in said
    said = command("deaths", "--study", forum.path, "--all", env={"PEERPULSE_KEYS": str(tmp_path / "none")})
    assert "(waiting)" in said and "sam_k77" not in said.lower()

    forum.deaths({"Sam_K77": ["Samira Khan"]})
    assert "confirmed" in command("deaths", "--study", forum.path, "--confirm", "Samira Khan")
    stored = [pl.read_parquet(path).write_json() for path in forum.path.rglob("*.parquet")]
    stored += [path.read_bytes().decode("latin-1") for path in forum.path.glob("*.sqlite")]
    assert not any("sam_k77" in content.lower() or "samira" in content.lower() for content in stored)


def test_a_rerun_lists_only_new_candidates_and_keeps_verdicts(forum, add):
    assert forum.deaths(identities=True)["subject"].to_list() == ["Sam_K77"]
    assert forum.deaths().is_empty()
    forum.review_death("@sam_k77", "confirmed", note="Rang the family")
    first = forum.folder.catalogue.parts("death_mentions")

    add(forum, tributes("Bea Quill", "2024-05-10"))
    assert next(state.stale for state in forum.status() if state.step == "deaths")
    assert forum.deaths(identities=True).select("subject", "date").rows() == [("quilter9", date(2024, 5, 9))]
    assert statuses(forum) == {"Sam_K77": "confirmed", "quilter9": "waiting"}
    assert first[0] in forum.folder.catalogue.parts("death_mentions")

    forum.review_death("sam_k77", None)
    assert statuses(forum)["Sam_K77"] == "new"


def test_a_dismissal_holds_until_there_are_fresh_reports(forum, add):
    forum.deaths()
    forum.review_death("sam_k77", "dismissed")
    add(forum, [("eve", None, "2024-03-06 09:00", "Just heard that @sam_k77 has died. RIP")])
    assert forum.deaths().is_empty() and statuses(forum) == {"Sam_K77": "dismissed"}
    add(forum, tributes("@sam_k77", "2024-09-02"))
    assert forum.deaths().select("status", "date").rows() == [("new", date(2024, 9, 1))]
    forum.review_death("sam_k77", "dismissed")
    assert statuses(forum) == {"Sam_K77": "dismissed"} and forum.deaths().is_empty()


def test_a_filter_cannot_hide_that_someone_posted_again(forum, add):
    add(forum, [("sam_k77", None, "2024-04-01 09:00", "Back from my holiday.")])
    assert pp.Study(forum.path, pp.Cohort(until="2024-03")).deaths().is_empty()


def test_a_list_limits_the_search_and_may_name_someone_who_never_posted(forum, add, tmp_path):
    add(forum, tributes("Olu Adeyemi", "2024-06-03"))
    (tmp_path / "members.csv").write_text("handle,name\nolu_a,Olu Adeyemi\nbo\n")
    assert forum.deaths(tmp_path / "members.csv", identities=True)["subject"].to_list() == ["olu_a"]
    assert sorted(forum.table("death_findings", identities=True)["subject"]) == ["bo", "olu_a"]
    assert forum.deaths(["nobody_here"]).is_empty()
    with pytest.raises(pp.PeerpulseError, match="nobody called 'typo'"):
        forum.review_death("typo", "confirmed")


def test_a_study_that_keeps_identities_needs_no_key(tmp_path, add):
    study = pp.Study(tmp_path / "open")
    add(study, tributes("@Sam_K77", "2024-03-04"), keep_identities=True)
    assert study.deaths(["SAM_K77"])["subject"].to_list() == ["sam_k77"]


def test_the_report_gives_totals_only(forum):
    assert "Deaths of members" not in forum.report().read_text(encoding="utf-8")
    (subject,) = forum.deaths()["subject"]
    page = forum.report().read_text(encoding="utf-8")
    assert "Candidates that await review" in page and "under 5" in page
    assert subject not in page and "2024-03-03" not in page and "so sorry to tell" not in page


def test_a_users_own_model_replaces_the_built_in_one(forum, add, tmp_path):
    texts = [f"#subject {words} {n}" for words in ("has crossed the great river", "died, RIP") for n in range(20)]
    pp.Classifier(fast=True).fit(texts, ["deceased"] * 20 + ["alive"] * 20).save(tmp_path / "model")
    add(forum, [(who, None, "2024-04-01 09:00", f"@quilter9 has crossed the great river {who}") for who in "xyz"])
    assert forum.deaths(model=tmp_path / "model", identities=True)["subject"].to_list() == ["quilter9"]
