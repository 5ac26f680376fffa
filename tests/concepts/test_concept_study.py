import polars as pl
import pytest

import peerpulse as pp
from peerpulse.report.sections import drugs
from peerpulse.report.source import Source
from peerpulse.study.cohort import Cohort


def section(study):
    return drugs.build(Source(study.folder, study.selection()))


def stale(study):
    return next(state.stale for state in study.status() if state.step == "concepts")


def test_mentions_lie_in_their_sentences_and_posts(study):
    study.find_concepts()
    mentions = study.table("concepts")
    joined = mentions.join(study.table("sentences"), on=["post_id", "position"], suffix="_sentence")
    assert len(joined) == len(mentions) > 0
    assert ((joined["start_sentence"] <= joined["start"]) & (joined["end"] <= joined["end_sentence"])).all()
    named = mentions.filter(concept="semaglutide").join(study.table("posts"), left_on="post_id", right_on="id")
    written = {text[start:end].lower() for text, start, end in named["text", "start", "end"].rows()}
    assert written == {"ozempic", "semaglutide"}


def test_the_report_shows_each_drug_and_its_symptoms(study):
    study.find_concepts()
    blocks = {block.title: block for block in section(study).blocks if block.kind == "chart"}
    assert "metformin" in blocks["Experiences about each drug"].numbers["drug"]
    assert "metformin" in blocks["Drugs by month"].numbers["label"]
    pairs = blocks["Symptoms mentioned with a drug more than expected"]
    assert ("metformin", "diarrhoea") in pairs.numbers["drug", "symptom"].rows()
    assert "not causes" in pairs.caption


@pytest.mark.parametrize("signed", [True, False])
def test_nothing_from_under_five_authors_is_reported(posts_file, tmp_path, signed):
    texts = [f"Metformin gave me nausea on day {n}." for n in range(6)] + ["Lipitor gave me a rash."] * 4
    authors = [f"member{n}" for n in range(10)]
    more = [f"Lipitor and a rash again, week {n}." for n in range(20)] * signed
    columns = {"author": authors + ["member9"] * 20} if signed else {}
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(text=texts + more, **columns))
    study.find_concepts()
    page = study.report().read_text(encoding="utf-8")
    assert f"metformin (6 {'authors' if signed else 'posts'})" in page
    assert "atorvastatin" not in page.lower()


def test_a_narrower_search_is_not_reported_as_the_whole(study, tmp_path):
    (tmp_path / "terms.csv").write_text("term,kind\nmetformin,drug\n")
    pp.Study(study.path, Cohort(keywords=["metformin"])).find_concepts(tmp_path / "terms.csv")
    assert "Not all of these posts" in section(study).blocks[0].text
    assert "not searched" in stale(study)


def test_the_command_remembers_a_vocabulary_and_status_notices_changes(study, command, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("term,concept,kind\nsensor,<b>gadget</b>,procedure\n")
    assert "<b>gadget</b>" in command("concepts", "--study", study.path, "--vocabulary", path)
    parts = study.folder.catalogue.parts("concepts")
    study.find_concepts()
    assert study.folder.catalogue.parts("concepts") == parts
    assert study.table("concepts").filter(pl.col("kind") != "procedure").is_empty()
    path.write_text("term,kind\npump,procedure\n")
    assert stale(study) == "the vocabulary has changed"
    path.unlink()
    assert stale(study) == "a vocabulary file is missing"
