"""Each stated limit, just under and just past it, under a memory cap: python benchmarks/limits.py [NAME...]

An input is made in one process and used in another, which is killed if it holds over CAP_GB gigabytes, by
default 3. Linux only.
"""

import gzip
import io
import os
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import psutil

CAP, PATIENCE = 10**9 * float(os.environ.get("CAP_GB", 3)), float(os.environ.get("PATIENCE_SECONDS", 1800))
WORDS = "my sugar was low today and the nurse said to eat "


def word(number):
    return "zq" + "".join(chr(97 + number // 26**place % 26) for place in range(6))


def prose(size):
    return (WORDS * (size // len(WORDS) + 1))[: size - 1] + "x"


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def jsonl(value):
    write("in.jsonl", f'{{"text": "First post"}}\n{{"text": "Second post"}}\n{{"text": "Third post", {value}}}\n')


def long_text(size):
    write("in.csv", f"id,text\n1,A short post\n2,{prose(size)}\n")


def nesting(levels):
    jsonl('"a": ' + "[" * (levels - 1) + "]" * (levels - 1))


def long_record(size):
    jsonl(f'"a": "{prose(size - 32)}"')


def columns(count):
    rest = range(count - 1)
    write(
        "in.csv", ",".join(["text", *map(word, rest)]) + "".join(f"\nPost {n}{',1' * len(rest)}" for n in range(2000))
    )


def packed(size):
    Path("in.csv.gz").write_bytes(gzip.compress(b"text\n" + (b"a" * 999 + b"\n") * (size // 1000 - 1)))


def zipped(size):
    with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in.csv", b"text\n" + (b"a" * 9999 + b"\n") * (size // 10_000 - 1))


def files(count):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("posts.csv", "text\nA post\n")
        for number in range(count - 1):
            archive.writestr(f"{number}.png", "")


def workbook(corner, rows):
    """XlsxWriter's workbook, with a sheet that is written far faster than it could."""
    from xlsxwriter import Workbook

    with Workbook(empty := io.BytesIO()) as book:
        book.add_worksheet()
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile("in.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for name in {*parts.namelist()} - {"xl/worksheets/sheet1.xml"}:
            out.writestr(name, parts.read(name))
        with out.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
            sheet.write(f'<worksheet><dimension ref="A1:{corner}"/><sheetData>'.encode())
            for number, cells in enumerate(rows, 1):
                sheet.write(f'<row r="{number}">{cells}</row>'.encode())
            sheet.write(b"</sheetData></worksheet>")


def cell(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def sheet_cells(count):
    height, numbers = -(-count // 50), "<c><v>1</v></c>" * 49
    head = "".join(map(cell, ["text", *map(word, range(49))]))
    workbook(f"AX{height}", (cell(f"Post {n}") + numbers if n else head for n in range(height)))


def workbook_bytes(size):
    height, text = size // 4110, prose(4035)
    workbook(f"A{height}", (cell(f"{n:07} {text}" if n else "text") for n in range(height)))


def thread_page(posts=20, inside="", head=""):
    post = '<div class="post" id="p{0}"><a class="username">ann{0}</a><time datetime="2024-01-05T10:00:00Z"></time>'
    post += '<div class="content"><p>Post {0}: {1}</p></div></div>'
    body = "".join(post.format(number, WORDS * 3) for number in range(posts))
    write("in.html", f"<!doctype html><html><head><title>Thread</title>{head}</head><body>{body}{inside}</body></html>")


def dictionary(size=0, categories=2):
    entries = "".join(f"{word(n)}\t{n % categories + 1:03}\n" for n in range(max(categories, size // 13 - 5)))
    write("in.dic", "%\n" + "".join(f"{n + 1:03}\t{word(n)}\n" for n in range(categories)) + "%\n" + entries)


def vocabulary(size):
    rows = (f"{word(n)} syndrome,{word(n // 3)} disease,condition\n" for n in range(size // 45 - 1))
    write("in.csv", "term,concept,kind\n" + "".join(rows))


def codebook(count):
    write("in.csv", "code,definition\n" + "".join(f"{word(n)},What it means\n" for n in range(count)))


def label_rows(count):
    write("in.csv", "id,code\n" + "".join(f"p{n},yes\n" for n in range(count)))


def nothing(size):
    pass


def texts(count):
    return [f"{WORDS[n % 7 * 3 :]} {word(n % 5000)} {('good', 'bad')[n % 2]}" for n in range(count)]


def imported(size):
    import peerpulse as pp

    (result,) = pp.Study("study").import_files(*Path().glob("in.*"))
    if result.rejected:
        raise pp.PeerpulseError(f"Row rejected: {result.rejected}")


def study_of(count):
    import polars as pl

    import peerpulse as pp

    pl.DataFrame({"id": range(count), "text": texts(count)}).write_csv("posts.csv")
    (study := pp.Study("study")).import_files("posts.csv")
    return study


def compared(groups=2, **options):
    import peerpulse as pp

    pp.compare(texts(groups * 20), [word(n % groups) for n in range(groups * 20)], models=False, **options)


def concepts(size):
    import peerpulse as pp

    pp.find_concepts(texts(100), "in.csv")


def answers(size):
    from peerpulse.coding.tables import Columns
    from peerpulse.pipeline.coding_files import read_answers

    read_answers(Path("in.csv"), Columns(None, None, None))


def trained(count):
    import peerpulse as pp

    pp.Classifier(fast=True, self_training=False).fit(texts(count), ["ab"[n % 2] for n in range(count)])


def experimented(count, **run):
    import polars as pl

    import peerpulse as pp

    pl.DataFrame({"id": range(count), "text": texts(count), "label": [n % 2 for n in range(count)]}).write_csv("l.csv")
    design = {"protocol": {"folds": 2}, "runs": [{"features": ["tfidf"], "learners": ["naive-bayes"], **run}]}
    pp.experiment("l.csv", design, out="out")


def trials(count):
    """The majority baseline is one of them."""
    experimented(100, vary={"alpha": [1 + n / count for n in range(count - 1)]})


def long_posts(size):
    import numpy as np
    import polars as pl

    count, random = size // 1000, np.random.default_rng(0)
    drawn = random.integers(0, 100, (count, 111)) + 100 * random.integers(0, 30, (count, 1))
    words = pl.Series([word(n) for n in range(3000)]).gather(drawn.ravel()).reshape(drawn.shape).arr.join(" ")
    time = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(count) % 360)
    pl.select(text=words + " z", time=time).write_csv("in.csv")


def recipe(size):
    import peerpulse as pp

    imported(size)
    pp.Study("study").topics(method="recipe", epoch="30d", step="30d")


def epochs(count):
    from datetime import UTC, datetime, timedelta

    import peerpulse as pp

    start = datetime(2005, 1, 1, tzinfo=UTC)
    pp.track_topics(texts(count), [start + timedelta(days=n) for n in range(count)], epoch="1d", step="1d")


def tokens(count):
    import numpy as np
    from scipy import sparse

    import peerpulse as pp

    places = np.arange(count) // 100, np.random.default_rng(0).integers(0, 20_000, count)
    pp.HDP(sweeps=1).fit(sparse.csr_array((np.ones(count, np.int32), places)))


def linked_page(size=0, elements=100):
    import polars as pl
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    import peerpulse as pp

    url, each = "https://news.example/page", max(60, size // (elements - 5) - 7)
    html = "".join(f"<p>{n:06} {prose(each - 7)}</p>" for n in range(elements - 5))
    with Path("pages.warc").open("wb") as file:
        writer, head = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        page = io.BytesIO(f"<html><title>Page</title><article>{html}</article></html>".encode())
        writer.write_record(writer.create_warc_record(url, "response", page, http_headers=head))
    pl.DataFrame({"text": [f"See {url}"]}).write_csv("posts.csv")
    (study := pp.Study("study")).import_files("posts.csv")
    if (outcome := study.links(warc="pages.warc").item(0, 0)) == "too large":
        raise pp.PeerpulseError(outcome)


def http_body(size):
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from loopback import Reply, serving

    import peerpulse as pp

    with serving() as server:
        server.routes["/latest.json"] = Reply({"topic_list": {"topics": []}, "padding": "a" * (size - 100)})
        pp.Study("study").collect("discourse", server.url, delay=0)


def request(size):
    import httpx

    import peerpulse as pp
    from peerpulse.web.server import Workbench

    with Workbench(study_of(10)) as bench:
        origin = {"Origin": f"http://{httpx.URL(bench.url).netloc.decode()}"}
        form = {"quote": "my sugar was low", "padding": "a" * (size - 100)}
        reply = httpx.post(f"{bench.url}quote", data=form, headers=origin, timeout=120, trust_env=False)
    if reply.status_code == 413:
        raise pp.PeerpulseError(reply.reason_phrase)
    reply.raise_for_status()


def cases():
    """Each name leads to the limit, how far past it to go, how to make the input, and how to use it."""
    from peerpulse.sources import limits
    from peerpulse.text.concepts.table import MOST_BYTES as VOCABULARY_BYTES

    return {
        "text": (limits.TEXT_CHARS, 1, long_text, imported),
        "nesting": (limits.NESTING, 1, nesting, imported),
        "record": (limits.RECORD_CHARS, 10, long_record, imported),
        "columns": (limits.COLUMNS, 1, columns, imported),
        "gzip": (limits.UNPACKED_BYTES, 10**7, packed, imported),
        "zip": (limits.UNPACKED_BYTES, 20_000, zipped, imported),
        "files": (limits.FILES, 1, files, imported),
        "sheet-cells": (limits.SHEET_CELLS, 1, sheet_cells, imported),
        "workbook-bytes": (limits.WORKBOOK_BYTES, 10**7, workbook_bytes, imported),
        "page-bytes": (64_000_000, 10**6, lambda n: thread_page(inside=image(n - 20_000)), imported),
        "page-elements": (200_000, 100, lambda n: thread_page(n // 5 - 2), imported),
        "page-depth": (2048, 20, lambda n: thread_page(inside="<div>" * (n - 5)), imported),
        "link-bytes": (5_000_000, 10**5, nothing, lambda n: linked_page(n - 100)),
        "link-elements": (50_000, 10, nothing, lambda n: linked_page(elements=n)),
        "http-body": (20_000_000, 1000, nothing, http_body),
        "workbench-request": (200_000, 1000, nothing, request),
        "quote": (500, 1, nothing, lambda n: study_of(1000).check_quote(" ".join((WORDS.split() * n)[:n]))),
        "dictionary-bytes": (20_000_000, 1000, dictionary, lambda n: compared(dictionary="in.dic")),
        "categories": (500, 1, lambda n: dictionary(0, n), lambda n: compared(dictionary="in.dic")),
        "groups": (100, 1, nothing, compared),
        "vocabulary": (VOCABULARY_BYTES, 1000, vocabulary, concepts),
        "codes": (500, 1, codebook, lambda n: study_of(10).add_codebook("in.csv")),
        "sample": (200_000, 1, nothing, lambda n: study_of(n + 10).sample("themes", size=n)),
        "label-rows": (2_000_000, 1, label_rows, answers),
        "epochs": (5000, 5, nothing, epochs),
        "recipe": (200_000_000, 10**6, long_posts, recipe),
        "trials": (2000, 1, nothing, trials),
        "tokens": (2**24, 1, nothing, tokens),
        "experiment-labels": (200_000, 1, nothing, experimented),
        "training-labels": (50_000, 1, nothing, trained),
    }


def image(size):
    return f'<img src="data:image/png;base64,{"A" * size}">'


def watched(folder, *arguments):
    """The outcome, peak megabytes and CPU seconds of one stage."""
    private = {"PEERPULSE_KEYS": f"{folder}/keys"}
    line, start, peak, stopped = [sys.executable, Path(__file__).resolve(), *arguments], time.monotonic(), 0, None
    with tempfile.TemporaryFile("w+") as said:
        process = psutil.Popen(line, cwd=folder, env=os.environ | private, stdout=said, stderr=said)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            try:
                family = [*process.children(recursive=True), process]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                if peak > CAP or time.monotonic() - start > PATIENCE:
                    stopped = "OVER THE CAP" if peak > CAP else "UNFINISHED"
                    for each in family:
                        each.kill()
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.1)
        said.seek(0)
        last = ["", *said.read().splitlines()][-1][:130]
    _, status, usage = ended
    outcome = stopped or (f"FAILED: {last}" if status else last)
    return outcome, max(peak, usage.ru_maxrss * 1024) / 1e6, usage.ru_utime + usage.ru_stime


def stage(what, name, size):
    from peerpulse.errors import PeerpulseError

    warnings.simplefilter("ignore")
    try:
        cases()[name][2 if what == "--make" else 3](int(size))
        print("works")
    except PeerpulseError as error:
        print(f"refused: {error}")


def main(names):
    known, wrong = cases(), 0
    for name in names or known:
        limit, step, make, _ = known[name]
        for size, expected in ((limit, "works"), (limit + step, "refused")):
            with tempfile.TemporaryDirectory() as folder:
                if make is not nothing:
                    subprocess.run(
                        [sys.executable, Path(__file__).resolve(), "--make", name, str(size)],
                        cwd=folder,
                        check=True,
                        stdout=subprocess.DEVNULL,
                    )
                outcome, megabytes, seconds = watched(folder, "--use", name, str(size))
            wrong += not outcome.startswith(expected)
            print(f"{name:18}{size:14,}{megabytes:6.0f} MB{seconds:7.1f} CPU s  {outcome}", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    stage(*sys.argv[1:]) if sys.argv[1:2] in (["--make"], ["--use"]) else main(sys.argv[1:])
