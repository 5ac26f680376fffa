"""Steps for what platforms add to a post: retweet marks, HTML, Markdown, links and mentions."""

import polars as pl

from peerpulse.text.accounts import unmarked
from peerpulse.text.entities import ENTITY, decoded
from peerpulse.text.rewrite import substitute
from peerpulse.text.urls import URL_PATTERN

_HANDLE = r"@[A-Za-z_][A-Za-z0-9_]*(?:[-.@][a-z0-9_]+)*"
MENTION_PATTERN = (
    r"(?:(?:@|/?u/)?(?:user|email|phone|profile)_[0-9a-f]{12}"
    rf"|(?-u:\B){_HANDLE}|(?:(?-u:\B)/|(?-u:\b))u/[A-Za-z0-9_-]{{3,}})"
)
HASHTAG_PATTERN = r"#[0-9_]*\p{L}\w*"
PLACEHOLDERS = ("#subject", "#others")
DOSE_RATES = {"u/day", "u/hour", "u/hrs", "u/meal", "u/night", "u/week", "u/min", "u/carb"}  # "u" for units

# Tags are known by name and attributes by their "=", so that "<70 and >180" and "<a week or >" stay.
_ATTRIBUTES = r"(?:\s[^<>=]*=[^<>]*)?\s*/?>"
_BLOCK_TAG = rf"(?i-u:</?(?:p|br|hr|div|li|ul|ol|h[1-6]|blockquote|pre|table|tbody|thead|tr|td|th|img)){_ATTRIBUTES}"
_INLINE_TAG = rf"(?i-u:</?(?:a|b|i|u|s|em|strong|span|font|code|sub|sup|del|small|mark|html|body)){_ATTRIBUTES}"
_INVISIBLE_HTML = r"<!--[^<>]*-->|(?i-u:<(?:script|style))[^<>]*>[^<]*(?i-u:</(?:script|style)>)"


def remove_retweet_marks(texts: pl.Series) -> pl.Series:
    return texts.str.replace(r"^\s*(?:RT @[A-Za-z0-9_.-]+:?\s*)+", "")


def remove_html(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(f"{_INVISIBLE_HTML}|{_BLOCK_TAG}", "\n").str.replace_all(_INLINE_TAG, "")
    return substitute(texts, ENTITY.pattern, decoded)


def remove_markdown(texts: pl.Series) -> pl.Series:
    """Marks go singly rather than in pairs, since a sentence may hold only one end of an emphasis."""
    rows = texts.str.contains(r"[*_`~\\#>•]|\]\(|[-+] ").arg_true()
    if rows.is_empty():
        return texts
    marked = (
        texts.gather(rows)
        .str.replace_all(r"\\([-_*#.>~^()\[\]])", "$1")
        .str.replace_all(rf"!?\[{URL_PATTERN}\]\(({URL_PATTERN})\)", "$1")
        .str.replace_all(rf"!?\[([^\[\]]*)\]\(({URL_PATTERN})\)", "$1 $2")
        .str.replace_all(r"(?m)^[ \t]*(?:(?:>+|#{1,6}|[-+*•])[ \t]+)+", "")
        .str.replace_all(r"(?m)^[ \t]*>+([A-Za-z])", "$1")  # ">180" is a reading, not a quotation
        .str.replace_all(r"~~|`{2,}|(?-u:\B)`|`(?-u:\B)|(?-u:\b)_+|_+(?-u:\b)", "")
    )
    # Asterisks inside a word or a sum ("f**k", "2 * 500mg") are not emphasis.
    marked = substitute(marked, r"[A-Za-z0-9]\*+[A-Za-z0-9]|[0-9] \* [0-9]|\*+", lambda stars: stars.strip("*"))
    return texts.clone().scatter(rows, marked)


def replace_urls(texts: pl.Series, token: str) -> pl.Series:
    glued = rf"(?-u:\B){URL_PATTERN}"  # "seehttp://..." must not become "seeurl"
    return texts.str.replace_all(glued, f" {token}").str.replace_all(URL_PATTERN, token)


def replace_mentions(texts: pl.Series, token: str, subject: str | None = None) -> pl.Series:
    """Mentions and pseudonyms become `token`, except that those of `subject` become "#subject"."""

    def replacement(mention: str) -> str:
        if mention in DOSE_RATES:
            return mention
        return "#subject" if subject and unmarked(mention.lower()) == unmarked(subject.lower()) else token

    if subject is None and not texts.str.contains_any(list(DOSE_RATES)).any():
        return texts.str.replace_all(MENTION_PATTERN, token)  # the same result without a call per mention
    return substitute(texts, MENTION_PATTERN, replacement)


def remove_addresses(words: pl.Series) -> pl.Series:
    domain = r"[\w.-]+\.(?:com|org|net|edu|gov|uk|io|ly)(?-u:\b)(?:/\S*)?"
    return words.str.replace_all(rf"(?:[\w.+-]+@[\w-]+\.[\w.-]+|{domain})", " ")


def remove_hashtags(texts: pl.Series) -> pl.Series:
    return substitute(texts, HASHTAG_PATTERN, lambda tag: tag if tag in PLACEHOLDERS else " ")
