"""HTML entities that an export left in a text. The stored text keeps them; a reader sees their characters."""

import html
import re

#: Reddit's exports escape entities a second time. The semicolon is required, or "?a=1&copy=2" would change.
ENTITY = re.compile(r"&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,9}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")


def decoded(text: str) -> str:
    """
    >>> decoded("TSH &amp; T4 &amp;gt; 5")
    'TSH & T4 > 5'
    """
    return ENTITY.sub(lambda entity: html.unescape(entity[0].replace("&amp;", "&")), text)
