"""Extraction quality and speed of the whole links path, on saved pages that a server on this machine hands out.

Usage: python benchmarks/links.py DATA_FOLDER

Each page gets a post with a short link that redirects to it. The score is that of scrapinghub's article extraction
benchmark: precision and recall of 4-word shingles, each averaged over pages, and their harmonic mean.
"""

import gzip
import json
import os
import re
import socket
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

import polars as pl

import peerpulse as pp


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def serve(pages):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, _, number = self.path.strip("/").partition("/")
            self.send_response_only({"short": 301, "page": 200}.get(kind, 404))
            self.send_header("Location", f"/page/{number}")
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            if kind == "page":
                self.wfile.write(pages[int(number)]["html"].encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def stay_on(port):
    """A saved page may redirect to its live site, which a benchmark has no business asking."""
    look_up = socket.getaddrinfo

    def only_the_server(host, asked, *more, **options):
        if (host, asked) != ("127.0.0.1", port):
            raise socket.gaierror
        return look_up(host, asked, *more, **options)

    socket.getaddrinfo = only_the_server


def main(data):
    with gzip.open(data / "article_pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        pages = [json.loads(line) for line in lines]
    port = serve(pages)
    stay_on(port)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PEERPULSE_KEYS"] = f"{scratch}/keys"
        numbers = range(len(pages))
        posts = {"id": numbers, "text": [f"Read this http://127.0.0.1:{port}/short/{n}" for n in numbers]}
        pl.DataFrame(posts).write_csv(f"{scratch}/posts.csv")
        study = pp.Study(f"{scratch}/study")
        study.import_files(f"{scratch}/posts.csv")
        start = sum(os.times()[:4])
        print(dict(study.links(allow_private=True, delay=0).rows()))
        seconds = sum(os.times()[:4]) - start
        found = dict(study.table("post_pages").join(study.table("pages"), on="url")["post_id", "text"].rows())
    pairs = [(shingles(found.get(str(n), "")), shingles(page["text"])) for n, page in enumerate(pages)]
    precision = mean((got & true).total() / got.total() for got, true in pairs if got)
    recall = mean((got & true).total() / true.total() for got, true in pairs if true)
    print(f"F1 {2 * precision * recall / (precision + recall):.3f}, precision {precision:.3f}, recall {recall:.3f}")
    print(f"{len(pages) / seconds:.0f} pages per CPU second, with imports, the reading process, the server and storing")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
