"""The links step, as it is stored.

Fetching adds units that hold `visits` (a row per address asked for) and `pages`. From those and the posts, with no
network, come `link_outcomes` and `post_pages`.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

import polars as pl

from peerpulse.links.domains import domains
from peerpulse.links.visits import Visit, chain
from peerpulse.pipeline import tables
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.folder import StudyFolder

STEP, FETCH_STEP = "links", "fetch"
NOT_FOLLOWED = "not followed"
VISIT_COLUMNS = ("address", "redirect", "page", "reason", "detail")


def stored_pages(folder: StudyFolder) -> pl.DataFrame:
    columns = {"url": pl.String, "digest": pl.String}
    return folder.scan("pages").select(*columns).collect() if folder.has("pages") else pl.DataFrame(schema=columns)


def known_visits(folder: StudyFolder) -> dict[str, Visit]:
    """The latest visit to each address, unless its page was in a part that has since been lost."""
    if not folder.has("visits"):
        return {}
    held = pl.col("page").is_in(stored_pages(folder)["url"].implode())
    rows = folder.scan("visits").filter(pl.col("page").is_null() | held).sort("time").select(VISIT_COLUMNS).collect()
    return {row[0]: Visit(*row) for row in rows.iter_rows()}


def match_posts(folder: StudyFolder, progress: Progress) -> None:
    """Bring the outcomes up to date with the posts, and drop every visit and page that no post leads to any more."""
    with folder.writing():
        if not folder.catalogue.units(FETCH_STEP) or is_current(folder):
            return
        ends, needed = _ends(folder)
        _prune(folder, needed, ends["url"].drop_nulls())
        unit = Unit("all", _fingerprint(folder), partial(_per_post, tables.urls(folder), ends))
        execute(folder, STEP, [unit], progress, title="Matching posts to pages")


def is_current(folder: StudyFolder) -> bool:
    return [unit.fingerprint for unit in folder.catalogue.units(STEP)] == [_fingerprint(folder)]


def state(folder: StudyFolder) -> StepState | None:
    if not folder.catalogue.units(FETCH_STEP):
        return None
    summary = f"{sum(part.rows for part in folder.catalogue.parts('pages')):,} pages"
    if not is_current(folder):
        return StepState(STEP, summary, "run `peerpulse links` to take in the latest posts")
    (unit,) = folder.catalogue.units(STEP)
    left = unit.details["outcomes"].get(NOT_FOLLOWED)
    summary += f" from {sum(unit.details['outcomes'].values()):,} links"
    return StepState(STEP, summary, f"{left:,} links not followed" if left else None)


def _fingerprint(folder: StudyFolder) -> str:
    return fingerprint(contents(folder, "posts", "visits", "pages"))


def _ends(folder: StudyFolder) -> tuple[pl.DataFrame, pl.Series]:
    """Where each distinct link ends, and every address on the way."""
    from peerpulse.http.messages import FetchError
    from peerpulse.links.addresses import canonical

    visits, needed, rows = known_visits(folder), set[str](), []
    for link in tables.urls(folder).select(pl.col("url").unique()).collect(engine="streaming").to_series():
        try:
            steps = chain(canonical(link), visits)
        except FetchError as error:
            steps = [Visit(link, reason=error.reason)]
        needed.update(step.address for step in steps)
        end = steps[-1]
        rows.append((link, end.address, end.page, end.reason or (None if end.page else NOT_FOLLOWED), end.detail))
    schema = dict.fromkeys(("link", "reached", "url", "reason", "detail"), pl.String)
    return pl.DataFrame(rows, schema, orient="row"), pl.Series(list(needed), dtype=pl.String)


def _prune(folder: StudyFolder, addresses: pl.Series, urls: pl.Series) -> None:
    for table, column, wanted in (("visits", "address", addresses), ("pages", "url", urls)):
        if not folder.has(table):
            continue
        unwanted = folder.scan(table).select(column).filter(~pl.col(column).is_in(wanted.implode())).collect()
        gone = pl.col(column).is_in(unwanted.to_series().implode())
        for unit in folder.catalogue.units(FETCH_STEP):
            if unwanted.is_empty() or table not in unit.parts:
                continue
            rows = folder.scan_parts([unit.parts[table]])
            if rows.select(gone.any()).collect().item():
                part = folder.write_part(table, rows.filter(~gone).collect())
                folder.catalogue.commit(FETCH_STEP, replace(unit, parts=unit.parts | {table: part}))


def _per_post(links: pl.LazyFrame, ends: pl.DataFrame) -> Output:
    named = ends.lazy().with_columns(domain=domains(pl.col("reached")))
    outcomes = links.rename({"url": "link"}).join(named, on="link", maintain_order="left").collect()
    post_pages = outcomes.select("post_id", "url").drop_nulls().unique(maintain_order=True)
    details = {"outcomes": Counter(ends["reason"].fill_null("page"))}
    return Output({"link_outcomes": outcomes, "post_pages": post_pages}, details)
