"""Handing items to coders and adjudicators, without names, ids, predictions or one another's labels."""

import hashlib
import warnings
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

import polars as pl

from peerpulse.coding.codebook import NONE, UNSURE, Codebook, check_name
from peerpulse.coding.masking import Masker, masked
from peerpulse.coding.settling import KEY
from peerpulse.coding.sheets import FORMATS, write_sheet
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.frames import picked
from peerpulse.pipeline.labels import as_items, outcomes
from peerpulse.study import identifiers
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import PSEUDONYM, Key, keeps_identities, key_path
from peerpulse.study.labels import LabelStore

_CONTEXT = 250  # characters on each side of a sentence
_PATTERNS = {
    rf"{identifiers.EMAIL}|email_[0-9a-f]{{12}}": "email",
    rf"{identifiers.PHONE}|phone_[0-9a-f]{{12}}": "phone",
    rf"{identifiers.PROFILE}|profile_[0-9a-f]{{12}}": "profile",
    rf"{identifiers.HANDLE}|{identifiers.REDDITOR}|{PSEUDONYM}": "name",
}


def to_code(folder: StudyFolder, book: Codebook, coder: str, sample: int | None = None) -> pl.DataFrame:
    """The sampled items that a coder has yet to answer, in the order for coding."""
    return _unanswered(_drawn(folder, book, sample), LabelStore(folder).current(book.name), coder)


def to_adjudicate(folder: StudyFolder, book: Codebook, *, disagreements: bool = False) -> pl.DataFrame:
    """The tied items, or all on which coders differ, with the answers in `coders chose` but not who gave them."""
    open_ = outcomes(folder, book).filter(pl.col("outcome").is_in(["tied", "majority"] if disagreements else ["tied"]))
    spelt = pl.col("labels").list.join(" | ").replace("", NONE).fill_null(UNSURE)
    answers = LabelStore(folder).current(book.name).group_by(KEY).agg(spelt.sort().str.join("\n").alias("coders chose"))
    return open_.select(KEY).join(answers, on=KEY, nulls_equal=True, maintain_order="left")


def shown(folder: StudyFolder, book: Codebook, items: pl.DataFrame, masker: Masker | None = None) -> pl.DataFrame:
    """Add the `item` code and the masked `text`, and for a sentence the `context` around it."""
    masker = masker or study_masker(folder)
    wanted = pl.col("id").is_in(items["post_id"].implode())
    posts = picked(folder.scan("posts").filter(wanted).select("id", "text", whole="text"))
    spans = {post: masker.spans(text) for post, text in posts["id", "text"].rows()}
    found = items.join(as_items(posts, book.unit), on=KEY, nulls_equal=True, maintain_order="left")
    texts, contexts = [], []
    for row in found.iter_rows(named=True):
        whole, start, end = row["whole"], row.get("start", 0), row.get("end", len(row["whole"]))
        left, right = max(0, start - _CONTEXT), end + _CONTEXT
        before, text, after = (
            masked(whole, spans[row["post_id"]], *at) for at in ((left, start), (start, end), (end, right))
        )
        texts.append(text)
        if book.unit == "sentence":
            contexts.append(
                " ".join(f"{'…' * bool(left)}{before} «{text}» {after}{'…' * (right < len(whole))}".split())
            )
    context = [pl.Series("context", contexts, pl.String)] if book.unit == "sentence" else []
    return found.select(
        *KEY, item_codes(folder, found), pl.Series("text", texts, pl.String), *items.drop(KEY).columns, *context
    )


def study_masker(folder: StudyFolder) -> Masker:
    if keeps_identities(folder):
        members = folder.scan("posts").select(pl.col("author").drop_nulls().unique()).collect()["author"].to_list()
    elif key_path(folder).is_file():
        members = [name for pseudonym, name in Key(folder).identities().items() if pseudonym.startswith("user_")]
    else:
        members = []
        message = "The study's private key is not on this machine, so members' account names in texts are not masked."
        warnings.warn(message, PeerpulseWarning, stacklevel=2)
    return Masker(members, _PATTERNS)


def item_codes(folder: StudyFolder, items: pl.DataFrame) -> pl.Series:
    """What a sheet calls each item: a post's id would lead to its author. The letter keeps it text in Excel."""
    study = folder.catalogue.setting("study").encode()
    digests = (hashlib.blake2b(repr(key).encode(), key=study, digest_size=6) for key in items.select(KEY).rows())
    return pl.Series("item", [f"i{digest.hexdigest()}" for digest in digests], pl.String)


def check_handout(coders: Sequence[str], overlap: int | None, kind: str) -> None:
    for coder in coders:
        check_name("coder", coder)
    if len({coder.casefold() for coder in coders}) < len(coders):
        raise PeerpulseError("A --coder is given twice. Give each person a name of their own.")
    if kind not in FORMATS:
        raise PeerpulseError(f"--format {kind!r} is unknown. Choose from: {', '.join(FORMATS)}.")
    if overlap is not None and overlap < 0:
        raise PeerpulseError(f"--overlap must be 0 or more, not {overlap}.")


def write_sheets(
    folder: StudyFolder,
    book: Codebook,
    coders: Sequence[str],
    out: Path,
    sample: int | None,
    overlap: int | None,
    kind: str,
) -> dict[Path, int]:
    """A file for each coder with something to do, and its number of items. Beyond `overlap`, items are shared out."""
    check_handout(coders, overlap, kind)
    answers, masker, written = LabelStore(folder).current(book.name), study_masker(folder), {}
    drawn = _drawn(folder, book, sample)
    common = drawn if overlap is None else drawn.head(overlap)
    rest = _unanswered(drawn.slice(len(common)), answers, None)
    for place, coder in enumerate(coders):
        items = pl.concat([_unanswered(common, answers, coder), rest.gather_every(len(coders), place)])
        if len(rows := shown(folder, book, items, masker).drop(KEY)):
            path = _hand_out(
                out, f"{book.name}-{coder}", kind, partial(write_sheet, items=rows, book=book, coder=coder)
            )
            written[path] = len(rows)
    return written


def write_adjudication(
    folder: StudyFolder, book: Codebook, adjudicator: str, out: Path, disagreements: bool
) -> dict[Path, int]:
    check_name("coder", adjudicator)
    rows = shown(folder, book, to_adjudicate(folder, book, disagreements=disagreements)).drop(KEY)
    if rows.is_empty():
        return {}
    write = partial(write_sheet, items=rows, book=book, coder=adjudicator, adjudicator=True)
    return {_hand_out(out, f"{book.name}-ties-{adjudicator}", "xlsx", write): len(rows)}


def _drawn(folder: StudyFolder, book: Codebook, sample: int | None) -> pl.DataFrame:
    store = LabelStore(folder)
    if not (numbers := list(store.samples(book.name))):
        raise PeerpulseError(f"{book.name} has no sample yet. Draw one: peerpulse code sample")
    if sample is not None and sample not in numbers:
        raise PeerpulseError(f"{book.name} has no sample {sample}. It has: {', '.join(map(str, numbers))}.")
    drawn = store.sampled(book.name).filter(~pl.col("known"), pl.col("sample").is_in([sample] if sample else numbers))
    return drawn.select(KEY).unique(maintain_order=True)


def _unanswered(items: pl.DataFrame, answers: pl.DataFrame, coder: str | None) -> pl.DataFrame:
    """Items with no answer from this coder, or from anyone."""
    own = answers if coder is None else answers.filter(pl.col("coder").str.to_lowercase() == coder.lower())
    return items.join(own, on=KEY, how="anti", nulls_equal=True, maintain_order="left")


def _hand_out(folder: Path, stem: str, kind: str, write: Callable[[Path], None]) -> Path:
    """A file that is there may hold someone's work, so it is never replaced. An untouched one is not doubled."""
    earlier = None
    for number in count(1):
        if not (path := folder / f"{stem}{f'-{number}' if number > 1 else ''}{FORMATS[kind]}").exists():
            break
        earlier = path
    write(path)
    if earlier and _content(earlier) == _content(path):
        path.unlink()
        return earlier
    return path


def _content(sheet: Path) -> object:
    """All but the time at which a workbook was written."""
    try:
        with zipfile.ZipFile(sheet) as book:
            return [(part.filename, part.CRC) for part in book.infolist() if part.filename != "docProps/core.xml"]
    except zipfile.BadZipFile:
        return sheet.read_bytes()
