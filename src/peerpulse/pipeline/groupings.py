"""The ways to put a study's posts into groups for a comparison."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import polars as pl

from peerpulse.errors import PeerpulseError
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
    """`kind` is column, period, label, split or codebook, and `value` says which one."""

    kind: str
    value: str

    @property
    def title(self) -> str:
        titles = {"split": f"before and after {self.value}", "codebook": f"codes of {self.value}"}
        return titles.get(self.kind, self.value)

    @property
    def tables(self) -> list[str]:
        """What it reads, beside the posts."""
        return {"label": ["analysis"], "codebook": ["predictions"]}.get(self.kind, [])

    def assign(self, folder: StudyFolder, posts: pl.LazyFrame) -> pl.LazyFrame:
        """`posts` with a column `group`: a label, a list of labels, or null."""
        match self.kind:
            case "label":
                groups = folder.scan("analysis").select("post_id", group=self.value)
            case "codebook":
                coded = folder.scan("predictions").filter(codebook=self.value).select("post_id", "labels")
                codes = pl.col("labels").drop_nulls().unique()
                groups = coded.explode("labels").group_by("post_id").agg(group=codes)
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
    kinds = dict.fromkeys(PERIODS, "period") | dict.fromkeys(LABELS, "label") | dict.fromkeys(columns, "column")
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
    return Grouping(kinds[name], name)
