"""Files that hold no table of posts, refused by name before they can be misread as lines of text."""

import re
from collections.abc import Iterator

import polars as pl

from peerpulse.sources.source import Source

_SIGNATURES = {
    rb"PK\x03\x04": "a zip inside another archive, or a document other than xlsx. Unpack it, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV, without a password",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\x00 ]": "an archive. Unpack it first",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed twice. Unpack it first",
    rb"SQLite format 3|\$FL[23]@|<stata_dta>|RD[XA][23]\n|ARROW1": "a database or statistics file. Export it as CSV",
    rb"%PDF-|\{\\rtf": "a document. Save the posts as CSV or plain text",
    rb"(?i)(\xef\xbb\xbf)?\s*(<(!doctype|html|\?xml|head|body|table|!--)|WARC/\d)": "a web page or XML. Export a table",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")


def recognise(source: Source) -> str | None:
    for signature, advice in _SIGNATURES.items():
        if re.match(signature, source.head):
            return f"it is {advice}"
    sample = source.start[:4096]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) / 20):
        return "it is not text, or needs --encoding"
    return None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    raise source.no_posts(
        f"unknown format: {recognise(source)}. The formats are CSV, TSV, xlsx, Parquet, JSON, JSONL, plain text,"
        " platforms' exports and saved forum pages."
    )
