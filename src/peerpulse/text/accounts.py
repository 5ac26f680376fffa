"""One spelling for an account, however it is typed."""

import polars as pl


def account(name: pl.Expr) -> pl.Expr:
    """`Sam`, `@sam` and `u/SAM` are one account."""
    return name.str.strip_chars().str.replace(r"^(?:@|/?u/)", "").str.to_lowercase()


def unmarked(name: str) -> str:
    """One name without its `@` or `u/`, in its own letter case."""
    return name.strip().lstrip("@/").removeprefix("u/")
