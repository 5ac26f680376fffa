"""A file opened for reading: decompressed, and decoded if it is text."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from peerpulse.errors import PeerpulseError
from peerpulse.sources import limits
from peerpulse.sources.options import ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 2**21
BLOCK_CHARS = 2**22
_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # a frame, or the skippable frame that pzstd writes first
File = Path | zipfile.Path
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class NoPostsError(PeerpulseError):
    """The file is sound, but is not one of posts. In a folder or zip it is passed over."""


class OversizedError(PeerpulseError):
    """A record is over the limit."""


class Source:
    """A file, on disk or in a zip, and the user's options for it. Every method reads afresh from the start."""

    def __init__(self, path: File, options: ReadOptions) -> None:
        self.path, self.options = path, options
        if not path.is_file():
            raise self.error("is not a file. Name a file of posts." if path.exists() else "no such file.")
        try:
            with self._stored() as file:
                self._magic = file.read(4)
        except OSError as error:
            raise self.error(f"cannot be opened ({error.strerror}).") from error
        with self.open() as stream:
            self.head: bytes = stream.read(HEAD_BYTES)

    def error(self, message: str) -> PeerpulseError:
        return PeerpulseError(f"{self.path}: {message}")

    def no_posts(self, message: str = "holds no posts.") -> NoPostsError:
        return NoPostsError(f"{self.path}: {message}")

    def beside(self, name: str) -> "Source | None":
        """Another file of the same folder, if it is there."""
        folder: Any = self.path.parent
        path = folder / name
        return Source(path, ReadOptions()) if path.is_file() else None

    def truncated(self, place: str) -> PeerpulseError:
        return self.error(f"the file is truncated: it ends inside {place}. Export or copy it again.")

    def oversized(self, line: int) -> PeerpulseError:
        limit = f"{limits.RECORD_CHARS:,} characters"
        return OversizedError(f"{self.path}: the record at line {line} is over the limit of {limit}.")

    @property
    def compressed(self) -> bool:
        return self._magic.startswith((_GZIP, *_ZSTD))

    def open(self) -> io.BufferedReader:
        file = self._stored()
        if not self.compressed:
            return file
        if self._magic.startswith(_GZIP):
            return io.BufferedReader(_Unpacked(self, file, gzip.open(file)))
        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit dumps use 2 GiB
        return io.BufferedReader(_Unpacked(self, file, zstd.open(file, options=window)))

    def _stored(self) -> io.BufferedReader:
        if isinstance(self.path, Path):
            return self.path.open("rb")
        try:
            member: Any = self.path.open("rb")
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self.error(f"the zip is damaged ({error}). Copy it again.") from error
        return io.BufferedReader(_Unpacked(self, None, member))

    @contextmanager
    def on_disk(self) -> Iterator[IO[bytes]]:
        """An uncompressed file, for the formats that are read from the end."""
        if not self.compressed and isinstance(self.path, Path):
            with self._stored() as file:
                yield file
            return
        # It has no name, so not even a kill leaves people's posts in the temporary folder.
        with tempfile.TemporaryFile() as copy:
            with self.open() as stream:
                shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy

    @cached_property
    def encoding(self) -> str:
        # The sample ends on a whole character: after a line feed, or at a multiple of four bytes in UTF-16 and 32.
        whole = len(self.head) < HEAD_BYTES or b"\0" in self.head[:8]
        sample = self.head if whole else self.head[: max(map(self.head.rfind, b"\n ")) + 1]
        name = self.options.encoding
        if name is None:
            match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
            if match is None:
                raise self.no_posts(
                    "unknown format or text encoding. If it is text, name its encoding with --encoding."
                )
            name = match.encoding
        try:
            "".encode(name)
        except LookupError:
            raise self.error(f"--encoding {name!r} is unknown. Try utf-8, cp1252 or utf-16.") from None
        return codecs.lookup(name).name

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        """The text, with every kind of line end as a line feed. A byte that cannot be decoded becomes U+FFFD."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(self.open(), encoding, errors="replace") as stream:
            try:
                yield stream
            except UnicodeError as error:
                raise self.error(f"is not {self.encoding} text ({error}). Check --encoding.") from error

    @cached_property
    def start(self) -> str:
        """The first part of the text, from which a format is recognised."""
        with self.text() as stream:
            return stream.read(2**18)

    def blocks(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        """Runs of whole lines after the first `skip`, each with the number of its first line."""
        line = skip + 1
        with self.text() as stream:
            for _ in range(skip):
                stream.readline(limits.RECORD_CHARS)
            while block := stream.read(BLOCK_CHARS):
                rest = stream.readline(limits.RECORD_CHARS + 1)
                if len(block) - block.rfind("\n") - 1 + len(rest) > limits.RECORD_CHARS:
                    raise self.oversized(line + block.count("\n"))
                yield line, block + rest
                line += block.count("\n") + rest.endswith("\n")


def packed_size(path: File) -> int:
    """The bytes that a file takes on disk or in its zip."""
    return path.stat().st_size if isinstance(path, Path) else path.root.getinfo(path.at).compress_size


class _Unpacked(io.RawIOBase):
    """A decompressing stream that keeps to the size limit and explains its failures."""

    def __init__(self, source: Source, file: io.BufferedReader | None, stream: io.BufferedIOBase) -> None:
        """`file` is what is being unpacked; None for a zip's member, whose size was checked with the zip."""
        self._source, self._file, self._stream = source, file, stream

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto(buffer)
        except EOFError as error:
            raise self._source.truncated("its compressed data") from error
        except (OSError, zlib.error, zstd.ZstdError, zipfile.BadZipFile) as error:
            raise self._source.error(f"the compressed data is damaged ({error}). Copy the file again.") from error
        if self._file and self._stream.tell() > self._allowed(self._file):
            raise self._source.error(
                f"unpacks to over {limits.UNPACKED_RATIO} times its size. If you trust it, unpack it yourself."
            )
        return size

    def _allowed(self, file: io.BufferedReader) -> int:
        path = self._source.path
        if isinstance(path, Path):
            return limits.unpacked(file.tell())
        return limits.UNPACKED_RATIO * packed_size(path)  # or two layers of packing would multiply the limit

    def close(self) -> None:
        self._stream.close()
        if self._file:
            self._file.close()
        super().close()
