"""Telling bots and moderators from members. It runs at import, while account names can still be read."""

import polars as pl

# "Talbot" and "abbot" are people; "HelperBot", "helper_bot" and "bot" are not.
_BOT_NAME = r"(?i:^automoderator$|^discobot$|^system$|(?:^|[\W_\d])bot(?:[\W_\d]|$))|[a-z](?:Bot|BOT)(?:[\W_\d]|$)"
_BOT_TEXT = r"(?i)I(?: a|'|’)m a bot[,.*]|this action was performed automatically"
_MODERATOR_NAME = r"(?i)(?:^|[\W_])(?:mod|mods|modteam|moderator|admin|administrator)(?:[\W_\d]|$)"
_MODERATOR_RANK = r"(?i)\b(?:moderator|admin|administrator|staff)\b"
_RANK_COLUMNS = {"distinguished", "role", "user_role", "rank", "user_rank", "user_title", "user_type", "author_type"}
_FLAG_COLUMNS = {"bot": {"bot", "is_bot"}, "moderator": {"moderator", "is_moderator", "is_mod", "admin", "staff"}}


def with_roles(posts: pl.DataFrame) -> pl.DataFrame:
    """Add `author_role`: `bot`, `moderator` or `member`. A column of that name in the file is kept as `author_rank`."""
    posts = posts.rename({"author_role": "author_rank"}, strict=False)

    def columns(names: set[str]) -> list[pl.Expr]:
        return [pl.nth(i) for i, name in enumerate(posts.columns) if name.lower().replace(" ", "_") in names]

    def flagged(role: str) -> list[pl.Expr]:
        return [column.str.contains("(?i)^(?:true|yes|1)$") for column in columns(_FLAG_COLUMNS[role])]

    bot = [pl.col("author").str.contains(_BOT_NAME), pl.col("text").str.contains(_BOT_TEXT), *flagged("bot")]
    ranked = [column.str.contains(_MODERATOR_RANK) for column in columns({*_RANK_COLUMNS, "author_rank"})]
    moderator = [pl.col("author").str.contains(_MODERATOR_NAME), *ranked, *flagged("moderator")]
    return posts.with_columns(
        author_role=pl.when(pl.any_horizontal(bot))
        .then(pl.lit("bot"))
        .when(pl.any_horizontal(moderator))
        .then(pl.lit("moderator"))
        .otherwise(pl.lit("member"))
    )
