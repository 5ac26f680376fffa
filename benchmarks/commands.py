"""Every command and public function, start-up included: python benchmarks/commands.py DATA SCRATCH [POSTS...]

Each line runs in a new process, in order, on what the lines before have left. The default model reads a fiftieth of
the posts (at least 300), and a hundredth are labelled (at least 150). Of the collectors, which wait for their services,
one is timed against a server on loopback.
"""

import json
import os
import shlex
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from measuring import measure, peerpulse

SIZES = (300, 100_000)
INPUTS = Path(__file__).resolve().with_name("commands_inputs.py")
COMMANDS = """\
--version
example --fast --study example
models base
collect mastodon diabetes --server {server} --delay 0 --study collected
run ../fiftieth.jsonl --study small
import ../posts.jsonl
analyze --fast
normalise
concepts
topics
code add ../kind.csv
code sample --size 100
code sheets --coder ann --coder bo
code read ../ann.csv --coder ann --random
code read ../bo.csv --coder bo
code agreement
code adjudicate --coder cy
code compare ../coders.csv code other
code progress
train --fast
classify
prevalence --by month
explain 100000000000000007
code column forum --codebook forums
experiment ../labelled.csv --out results --study small
deaths
deceased ../people.csv --out people.xlsx
silver ../people.csv --out units.csv
compare --by forum
report
run --fast
status
export sentences --out sentences.csv
export posts --out posts.xlsx
export posts --out posts.parquet --identities
quote "my blood sugar was high after the new pump"
links --warc ../pages.warc
forget --author member_3 --yes"""
FUNCTIONS = """\
pp.read("../posts.jsonl")
pp.Normaliser("topics")(texts)
pp.Normaliser("paper-003")(texts)
pp.analyze(texts, fast=True)
pp.analyze(fiftieth)
pp.find_concepts(texts)
pp.Classifier().fit(coded["text"], coded["label"]).predict(fiftieth)
pp.Classifier(fast=True).fit(coded["text"], coded["label"]).predict(texts)
pp.prevalence(posts["forum"], sample_predicted=coded["label"], sample_labels=coded["label"].shift(fill_value="food"))
pp.HDP().fit(counts(fiftieth))
pp.track_topics(texts, posts["created_at"])
pp.detect_deaths(posts.select(subject=pl.col("body").str.extract("@(member_[0-9]+)"), time="created_at", text="body").drop_nulls())
pp.compare(texts, posts["forum"], authors=posts["author"], fast=True)
pp.experiment("../labelled.csv", out="experiment")
first_page(pp.Study("study"))"""  # noqa: E501
PRELUDE = """\
import time, warnings, polars as pl, peerpulse as pp
warnings.simplefilter("ignore", pp.PeerpulseWarning)
posts, coded = pl.read_ndjson("../posts.jsonl"), pl.read_csv("../labelled.csv")
texts, fiftieth = posts["body"], pl.read_ndjson("../fiftieth.jsonl")["body"]
def counts(texts):
    from sklearn.feature_extraction.text import CountVectorizer
    return CountVectorizer(stop_words="english").fit_transform(texts)
def first_page(study):  # what `serve` does
    import httpx
    from peerpulse.web.server import Workbench
    with Workbench(study) as workbench:
        while (reply := httpx.get(workbench.url, timeout=600, trust_env=False)).status_code == 503:  # still indexing
            time.sleep(0.2)
        reply.raise_for_status()
"""


def mastodon(statuses: int) -> ThreadingHTTPServer:
    class Timeline(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            below = int(parse_qs(urlsplit(self.path).query).get("max_id", [statuses + 1])[0])
            page = [
                {"id": str(n), "uri": f"https://m.example/{n}", "created_at": "2024-05-01T10:00:00Z"}
                | {"content": f"<p>Day {n} of #diabetes</p>", "visibility": "public", "account": {"acct": f"p{n % 97}"}}
                for n in range(below - 1, max(below - 41, 0), -1)
            ]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

        def log_message(self, *details: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Timeline)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main(data: Path, scratch: Path, posts: int) -> None:
    folder = scratch / str(posts)
    shutil.rmtree(folder / "work", ignore_errors=True)
    (folder / "work").mkdir(parents=True)
    if not (folder / "whole").exists():
        measure(sys.executable, INPUTS, data, folder, posts)
    os.chdir(folder / "work")
    os.environ["PEERPULSE_KEYS"] = str(folder / "work/keys")
    print(f"\n{posts:,} posts")
    for line in COMMANDS.splitlines():
        server = mastodon(posts // 10) if "{server}" in line else None
        words = shlex.split(line.format(server=server and f"http://127.0.0.1:{server.server_port}"))
        alone = "--study" in words or line.startswith(("--", "models", "deceased", "code compare"))
        print(peerpulse(*words, *([] if alone else ["--study", "study"])), line, flush=True)
    for line in FUNCTIONS.splitlines():
        print(measure(sys.executable, "-c", PRELUDE + line), line, flush=True)


if __name__ == "__main__":
    data, scratch = (Path(each).resolve() for each in sys.argv[1:3])
    for size in [int(size) for size in sys.argv[3:]] or SIZES:
        main(data, scratch, size)
