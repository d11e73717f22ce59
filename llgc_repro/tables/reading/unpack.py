"""From a path to bytes and text, within the limits."""

import gzip
import io
import math
import sys
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from llgc_repro.support import limits
from llgc_repro.support.errors import InputError
from llgc_repro.tables.source import STANDARD_STREAM, option

# Tables hold too few words to tell a hundred encodings apart, so only common ones compete.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]
_COPIES = 5  # of a file, that reading it may hold at once
_BYTES_PER_CELL = 60
_SMALLER = "Use a part of it."


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a library's failure on a damaged file, whichever of many exceptions it raises."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error)[:200].rstrip(".")
        raise InputError(f"cannot be read as {kind}: {cause}. Save it again.") from error


def read_bytes(path: Path) -> bytes:
    """The contents of a file, unpacked if it is gzip."""
    try:
        if path == STANDARD_STREAM:
            data = sys.stdin.buffer.read()
        else:
            limits.require_memory(_COPIES * path.stat().st_size, "reading it", _SMALLER)
            data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    if data.startswith(b"\x1f\x8b"):
        unpacked = io.BytesIO()
        with reading("gzip"), gzip.open(io.BytesIO(data)) as stream:
            while unpacked.write(stream.read(2**24)):
                check_unpacked(unpacked.tell(), len(data))
        data = unpacked.getvalue()
    if data.startswith(b"PK\3\4"):
        with reading("a workbook or archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    if not data:
        raise InputError("the file is empty. Check the path.")
    return data


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * packed):
        raise InputError(
            f"it unpacks to more than {limits.MAX_UNPACKED_RATIO} times its size, which is the "
            "limit. If it is genuine, save it without compression."
        )
    limits.require_memory(_COPIES * unpacked, "unpacking it", _SMALLER)


def check_shape(rows: int = 0, columns: int = 0, *, sparse: bool = False) -> None:
    most_columns = limits.MAX_SPARSE_COLUMNS if sparse else limits.MAX_COLUMNS
    for count, most, what in ((rows, limits.MAX_ROWS, "rows"), (columns, most_columns, "columns")):
        if count > most:
            raise InputError(f"it has more than {most:,} {what}, which is the limit. {_SMALLER}")


def check_cells(rows: int, columns: int) -> None:
    """Refuse a table whose cells would not fit in memory as Python's own objects."""
    check_shape(rows, columns)
    limits.require_memory(_BYTES_PER_CELL * rows * columns, "reading it", _SMALLER)


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """A file's text in UTF-8, which Arrow reads, and a note if its encoding is a guess."""
    chosen = encoding or _likeliest_encoding(data)
    try:
        utf8 = data if chosen == "utf_8" else data.decode(chosen).encode()
    except UnicodeError as error:
        raise _not_text(f"this is not {chosen} text ({error})") from None
    if b"\0" in utf8:
        line = utf8.count(b"\n", 0, utf8.index(b"\0")) + 1
        raise _not_text(f"line {line} holds a zero byte, so this is not {chosen} text")
    if utf8.startswith(BOM_UTF8):  # files that were joined have one each
        utf8 = utf8.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")
    note = f"Decoded as {chosen}; if names look wrong, give {option('encoding', 'NAME')}."
    return utf8, [] if encoding or chosen.startswith("utf") else [note]


def lines_of(utf8: bytes) -> Iterator[str]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline=""), 1):
        if len(line) > limits.MAX_LINE_CHARACTERS:
            raise InputError(
                f"line {number} is over the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                "Put each row on its own line."
            )
        yield line


def _likeliest_encoding(data: bytes) -> str:
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    possible = [match.encoding for match in matches]
    if not possible:
        raise _not_text("this is not text in a common encoding")
    # The ranking alone puts Chinese above valid UTF-8 for a word like Łódź.
    return "utf_8" if "utf_8" in possible else possible[0]


def _not_text(cause: str) -> InputError:
    return InputError(
        f"{cause}. Check the file's suffix, or name its encoding with {option('encoding', 'NAME')}."
    )
