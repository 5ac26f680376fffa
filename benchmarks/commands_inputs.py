"""The files that `commands.py` times on: python benchmarks/commands_inputs.py DATA FOLDER POSTS

The posts are of another seed than `scale.py`'s, in no order, and as JSON lines.
"""

import gzip
import io
import json
import sys
from pathlib import Path

import polars as pl
from synthetic_posts import Community
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def write_inputs(data: Path, folder: Path, count: int) -> None:
    posts = pl.concat(Community(data, count, seed=1).more(count)).sample(fraction=1, shuffle=True, seed=0)
    posts.write_ndjson(folder / "posts.jsonl")
    posts.head(max(300, count // 50)).write_ndjson(folder / "fiftieth.jsonl")

    coded = posts.head(max(150, count // 100)).select("id", code="forum", text="body")
    coded.select("id", "code").write_csv(folder / "ann.csv")
    coded.select("id", pl.col("code").shift(-1).backward_fill().forward_fill()).head(40).write_csv(folder / "bo.csv")
    coded.select("text", label="code").write_csv(folder / "labelled.csv")
    coded.select("code", other=pl.col("code").shift(fill_value="twitter")).write_csv(folder / "coders.csv")
    posts.select(code=pl.col("forum").unique().sort()).write_csv(folder / "kind.csv")
    mentions = posts.select("created_at", handle=pl.col("body").str.extract("@(member_[0-9]+)")).drop_nulls()
    people = mentions.group_by("handle").agg(pl.len(), died=pl.max("created_at").dt.date() - pl.duration(days=1))
    people.sort("len", "handle", descending=True).head(10).drop("len").write_csv(folder / "people.csv")

    with gzip.open(data / "article_pages.jsonl.gz") as lines:
        pages = [json.loads(line)["html"].encode() for line in lines]
    links = posts["body"].str.extract(r"(https://\S+)").drop_nulls().head(max(3, count // 200))
    with (folder / "pages.warc").open("wb") as file:
        writer, head = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        for number, link in enumerate(links):
            page = io.BytesIO(pages[number % len(pages)])
            writer.write_record(writer.create_warc_record(link, "response", page, http_headers=head))
    (folder / "whole").touch()


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
