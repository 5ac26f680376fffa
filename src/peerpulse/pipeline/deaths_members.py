"""From the names and handles that people use to the subjects that a study stores."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from peerpulse.deaths.mentions import Roster, distinctive_names, spelling
from peerpulse.errors import PeerpulseError
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import PSEUDONYM, Key, keeps_identities, key_path
from peerpulse.study.pseudonyms import reveal
from peerpulse.text.accounts import account

Members = Mapping[str, Sequence[str]]  # a handle or name -> other names of that person

_DISPLAY_NAME = r"(?i)(?:(?:author|user|account|member)[\W_]?)?(?:(?:display|full|real|nick)[\W_]?)?name"
_HEADINGS = ("handle", "name", "username", "member", "account")


def read_members(path: Path) -> dict[str, list[str]]:
    """A person to a line: a handle or name, then any other names, with commas between."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise PeerpulseError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, with one member to a line.") from None
    rows = [cells for row in csv.reader(lines) if (cells := [cell.strip() for cell in row if cell.strip()])]
    rows = rows[1:] if rows and rows[0][0].lower() in _HEADINGS else rows
    if not rows:
        raise PeerpulseError(f"{path} names nobody. Write one member to a line, as in: sam_k, Sam Khan")
    members: dict[str, list[str]] = {}
    for first, *names in rows:
        members.setdefault(first, []).extend(names)
    return members


def knows_names(folder: StudyFolder) -> bool:
    return keeps_identities(folder) or key_path(folder).is_file()


def subjects_of(folder: StudyFolder, handles: Iterable[str]) -> list[str]:
    """What the study calls these accounts. A pseudonym stands for itself, and needs no key."""
    bare = pl.select(account(pl.lit(pl.Series(list(handles), dtype=pl.String)))).to_series().to_list()
    if keeps_identities(folder) or all(re.fullmatch(PSEUDONYM, name) for name in bare):
        return bare
    key = Key(folder)
    return [name if re.fullmatch(PSEUDONYM, name) else key.account(name) for name in bare]


def roster(folder: StudyFolder, members: Members | None) -> Roster:
    """Everyone, by those of their names that can mean nobody else; or the listed members, by every name given."""
    known = _known_names(folder)
    names = distinctive_names(known)
    if members is None:
        return Roster(None, names)
    subjects = resolve(folder, list(members))
    given = [(who, name) for who, first in zip(subjects, members, strict=True) for name in members[first]]
    listed = pl.DataFrame({"subject": subjects, "name": list(members)})
    others = pl.DataFrame(given, listed.schema, orient="row").with_columns(spelling(pl.col("name")))
    wanted = set(subjects)
    names = {name: who for name, who in names.items() if who in wanted} | distinctive_names(listed)
    return Roster(sorted(wanted), names | {name: who for who, name in others.iter_rows() if name})


def resolve(folder: StudyFolder, names: Sequence[str]) -> list[str]:
    """The subject for each handle, pseudonym or display name. A name that is no account becomes a subject itself."""
    direct, known = subjects_of(folder, names), _known_names(folder)
    accounts = set(known["subject"])
    owners = dict(known.unique().group_by(spelling(pl.col("name"))).agg(pl.col("subject").unique()).iter_rows())
    spelt = pl.select(spelling(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
    subjects = []
    for name, subject, spelled in zip(names, direct, spelt, strict=True):
        found = [] if subject in accounts or name.startswith("@") else owners.get(spelled, [])
        if len(found) > 1:
            raise PeerpulseError(f"{len(found)} accounts go by {name!r}. Give the handle of the one you mean.")
        subjects.append(found[0] if found else subject)
    return subjects


def remember(folder: StudyFolder, names: Iterable[str]) -> None:
    """Put listed names in the key, so that someone who never posted can be shown by name too."""
    if not keeps_identities(folder) and knows_names(folder):
        key = Key(folder)
        for name in names:
            key.account(name)
        key.save()


def _known_names(folder: StudyFolder) -> pl.DataFrame:
    """`subject` and `name`: each author's account name and display names, if the key is at hand."""
    posts = folder.scan("posts")
    columns = [name for name, kind in posts.collect_schema().items() if kind == pl.String]
    pairs = pl.concat(
        posts.select(subject=account(pl.col("author")), name=pl.selectors.by_name(name).as_expr()).drop_nulls().unique()
        for name in columns
        if name == "author" or re.fullmatch(_DISPLAY_NAME, name)
    ).collect(engine="streaming")
    if not knows_names(folder):
        return pairs.clear()
    return pairs if keeps_identities(folder) else pairs.with_columns(reveal(pairs[["name"]], Key(folder).identities()))
