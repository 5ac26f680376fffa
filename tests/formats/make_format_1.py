"""How `format-1.tar.xz` was made, by the code of commit 06e70e2. The archive is never made again.

    git archive 06e70e2 src | tar -x -C OLD && PYTHONPATH=OLD/src python tests/formats/make_format_1.py OUT.tar.xz

It holds a study of synthetic posts that has used every kind of stored thing, its key, its inputs, saved models, and
under `expected/` the answers that this code gave.
"""

import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import polars as pl
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import peerpulse as pp
from peerpulse.coding.codebook import Codebook
from peerpulse.example.forum import forum
from peerpulse.pipeline.collecting_journal import Journal
from peerpulse.study.labels import Label, LabelStore
from peerpulse.topics.assign import assign
from peerpulse.topics.corpus import prepare
from peerpulse.topics.epochs import choose_calendar

TRIBUTES = [
    ("Sam_K77", "Thanks all, write to sam.k@mail.example if the pump class moves."),
    ("leaver", "My axolotl watches me count carbohydrates."),
    ("ann", "I am so sorry to tell you that @Sam_K77 died yesterday."),
    ("bo", "Rest in peace @Sam_K77, you were so kind to me."),
    ("cy", "Does anyone know when @Sam_K77's funeral will be?"),
]
DESIGN = {"protocol": {"folds": 2}, "runs": [{"features": ["tfidf"], "learners": ["logistic", "naive-bayes"]}]}


def write_inputs():
    rows = [
        {"id": f"m{n}", "author": author, "time": f"2024-03-0{n + 1}T09:00:00+00:00", "body": text}
        for n, (author, text) in enumerate(TRIBUTES)
    ]
    posts = pl.concat([forum(70), pl.DataFrame(rows)], how="diagonal")
    Path("posts.csv").write_text(posts.write_csv() + "too,many,,,,,,,,,,,fields\n", encoding="utf-8")
    with Path("pages.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for number, url in enumerate(posts["body"].str.extract(r"(https://\S+)").drop_nulls().unique().sort()[:-2]):
            paragraphs = "".join(
                f"<p>Part {n} of guide {number} to insulin storage says what to do, when and why it matters.</p>"
                for n in range(12)
            )
            html = f"<html><title>Guide {number}</title><article>{paragraphs}</article></html>".encode()
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(html), http_headers=head))


def make_study():
    study = pp.Study("study")
    study.import_files("posts.csv")
    study.forget(authors=["leaver"])
    study.import_files(write_later())
    study.analyze(fast=True)
    study.normalise()
    study.find_concepts()
    study.links(warc="pages.warc")
    study.topics()
    study.rename_topic(1, "Our own name")
    study.add_codebook(Codebook("kind", {"new": "Lately diagnosed", "old": "Anything else"}, False, "post"))
    study.sample(size=120)
    drawn = study.table("samples").join(study.table("posts"), left_on="post_id", right_on="id", maintain_order="left")
    codes = [("new" if name == "Newly diagnosed" else "old",) for name in drawn["forum"]]
    first = [Label(post, None, "model a", code) for post, code in zip(drawn["post_id"], codes, strict=True)]
    second = [Label(each.post_id, None, "model b", ("new",), note="A guess") for each in first[:20]]
    LabelStore(study.folder).record("kind", [*first, *second], "synthetic")
    LabelStore(study.folder).record("kind", [Label(first[0].post_id, None, "model c", codes[0], True)], "synthetic")
    study.train(fast=True)
    study.classify()
    study.prevalence(by=["year"])
    study.deaths()
    study.review_death("Sam_K77", "confirmed", note="Told by the family")
    study.compare("forum", fast=True)
    study.experiment(DESIGN, save="best")
    Journal(study.key_file, '["bluesky", ["insulin"]]').record({"insulin": "cursor"})
    study.report()
    return study


def write_later():
    """A study that has forgotten anything keeps no rejected row's content, so this file has only the count."""
    lines = [
        json.dumps({"id": f"j{n}", "author": "ann", "text": f"Metformin gave me nausea on day {n}."}) for n in "12"
    ]
    Path("later.jsonl").write_text("\n".join([*lines, "{broken"]) + "\n", encoding="utf-8")
    return "later.jsonl"


def write_expected(study):
    Path("expected/tables").mkdir(parents=True)
    for name in study.tables():
        study.table(name).write_parquet(f"expected/tables/{name}.parquet")
    study.table("posts", identities=True).select("id", "author").write_parquet("expected/authors.parquet")

    posts = study.table("posts").drop_nulls("forum")
    taught, asked = posts.head(100), posts.tail(20)["text"]
    answers = {"texts": asked.to_list()}
    for name, fast in (("default", False), ("fast", True)):
        labels = (taught["forum"] == "Newly diagnosed").replace_strict({True: "new", False: "old"})
        model = pp.Classifier(fast=fast).fit(taught["text"], labels)
        model.save(f"models/{name}")
        answers[name] = {"labels": model.predict(asked).tolist(), "probabilities": model.predict_proba(asked).tolist()}
    Path("expected/classifiers.json").write_text(json.dumps(answers), encoding="utf-8")

    topics = pp.track_topics(posts["text"], posts["time"]).model
    topics.save("models/topics")
    prepared = prepare(posts.select("text", "time"))
    documents = assign(prepared, topics, choose_calendar(prepared["time"]))[0]
    posts.select("text", "time").write_parquet("expected/topic_texts.parquet")
    documents.write_parquet("expected/topic_documents.parquet")


def main(out):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["PEERPULSE_KEYS"] = "keys"
        write_inputs()
        write_expected(make_study())
        for derived in Path("study").rglob("*.html"):
            derived.unlink()
        shutil.rmtree("study/cache", ignore_errors=True)
        with tarfile.open(out, "w:xz") as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
