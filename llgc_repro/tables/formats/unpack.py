"""From a path to bytes and lines of text, within the limits."""

import gzip
import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from llgc_repro import limits
from llgc_repro.errors import InputError
from llgc_repro.tables.source import option

# Tables hold too few words to tell a hundred encodings apart, so only common ones compete,
# and valid UTF-8 is never taken for another.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_SMALLER = "Use a part of it."


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a library's failure on a damaged file, whichever of many exceptions it raises."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {kind}: {error!s:.200}. Save it again.") from error


def read_bytes(path: Path) -> bytes:
    """The contents of a file, unpacked if it is gzip."""
    try:
        limits.require_memory(3 * path.stat().st_size, "reading it", _SMALLER)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    if data.startswith(b"\x1f\x8b"):
        unpacked = io.BytesIO()
        with reading("gzip"), gzip.open(io.BytesIO(data)) as stream:
            while unpacked.write(stream.read(2**24)):
                check_unpacked(unpacked.tell(), len(data))
        data = unpacked.getvalue()
    if zipfile.is_zipfile(io.BytesIO(data)) and data.startswith(b"PK"):
        with reading("a zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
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
    limits.require_memory(3 * unpacked, "unpacking it", _SMALLER)


def check_shape(rows: int = 0, columns: int = 0, *, sparse: bool = False) -> None:
    most_columns = limits.MAX_SPARSE_COLUMNS if sparse else limits.MAX_COLUMNS
    for count, most, what in ((rows, limits.MAX_ROWS, "rows"), (columns, most_columns, "columns")):
        if count > most:
            raise InputError(f"it has more than {most:,} {what}, which is the limit. {_SMALLER}")


def decode(data: bytes, encoding: str | None) -> tuple[Iterator[str], list[str]]:
    """The lines of a text file, and a note of its encoding if that was a guess."""
    check_shape(rows=max(data.count(b"\n"), data.count(b"\r")) - 1)
    if encoding:
        return _lines(data, encoding), []
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    utf8 = (match for match in matches if match.encoding == "utf_8" and b"\0" not in data[:100])
    match = next(utf8, matches.best())
    if match is None:
        raise _not_text("this is not text in a common encoding")
    guessed = not match.bom and match.encoding != "utf_8"
    note = f"Decoded as {match.encoding}; if names look wrong, set `encoding`."
    return _lines(data, match.encoding), [note] if guessed else []


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    number = 0
    try:
        while line := stream.readline(limits.MAX_LINE_CHARACTERS):
            number += 1
            if "\0" in line:
                raise _not_text(f"line {number} holds a zero byte, so this is not {encoding} text")
            if len(line) == limits.MAX_LINE_CHARACTERS:
                raise InputError(
                    f"line {number} reaches the limit of {len(line):,} characters. "
                    "Put each row on its own line."
                )
            yield line.lstrip("\ufeff")
    except UnicodeError as error:
        raise _not_text(f"this is not {encoding} text ({error})") from None


def _not_text(cause: str) -> InputError:
    return InputError(
        f"{cause}. Check the file's suffix, or name its encoding with {option('encoding', 'NAME')}."
    )
