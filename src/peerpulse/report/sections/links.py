"""The most linked domains, and what became of the links if they were followed."""

import polars as pl

from peerpulse.frames import by_shares
from peerpulse.links.domains import SHORTENERS, domains
from peerpulse.pipeline import links, tables
from peerpulse.report import charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section, Table
from peerpulse.report.privacy import GAPS, TOO_FEW, voices
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Links"
_MOST_DOMAINS = 15
_OTHER_NAMES = {"youtu.be": "youtube.com", "redd.it": "reddit.com", "old.reddit.com": "reddit.com"}
_ENOUGH = pl.col("authors") >= MIN_AUTHORS
_REACH = {"posts": pl.len(), "authors": voices()}
_METHOD = (
    "Links were followed through their redirects, obeying robots.txt, and each page's main text was extracted with"
    " trafilatura (Barbaresi 2021). Error, consent and parked pages were counted as failures."
)


def build(source: Source) -> Section:
    followed = source.folder.has("link_outcomes")
    shared = shared_links(source, followed)
    if shared.is_empty():
        return Section.missing(TITLE, "None of these posts has a link.")
    if not _has_enough_voices(shared):
        return Section.missing(TITLE, TOO_FEW)
    linking = shared["post"].n_unique()
    counted = shared.select("post", "domain", "author").drop_nulls("domain")
    top = by_shares(counted, pl.col("domain"), lambda some: some.unique().group_by("domain").agg(**_REACH)).filter(
        _ENOUGH
    )
    top = top.sort("posts", "domain", descending=[True, False]).head(_MOST_DOMAINS)
    blocks: list[Block] = [_chart(top) if len(top) else Note(f"No domain is linked by {MIN_AUTHORS} or more authors.")]
    short = shared.filter(pl.col("domain").is_in(SHORTENERS), reason=links.NOT_FOLLOWED)
    if _has_enough_voices(short):
        blocks.append(Note("Short links count under their shortener until “peerpulse links” has followed them."))
    if followed:
        blocks.append(_outcomes(shared))
    named = ", ".join(f"{name} ({posts:,} posts)" for name, posts, _ in top.head(3).rows())
    return Section(
        TITLE,
        f"{linking:,} posts ({linking / len(source.posts):.0%}) have a link.",
        blocks,
        [f"Posts link most often to {named}."] if named else [],
        [_METHOD] if followed else [],
    )


def shared_links(source: Source, followed: bool) -> pl.DataFrame:
    """A row per link in a post. One that was followed counts for the domain where it ended."""
    rows = tables.urls(source.folder).rename({"url": "link"})
    if followed:
        rows = rows.join(source.folder.scan("link_outcomes"), on=["post_id", "link"], how="left")
    else:
        rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ("url", "domain", "reason"))
    shared = rows.select(
        post=pl.col("post_id").hash(),
        link=pl.col("link").hash(),
        domain=pl.coalesce("domain", domains(pl.col("link"))).replace(_OTHER_NAMES),
        reason=pl.when(pl.col("url").is_null()).then(pl.col("reason").fill_null(links.NOT_FOLLOWED)),
    )
    return shared.collect(engine="streaming").join(source.posts.select("post", "author"), on="post")


def _has_enough_voices(shared: pl.DataFrame) -> bool:
    return bool(shared.select("post", "author").unique("post").select(voices()).item() >= MIN_AUTHORS)


def _chart(top: pl.DataFrame) -> Chart:
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [charts.plain(name) for name in top["domain"]],
        "x": top["posts"].to_list(),
        "marker": {"color": charts.ACCENT},
        "hovertext": [f"{charts.plain(name)}<br>{posts:,} posts, {by:,} authors" for name, posts, by in top.rows()],
        "hoverinfo": "text",
    } | charts.keyed(top, "domain")
    axes = {"xaxis": {"tickformat": ",d"}, "yaxis": charts.category_axis(top["domain"].to_list())}
    caption = f"Posts that link to each domain. Only domains that at least {MIN_AUTHORS} authors link to."
    figure = charts.figure([bars], 50 + 28 * len(top), **axes)
    return Chart("The most linked domains", caption, figure, top, behind=Behind({"domain": "domain"}))


def _outcomes(shared: pl.DataFrame) -> Table:
    outcome = pl.col("reason").fill_null("led to a page")
    per_post = shared.group_by(outcome, "post").agg(pl.col("author").first())
    heard = per_post.group_by("reason").agg(authors=voices()).filter(_ENOUGH)
    counts = shared.group_by(outcome).agg(Links=pl.col("link").n_unique()).join(heard, on="reason", how="semi")
    ordered = counts.sort("Links", "reason", descending=[True, False]).rename({"reason": "Outcome"})
    return Table("What became of the links", f"Distinct links. {GAPS}", ordered)
