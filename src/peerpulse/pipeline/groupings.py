"""The ways to put a study's posts into groups for a comparison."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import deaths, deaths_review
from peerpulse.pipeline.units import contents, fingerprint
from peerpulse.study import verdicts
from peerpulse.study.folder import StudyFolder

_TIME = pl.col("time")
PERIODS = {
    "day": _TIME.dt.strftime("%Y-%m-%d"),
    "week": _TIME.dt.strftime("%G-W%V"),
    "month": _TIME.dt.strftime("%Y-%m"),
    "quarter": pl.format("{}-Q{}", _TIME.dt.year(), _TIME.dt.quarter()),
    "year": _TIME.dt.strftime("%Y"),
}
LABELS = ("polarity", "factuality", "emotion", "themes")


@dataclass(frozen=True)
class Grouping:
    """`kind` is column, period, label, death, split or codebook, and `value` says which one."""

    kind: str
    value: str

    @property
    def title(self) -> str:
        titles = {
            "death": "before and after a death",
            "split": f"before and after {self.value}",
            "codebook": f"codes of {self.value}",
        }
        return titles.get(self.kind, self.value)

    def inputs(self, folder: StudyFolder, labels: bool) -> str:
        """A fingerprint of what decides the groups and, with `labels`, of the built-in labels."""
        own = {"label": ["analysis"], "codebook": ["predictions"], "death": [deaths.MENTIONS, deaths.FINDINGS]}
        tables = ["posts", *own.get(self.kind, []), *(["analysis"] if labels else [])]
        return fingerprint(contents(folder, *tables), _confirmed(folder).rows() if self.kind == "death" else None)

    def assign(self, folder: StudyFolder, posts: pl.LazyFrame) -> pl.LazyFrame:
        """`posts` with a column `group`: a label, a list of labels, or null."""
        match self.kind:
            case "label":
                groups = folder.scan("analysis").select("post_id", group=self.value)
            case "codebook":
                coded = folder.scan("predictions").filter(codebook=self.value).select("post_id", "labels")
                codes = pl.col("labels").drop_nulls().unique()
                groups = coded.explode("labels", empty_as_null=True).group_by("post_id").agg(group=codes)
            case "death":
                groups = _around_deaths(folder, posts)
            case _:
                return posts.with_columns(group=self._of_post())
        joined = posts.drop("group", strict=False)
        return joined.join(groups, left_on="id", right_on="post_id", how="left", maintain_order="left")

    def _of_post(self) -> pl.Expr:
        if self.kind == "split":
            start = datetime.fromisoformat(self.value).replace(tzinfo=UTC)
            return pl.when(_TIME.lt(start)).then(pl.lit("before")).when(_TIME.ge(start)).then(pl.lit("after"))
        return (
            PERIODS[self.value] if self.kind == "period" else pl.selectors.by_name(self.value).as_expr().cast(pl.String)
        )


def choose(folder: StudyFolder, by: str | None, split: str | date | None, codebook: str | None) -> Grouping:
    """A column of the posts wins over a period or label of the same name."""
    schema = folder.scan("posts").collect_schema()
    columns = [name for name, kind in schema.items() if kind in (pl.String, pl.Boolean)]
    kinds = dict.fromkeys(PERIODS, "period") | dict.fromkeys(LABELS, "label") | {"death": "death"}
    kinds |= dict.fromkeys(columns, "column")
    choices = ", ".join(name for name in kinds if name not in ("id", "parent_id", "author", "text", "quoted"))
    if sum(given is not None for given in (by, split, codebook)) != 1:
        raise PeerpulseError(f"Give one of --by, --split DATE and --codebook NAME. --by takes: {choices}.")
    if split is not None:
        try:
            day = split if isinstance(split, date) else date.fromisoformat(split.strip())
        except ValueError:
            raise PeerpulseError(f"--split {split!r} is not a date. Write it like 2024-03-31.") from None
        return Grouping("split", f"{day:%Y-%m-%d}")
    if codebook is not None:
        books = folder.scan("predictions").select("codebook").unique().collect() if folder.has("predictions") else None
        names = [] if books is None else sorted(books["codebook"])
        if codebook not in names:
            fix = f"Choose from: {', '.join(names)}." if names else "Run `peerpulse classify` first."
            raise PeerpulseError(f"No post has predicted codes of a codebook {codebook!r}. {fix}")
        return Grouping("codebook", codebook)
    name = (
        by if by in kinds else next((name for name in reversed(kinds) if name.casefold() == str(by).casefold()), None)
    )
    if name is None:
        raise PeerpulseError(f"--by {by!r} is not a column, period or label. Choose from: {choices}.")
    if kinds[name] == "death" and _confirmed(folder).is_empty():
        raise PeerpulseError("No dated death has been confirmed. Run `peerpulse deaths`, and review its candidates.")
    return Grouping(kinds[name], name)


def _confirmed(folder: StudyFolder) -> pl.DataFrame:
    if not folder.has(deaths.FINDINGS):
        return pl.DataFrame(schema={"author": pl.String, "died": pl.Date})
    confirmed = deaths_review.candidates(folder).filter(status=verdicts.CONFIRMED)
    return confirmed.select(author="subject", died="date").drop_nulls().sort("author")


def _around_deaths(folder: StudyFolder, posts: pl.LazyFrame) -> pl.LazyFrame:
    """A post that is before one member's death and after another's is in neither group."""
    from peerpulse.deaths.silver import label_by_date

    mentions = folder.scan(deaths.MENTIONS).select("post_id", "author").join(_confirmed(folder).lazy(), on="author")
    dated = posts.select("time", post_id="id").join(mentions, on="post_id").collect(engine="streaming")
    side = pl.col("label").replace_strict({"alive": "before", "deceased": "after"}, return_dtype=pl.String)
    return label_by_date(dated).lazy().select("post_id", group=side).unique().unique("post_id", keep="none")
