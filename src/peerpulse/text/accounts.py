"""One spelling for an account, however it is typed."""

import polars as pl


def account(name: pl.Expr) -> pl.Expr:
    """`Sam`, `@sam` and `u/SAM` are one account."""
    return name.str.strip_chars().str.replace(r"^(?:@|/?u/)", "").str.to_lowercase()
