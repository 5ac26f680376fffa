"""Working out what a request to forget reaches: the chosen posts, reposts of them, and what others' posts repeat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from peerpulse.pipeline.forgetting_request import Request
from peerpulse.progress import Progress
from peerpulse.sources.columns import is_account_column
from peerpulse.study import forgetting
from peerpulse.study.catalogue import Part
from peerpulse.study.folder import StudyFolder
from peerpulse.study.mentions import GAP, Names
from peerpulse.study.passages import BETWEEN_WORDS, THREAD, Passages, length, without, wording
from peerpulse.text.accounts import account
from peerpulse.text.sentences import split_sentences

# Columns that may repeat another post, such as a thread's title on each reply.
_REPEATS_A_POST = re.compile(r"quot|title|subject|headline|text|body|content|message|slug|link|url", re.IGNORECASE)
_OF_SOMEONE_ELSE = re.compile(r"repl|parent|mention|recipient|quot|tweet|repost|reblog|thread|edit|(?:^|[\W_])to", re.I)
_IS_REPOST = pl.col("is_repost").fill_null(False)
_WHOLE_LINE = length() == pl.col("words")
_LONG_PASSAGE, _QUOTE_IN_THREAD = 8, 5  # words
_STOCK_THREADS = 5


@dataclass(frozen=True)
class Change:
    """What happens to one part of posts: the ids that are `gone`, and other posts as they are to be."""

    gone: pl.Series
    edited: pl.DataFrame


@dataclass(frozen=True)
class Survey:
    request: Request
    names: Names
    passages: Passages
    changes: dict[Part, Change]
    reposts: list[str]
    resplit: list[str]  # edited posts whose sentences are no longer numbered as before

    @property
    def gone(self) -> list[str]:
        return [post for change in self.changes.values() for post in change.gone]

    def clean(self, texts: pl.Series) -> pl.Series:
        """For texts that are not posts, such as pages and notes."""
        return self.names.out_of(self.passages.out_of(texts))


def survey(folder: StudyFolder, request: Request, progress: Progress, typed: list[str]) -> Survey:
    """`typed` has the accounts' names as given, which the key may lack. Nothing is written."""
    parts = folder.catalogue.parts("posts")
    if not parts:
        return Survey(request, Names([*request.accounts, *typed]), Passages([], pl.Series()), {}, [], [])
    posts = folder.scan("posts")
    stored = [*request.accounts, *_other_names(posts, request)]
    spellings = [*stored, *forgetting.identities_of(folder, stored), *typed]
    names = Names([*spellings, *forgetting.addresses_of(folder, Names(spellings))])
    threads = _shared_threads(posts, request)
    # What they merely passed on is someone else's.
    own = (folder.scan_parts([part]).filter(request.chosen, ~_IS_REPOST) for part in parts)
    passages = Passages((some.select("id", "thread_id", "time", "text").collect() for some in own), threads)
    pasted = _pasted(folder, request, passages, threads)

    changes, reposts, resplit = {}, [], []
    with progress.task("Looking for traces", len(parts)) as advance:
        for part in parts:
            rows = folder.scan_parts([part]).collect()
            chosen, others = rows.filter(request.chosen)["id"], rows.filter(~request.chosen)
            passed_on = _reposts(others, passages)
            before = others.filter(~pl.col("id").is_in(passed_on.implode()))
            after = names.out_of_posts(_unquoted(before, passages, pasted, threads))
            differs = before.to_struct().ne_missing(after.to_struct())
            if len(chosen) or len(passed_on) or differs.any():
                changes[part] = Change(pl.concat([chosen, passed_on]), after.filter(differs))
                reposts += passed_on.to_list()
                resplit += _resplit(before.filter(differs), after.filter(differs))
            advance(1)
    return Survey(request, names, passages, changes, reposts, resplit)


def _other_names(posts: pl.LazyFrame, request: Request) -> Iterator[str]:
    """The accounts' display names, numbers and addresses: what a column of such things holds for them alone."""
    for name, kind in posts.collect_schema().items() if request.accounts else ():
        if kind == pl.String and name != "author" and is_account_column(name) and not _OF_SOMEONE_ELSE.search(name):
            value = pl.selectors.by_name(name).as_expr().str.to_lowercase().alias("value")
            theirs = posts.filter(request.by_account).select(value).drop_nulls().unique()
            others = posts.filter(~request.by_account)
            taken = pl.concat([others.select(value), others.select(value=account(pl.col("author")))])
            yield from theirs.join(taken.unique(), on="value", how="anti").collect(engine="streaming")["value"]


def _shared_threads(posts: pl.LazyFrame, request: Request) -> pl.Series:
    theirs = posts.filter(request.chosen).select(thread=pl.concat_list("thread_id", "id")).explode("thread").unique()
    others = posts.filter(~request.chosen).select(THREAD)
    return others.join(theirs, on="thread", how="semi").unique().collect(engine="streaming").to_series()


def _reposts(posts: pl.DataFrame, passages: Passages) -> pl.Series:
    reposts = posts.filter(_IS_REPOST)
    texts = reposts["text"].str.replace(r"^RT @\S+\s*", "")
    shared = passages.anywhere(texts).group_by("row").agg(words=length().sum())
    total = texts.str.split("\n").list.join(" ").str.count_matches(r"[^\W_]+").gather(shared["row"])
    return reposts["id"].gather(shared.filter(shared["words"] > 0.75 * total)["row"])


def _pasted(folder: StudyFolder, request: Request, passages: Passages, threads: pl.Series) -> pl.DataFrame:
    """Long passages that a later post of the thread repeats with no mark of quotation, by `id`.

    People also write alike by chance, so wording that was in the study earlier, or is in many threads, stays.
    """
    others = [folder.scan_parts([part]).filter(~request.chosen) for part in folder.catalogue.parts("posts")]
    columns, found = ["id", "text", THREAD, pl.col("time").dt.epoch()], []
    for some in others:
        posts = some.filter(THREAD.is_in(threads.implode())).select(columns).collect()
        shared = passages.in_thread(posts["text"], posts["thread"]).filter(length() >= _LONG_PASSAGE)
        found.append(shared.with_columns(id=posts["id"].gather(shared["row"]), wording=wording(posts["text"], shared)))
    pasted = pl.concat(found)
    if pasted.is_empty():
        return pasted
    spelt = " " + pl.col("text").str.to_lowercase().str.replace_all(BETWEEN_WORDS, " ") + " "
    held = spelt.str.extract_many(pasted["wording"].unique().implode(), overlapping=True)
    uses = pl.concat(
        some.select(columns).select("thread", "time", wording=held).explode("wording").drop_nulls("wording").collect()
        for some in others
    )
    uses = uses.group_by("wording").agg(first=pl.min("time"), threads=pl.n_unique("thread"))
    stock = (pl.col("first") < pl.col("since")) | (pl.col("threads") >= _STOCK_THREADS)
    return pasted.join(uses, on="wording", how="left").filter(~stock.fill_null(False))


def _unquoted(posts: pl.DataFrame, passages: Passages, pasted: pl.DataFrame, threads: pl.Series) -> pl.DataFrame:
    """A cell that quotes goes whole. From a post's own text, only the passage goes."""
    here = pasted.drop("row").join(posts.select("id").with_row_index("row"), on="id")
    columns = [without(posts["text"], here)]
    thread = posts.select(THREAD).to_series()
    elsewhere = ~thread.is_in(threads.implode())
    for cells in posts.select(pl.col(pl.String).exclude("text")):
        if _REPEATS_A_POST.search(cells.name):
            near = passages.in_thread(cells.set(elsewhere, None), thread)
            far = passages.anywhere(cells)
            rows = [
                near.filter(_WHOLE_LINE | (length() >= _QUOTE_IN_THREAD))["row"],
                far.filter((length() >= _LONG_PASSAGE) | (_WHOLE_LINE & (length() >= _QUOTE_IN_THREAD)))["row"],
            ]
            columns.append(cells.clone().scatter(pl.concat(rows).unique().sort(), GAP))
    still_written = pl.col("links").list.filter(~pl.element().is_in(_lost_links(posts, columns[0]).implode()))
    return posts.with_columns(*columns, pl.when(columns[0] != posts["text"]).then(still_written).otherwise("links"))


def _lost_links(posts: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """Links that stood in a passage that was taken out."""
    links = posts.select("links", "text", after=texts).filter(pl.col("text") != pl.col("after")).explode("links")
    was, now = (pl.col(name).str.contains(pl.col("links"), literal=True) for name in ("text", "after"))
    return links.filter(was & ~now)["links"]


def _resplit(before: pl.DataFrame, after: pl.DataFrame) -> list[str]:
    reworded = before["text"] != after["text"]
    if not reworded.any():
        return []
    old, new = (split_sentences(each["text"].filter(reworded)).group_by("row").len() for each in (before, after))
    moved = old.join(new, on=["row", "len"], how="anti")["row"]
    return before["id"].filter(reworded).gather(moved).to_list()
