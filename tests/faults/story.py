"""Every command that writes, in an order in which each works on what the ones before have left. All is synthetic."""

import gzip
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from loopback import Reply, Server
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter
from xlsxwriter import Workbook

from peerpulse.example.forum import forum
from peerpulse.sources.source import zstd

CUT_FORMATS = ("csv", "jsonl", "json", "csv.gz", "jsonl.zst", "parquet", "xlsx", "zip", "large.csv.gz")
_DESIGN = 'protocol.folds = 2\n[[runs]]\nfeatures = ["tfidf"]\nlearners = ["logistic", "naive-bayes"]\n'
_TRIBUTES = ["I am so sorry to tell you that @sam_k died yesterday", "Rest in peace @sam_k, you were so kind to me"]


@dataclass(frozen=True)
class Step:
    name: str
    line: str
    kept: bool = True  # whether later steps build on it
    repeatable: bool = True  # `code sample`, run twice, draws two samples
    rewrites: bool = False  # `forget` removes and rewrites finished work on purpose


def steps(url):
    def step(name, arguments="", command=None, **options):
        return Step(name, f"{command or name} {arguments} --study study", **options)

    return [
        step("import large", "../inputs/large.csv", "import", kept=False),
        step("example", "--fast", kept=False),
        step("run", "../inputs/first.csv --fast", kept=False),
        step("import", "../inputs/first.csv ../inputs/second.jsonl ../inputs/mentions.csv"),
        step("collect", f"discourse {url} --delay 0"),
        step("analyze", "--fast"),
        step("normalise"),
        step("concepts"),
        step("links", "--warc ../inputs/pages.warc"),
        step("topics", "--name 1=Ours"),
        step("code add", "../inputs/kind.csv"),
        step("code sample", "--size 60", repeatable=False),
        step("code sheets", "--coder ann --coder bo"),
        step("code read", "../inputs/labels.csv --coder ann"),
        step("code column", "kind --coder bo --random", kept=False),
        step("code read again", "../inputs/doubts.csv --coder bo", "code read"),
        step("code adjudicate", "--coder cy"),
        step("train", "--fast --no-self-training --out model"),
        step("classify"),
        step("prevalence"),
        step("deaths"),
        step("deaths confirm", "--confirm sam_k", "deaths"),
        Step("deceased", "deceased ../inputs/people.csv --out people.xlsx"),
        step("silver", "../inputs/people.csv --out units.csv"),
        step("compare", "--by forum --fast"),
        step("experiment", "--design ../inputs/design.toml --save best"),
        step("report"),
        *(step(f"export {kind}", f"sentences --out out.{kind}", "export") for kind in ("csv", "xlsx", "parquet")),
        step("forget", "--author member0 --yes", kept=False, rewrites=True),
        Step("models", "models base", kept=False),
    ]


def write_inputs(folder):
    folder = Path(folder)
    folder.mkdir()
    posts = forum(30).unique("id", maintain_order=True)
    posts = posts.with_columns(
        kind=pl.when(pl.col("forum") == "Newly diagnosed").then(pl.lit("new")).otherwise(pl.lit("old"))
    )
    (folder / "first.csv").write_text(
        posts.head(100).write_csv() + "too,many" + ",fields" * 20 + "\n", encoding="utf-8"
    )
    posts.slice(100).write_ndjson(folder / "second.jsonl")
    mentions = [
        ("2024-01-05", "Thanks for all the help that you gave me, @sam_k"),
        *(("2024-03-05", t) for t in _TRIBUTES),
    ]
    rows = [(f"m{n}", f"friend{n}", f"{day} 09:00", text) for n, (day, text) in enumerate(mentions)]
    pl.DataFrame(rows, ["id", "author", "time", "text"], orient="row").write_csv(folder / "mentions.csv")
    (folder / "people.csv").write_text("handle,died\nsam_k,2024-03-03\n")
    (folder / "kind.csv").write_text("code,definition\nnew,Lately diagnosed\nold,Anything else\n")
    (folder / "design.toml").write_text(_DESIGN)
    labels = posts.filter(pl.col("body") != "[deleted]").select("id", code="kind")
    labels.write_csv(folder / "labels.csv")
    labels.head(8).with_columns(pl.col("code").replace({"new": "old", "old": "new"})).write_csv(folder / "doubts.csv")
    _write_pages(folder / "pages.warc", posts["body"].str.extract(r"(https://\S+)").drop_nulls().unique().sort())

    number = pl.int_range(45_000).cast(pl.String)
    large = pl.select(id=number, text="This is post number " + number + ", of a file that takes several batches.")
    large.write_csv(folder / "large.csv")
    (folder / "whole.large.csv.gz").write_bytes(gzip.compress(large.write_csv().encode()))
    _write_formats(folder, posts.select("id", "author", "time", "body"))


def _write_pages(path, urls):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for number, url in enumerate(urls):
            advice = f"of guide {number} to insulin storage says what to do, when to do it and why it matters."
            text = "".join(f"<p>Part {part} {advice}</p>" for part in range(12))
            html = io.BytesIO(f"<html><title>Guide {number}</title><article>{text}</article></html>".encode())
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            writer.write_record(writer.create_warc_record(url, "response", html, http_headers=head))


def _write_formats(folder, posts):
    table, lines = posts.write_csv().encode(), posts.write_ndjson().encode()
    contents = {"csv": table, "jsonl": lines, "json": posts.write_json().encode()}
    for kind, content in (contents | {"csv.gz": gzip.compress(table), "jsonl.zst": zstd.compress(lines)}).items():
        (folder / f"whole.{kind}").write_bytes(content)
    posts.write_parquet(folder / "whole.parquet")
    with Workbook(folder / "whole.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([posts.columns, *posts.rows()]):
            sheet.write_row(number, 0, row)
    with zipfile.ZipFile(folder / "whole.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("posts.csv", table)


def discourse():
    """A forum of six topics, on a loopback port."""

    def post(topic, number):
        made = {"id": topic * 10 + number, "topic_id": topic, "post_number": number, "username": f"poster{number}"}
        return made | {"created_at": f"2024-0{topic}-01T10:00:0{number}Z", "cooked": f"<p>Note {number} on pumps</p>"}

    def answer(asked):
        if asked.path.startswith("/latest"):
            times = {
                topic: dict.fromkeys(("created_at", "bumped_at"), post(topic, 1)["created_at"])
                for topic in range(6, 0, -1)
            }
            topics = [{"id": topic, "highest_post_number": 3, "posts_count": 3} | times[topic] for topic in times]
            return Reply({"topic_list": {"topics": topics}})
        if not asked.path.startswith("/t/"):
            return Reply(status=404)
        topic = int(asked.path.removesuffix(".json").split("/")[2])
        posts = [post(topic, number) for number in (1, 2, 3)]
        stream = {"posts": posts, "stream": [each["id"] for each in posts]}
        return Reply({"id": topic, "title": f"Title {topic}", "post_stream": stream})

    server = Server()
    server.routes["*"] = answer
    return server
