"""The files of a folder or zip, as if each had been named."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from peerpulse.errors import PeerpulseError
from peerpulse.sources import limits
from peerpulse.sources.source import File

_NEVER_POSTS = re.compile(
    r"(?i)\.(?:jpe?g|png|gif|webp|svg|ico|avif|heic|mp[34]|m4[av]|mov|webm|ogg|wav|woff2?|[ot]tf|eot|css|md|rst|pdf"
    r"|docx?|pptx?|py|ipynb|r|rmd|sh|log|ya?ml|toml|ini|cfg|torrent)$|(?:^|/)(?:readme|licen[cs]e|changelog)[^/]*$"
)
# An export is known by two of its files. All its others hold likes, contacts, private messages or settings.
_EXPORTS = {
    ("data/manifest.js", "data/account.js"): r"data/(?:tweets?|community-tweet)(?:-part\d+)?\.js",
    ("actor.json", "outbox.json"): r"outbox\.json",
    ("index.json", "utterances.jsonl"): r"utterances\.jsonl",
    ("index.json", "utterances.json"): r"utterances\.json",
}


@dataclass(frozen=True)
class Member:
    name: str  # from the top of the folder or zip
    file: File
    may_hold_posts: bool


def is_container(path: Path) -> bool:
    """A folder, or a zip that is not an office document."""
    if not path.is_file():
        return path.is_dir()
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise PeerpulseError(f"{path}: cannot be opened ({error.strerror}).") from error
    if start not in (b"PK\x03\x04", b"PK\x05\x06"):
        return False
    with _opened(path) as archive:
        return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


@contextmanager
def members(path: Path) -> Iterator[Iterator[Member]]:
    """The files in order of name, those of a folder's zips included. Hidden files and studies are not looked at."""
    with ExitStack() as stack:
        found = _of_folder(path) if path.is_dir() else _of_zip(path, "")
        stack.callback(found.close)  # type: ignore[attr-defined]
        yield found


def _of_folder(top: Path) -> Iterator[Member]:
    def refuse(error: OSError) -> None:
        raise PeerpulseError(f"{error.filename}: cannot be opened ({error.strerror}).")

    files: dict[str, File] = {}
    for folder, below, names in os.walk(top, onerror=refuse):
        if "catalogue.sqlite" in names:
            below.clear()
            continue
        below[:] = [name for name in below if not _is_hidden(name)]
        paths = (Path(folder, name) for name in names if not _is_hidden(name))
        files |= {path.relative_to(top).as_posix(): path for path in paths if path.is_file()}
        _check_count(top, len(files))
    for member in _sorted(files):
        if isinstance(member.file, Path) and member.name.lower().endswith(".zip") and is_container(member.file):
            yield from _of_zip(member.file, f"{member.name}/")
        else:
            yield member


def _of_zip(path: Path, prefix: str) -> Iterator[Member]:
    """Nothing is unpacked to disk, and `zipfile` reads no member beyond the size that is checked here."""
    with _opened(path) as archive:
        infos = [info for info in archive.infolist() if not info.is_dir()]
        _check_count(path, len(infos))
        if sum(info.file_size for info in infos) > limits.unpacked(path.stat().st_size):
            raise PeerpulseError(
                f"{path}: unpacks to over {limits.UNPACKED_RATIO} times its size. If you trust it, unpack it yourself."
            )
        # zipfile unpacks the other methods with no bound on memory.
        if any(i.flag_bits & 1 or i.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for i in infos):
            raise PeerpulseError(f"{path}: the zip has a password or an unusual compression. Unpack it first.")
        names = (info.filename for info in infos if not any(map(_is_hidden, PurePosixPath(info.filename).parts)))
        yield from _sorted({prefix + name: zipfile.Path(archive, name) for name in names})


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise PeerpulseError(
            f"{path}: the zip or workbook is truncated or damaged ({error}). Copy it again."
        ) from error


def _sorted(files: dict[str, File]) -> Iterator[Member]:
    """`page2` comes before `page10`, so that a reply follows what it answers."""
    exports = {
        name.removesuffix(one): posts
        for (one, other), posts in _EXPORTS.items()
        for name in files
        if f"/{name}".endswith(f"/{one}") and name.removesuffix(one) + other in files
    }
    for name in sorted(files, key=lambda name: (re.sub(r"\d+", lambda number: number[0].zfill(20), name), name)):
        tops = ["", *(name[: slash.end()] for slash in re.finditer("/", name))]
        top = next((top for top in reversed(tops) if top in exports), None)
        wanted = not _NEVER_POSTS.search(name) if top is None else re.fullmatch(exports[top], name[len(top) :])
        yield Member(name, files[name], bool(wanted))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) and name != ".."


def _check_count(path: Path, files: int) -> None:
    if files > limits.FILES:
        raise PeerpulseError(f"{path}: holds over {limits.FILES:,} files. Import it in parts.")
