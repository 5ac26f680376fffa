import contextlib
import gzip
import io
import json
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseError
from peerpulse.sources import limits
from peerpulse.sources.reader import read
from peerpulse.sources.source import zstd
from peerpulse.sources.table import Note

FRAME = pl.DataFrame(
    {
        "id": ["1294030472427835393", "2"],
        "parent_id": [None, "1294030472427835393"],
        "created": [datetime(2021, 3, 13, 15, 45, tzinfo=UTC), None],
        "text": ['Hello, "all"\nnew here', "Café 💓"],
        "score": [3, None],
    }
)


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    """Each table starts at B2."""
    with xlsxwriter.Workbook(
        buffer := io.BytesIO(), {"remove_timezone": True, "default_date_format": "d/m/yy"}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return buffer.getvalue()


def zstd_with_2_gib_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


FILES = {
    "CSV": saved(FRAME.write_csv),
    "TSV": FRAME.write_csv(separator="\t").encode(),
    "JSON": saved(FRAME.write_json),
    "JSONL": saved(FRAME.write_ndjson),
    "Parquet": saved(FRAME.write_parquet),
    "xlsx": workbook(posts=[FRAME.columns, *FRAME.rows()]),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd_with_2_gib_window])
@pytest.mark.parametrize("name", FILES)
def test_every_format_is_recognised_by_content_and_gives_the_same_posts(load, name, pack):
    result = load(pack(FILES[name]), "export [1].dat")
    assert result.format == name
    assert result.posts.select("id", "parent_id", "time", "text", "score").equals(
        FRAME.rename({"created": "time"}).cast({"score": pl.String})
    )


@pytest.mark.parametrize(
    "content",
    [FILES[name] for name in ("JSON", "JSONL", "Parquet", "xlsx")]
    + [gzip.compress(FILES["CSV"]), zstd.compress(FILES["CSV"])],
    ids=["JSON", "JSONL", "Parquet", "xlsx", "gzip", "zstd"],
)
def test_a_truncated_file_is_an_error(load, content):
    with pytest.raises(PeerpulseError, match="is truncated"):
        load(content[:-20])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"id,text\n", "holds no posts"),
        (b"%PDF-1.7 ...", "unknown format: it is a document"),
        (b"<!DOCTYPE html><p>Hi", "unknown format: it is a web page"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx"),
        (bytes(range(256)) * 4, "unknown format"),
        (b'{"text":{"0":"one post","1":"another"}}', "orient=.records."),
        (b"[{}]", "holds no posts"),
        (b'[{"text": "a"},\n{"text": oops, "id": 2}]', "line 2 is not valid JSON"),
    ],
)
def test_what_cannot_be_read_is_named(load, content, message):
    with pytest.raises(PeerpulseError, match=message):
        load(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PeerpulseError, match=r"nowhere\.csv: no such file"):
        read(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("block", [7, 2**20])
def test_posts_are_found_inside_an_object_and_flattened(load, monkeypatch, indent, block):
    monkeypatch.setattr("peerpulse.sources.formats.json_document.BLOCK_CHARS", block)
    posts = [{"id": 12345678, "text": "Hé 💓", "user": {"screen_name": "ann", "ok": True}, "tags": ["a", 1]}, 7]
    content = {"message": "ok", "total": 12345.678, "users": [{"name": "ann"}], "result": {"posts": posts}}
    result = load(json.dumps(content, indent=indent))
    assert result.posts.select("id", "text", "author", "user.ok", "tags").rows() == [
        ("12345678", "Hé 💓", "ann", "true", '["a",1]')
    ]
    assert (result.reasons, result.notes) == ([(2, "not a JSON object")], {Note.OTHER_LISTS: 1})


def test_posts_printed_one_after_another_are_not_mistaken_for_their_hashtags(load):
    post = json.dumps({"hashtags": [{"text": "flu"}], "text": "Got it #flu"}, indent=2)
    assert load(post + "\n" + post).texts == ["Got it #flu"] * 2


def test_one_broken_json_line_costs_one_row(load):
    deep = '{"text": "x", "a": ' + "[" * 200 + "]" * 200 + "}"
    lines = [
        '{"text": "cut',
        '{"text": "one", "n": NaN}',
        "",
        deep,
        '{"text": "half \\ud83d"}',
        "[1]",
        '{"text": null}',
    ]
    result = load("\n".join(lines))
    assert result.texts == ["one", "half \ufffd"]
    assert result.reasons == [
        (1, "not a JSON object"),
        (4, "nested too deeply"),
        (6, "not a JSON object"),
        (7, "no text"),
    ]


def test_the_sheet_with_the_posts_is_chosen_and_rows_are_numbered_as_in_excel(load):
    content = workbook(
        notes=[["About this"]], data=[["Export"], [], ["id", "text"], [1, "one"], [2, " "]], more=[["text"], ["x"]]
    )
    result = load(content)
    assert (result.ids, result.rejected.rows()) == (["1"], [(6, "no text", '{"id":"2","text":null}')])
    assert result.notes == {Note.ABOVE_TABLE: 1, Note.OTHER_SHEETS: 2}
    assert load(content, sheet="more").texts == ["x"]
    with pytest.raises(PeerpulseError, match="sheets are 'notes', 'data', 'more'"):
        load(content, sheet="posts")


def test_long_ids_stored_as_floats_are_damaged(load):
    frame = pl.DataFrame({"id": [1294030472427835393.0, 5.0], "text": ["one", "two"]})
    for content in workbook(posts=[frame.columns, *frame.rows()]), saved(frame.write_parquet), frame.write_ndjson():
        result = load(content)
        assert (result.notes, result.ids[1]) == ({Note.DAMAGED_ID: 1}, "5")


def test_nested_parquet_columns_are_flattened(load):
    frame = pl.DataFrame({"text": [b"Hi"], "user": [{"screen_name": "ann"}], "tags": [["a", "b"]]})
    assert load(saved(frame.write_parquet)).posts.select("text", "author", "tags").row(0) == ("Hi", "ann", '["a","b"]')


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("RECORD_CHARS", 1_000, b"id,text\n1,a\n2," + b"a" * 5_000_000, "line 3 is over the limit"),
        ("RECORD_CHARS", 1_000, b'[{"text": "' + b"a" * 5_000_000 + b'"}]', "line 1 is over the limit"),
        ("UNPACKED_BYTES", 1_000, gzip.compress(b"text\n" + b"a\n" * 2_000_000), "over 500 times its size"),
        ("COLUMNS", 4, FILES["CSV"], "5 columns"),
        ("COLUMNS", 4, FILES["JSONL"], "5 columns"),
        ("WORKBOOK_BYTES", 1_000, FILES["xlsx"], "unpacks to over"),
        ("SHEET_CELLS", 10, FILES["xlsx"], "reaches cell F4"),
        ("NESTING", 100, b"[" * 100_000, "nested over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(load, monkeypatch, limit, value, content, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(PeerpulseError, match=message):
        load(content)


@pytest.mark.parametrize("name", ["CSV", "TSV", "JSON", "JSONL", "xlsx"])
@given(data=st.data())
def test_a_damaged_file_gives_posts_or_a_clean_error(load, name, data):
    content = bytearray(FILES[name])
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 30))] = data.draw(
            st.sampled_from([b"", b'"', b",", b"\n", b"{", b"]", b"\0", b"\xff", b"\t"])
        )
    with contextlib.suppress(PeerpulseError):
        posts = load(bytes(content)).posts
        assert posts["id"].null_count() == posts["text"].null_count() == 0
