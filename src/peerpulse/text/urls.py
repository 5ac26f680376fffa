"""Find the web addresses in posts."""

import polars as pl

# Space, delimiters, typographic and CJK punctuation, and emoji all end an address.
_ENDS = r'\s<>"`|()\[\]\x00\x{2018}-\x{201F}\x{200B}…«»\x{2600}-\x{27BF}\x{3000}-\x{303F}，！？（）\x{1F000}-\x{1FAFF}'
_BRACKETED = rf"\([^{_ENDS}]*\)|\[[^{_ENDS}]*\]"
_START = r"(?i-u:https?://|\bwww\.)"

#: For Polars (Rust) regular expressions. It has no capture groups, so it can be part of a larger pattern.
URL_PATTERN = rf"(?:{_START}[^{_ENDS}./](?:[^{_ENDS}]|{_BRACKETED})*(?:[^{_ENDS}.,;:!?'*~\\]|\([^{_ENDS}]*\)))"


def find_urls(texts: pl.Series) -> pl.Series:
    """Each text's distinct addresses in order, ready to fetch: unescaped, and with `https://` before a bare `www.`."""
    escapes = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": " ", r"\_": "_"}
    found = texts.cast(pl.String).fill_null("").str.replace_many(escapes).str.extract_all(URL_PATTERN)
    return found.list.eval(pl.element().str.replace(r"^(?i:www\.)", "https://$0")).list.unique(maintain_order=True)
