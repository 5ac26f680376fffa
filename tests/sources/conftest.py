from collections import Counter
from types import SimpleNamespace

import polars as pl
import pytest

from peerpulse.sources.options import ReadOptions
from peerpulse.sources.reader import read_batches


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Writes text or bytes to a file and reads it, with its batches added up."""

    def load(content, name="posts.csv", rows=20_000, **options):
        path = tmp_path_factory.mktemp("source") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        batches = list(read_batches(path, ReadOptions(**options), rows))
        posts = pl.concat([batch.posts for batch in batches], how="diagonal")
        rejected = pl.concat([batch.rejected for batch in batches])
        return SimpleNamespace(
            path=path,
            batches=batches,
            posts=posts,
            texts=posts["text"].to_list(),
            ids=posts["id"].to_list(),
            times=[time and time.replace(tzinfo=None).isoformat(" ") for time in posts["time"]],
            rejected=rejected,
            reasons=rejected.select("row", "reason").rows(),
            format=batches[-1].format,
            columns=batches[-1].columns,
            notes=sum((Counter(batch.notes) for batch in batches), Counter()),
        )

    return load
