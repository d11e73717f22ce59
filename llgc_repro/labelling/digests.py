"""Digests of cells, which are equal for `1.50` and `1.5` in whatever format a table is saved.

Saved answers and sheets hold them, so what these functions compute must never change.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from llgc_repro.support.arrays import Floats
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import name_key, trimmed
from llgc_repro.tables.table import Table

Digests = NDArray[np.uint64]
_KEPT = np.uint64(16**10 - 1)  # ten hexadecimal digits
_LARGEST_EXACT = 1e15  # a longer number is compared as text
_NOISY_BITS = 16  # of a fraction, which leaves the 11 digits that outlast reading and saving
_WORDS = {"": "nan", "?": "nan", "na": "nan", "true": "1", "false": "0"}
_PLAIN_INTEGER = re.compile(r"|0|[1-9][0-9]{0,14}")


def digest_rows(table: Table, columns: Iterable[int], *, exact: bool = False) -> Digests:
    """The sum of the cells' digests, so that the order of the columns does not count."""
    total, names = np.zeros(len(table), np.uint64), table.names
    for index in columns:
        total += digest_cells(table.columns[index], names[index], exact=exact)
    return total & _KEPT


def without(rows: Digests, cells: Digests) -> Digests:
    """The digests that the rows would have without these cells."""
    return (rows - cells) & _KEPT


def digest_cells(column: Column, name: str, *, exact: bool = False) -> Digests:
    """0 for a blank. If `exact`, as for IDs, `007` is not `7`."""
    if column.stored.type == pa.float32():  # by its digits, so that its 0.1 is a CSV's
        column = Column(column.texts)
    numbers = None if exact or column.vectors is not None else column.numbers
    if column.vectors is not None:
        values = np.array([_of_vector(vector) for vector in column.vectors])
    elif numbers is not None and not (np.abs(numbers) >= _LARGEST_EXACT).any():
        values = _of_numbers(numbers)
    else:
        texts, codes = column.levels
        values = _of_texts(list(map(trimmed, texts)), exact)[codes]
    return np.where(values == 0, values, _mixed(values ^ _of_text(name_key(name))) & _KEPT)


def _of_texts(texts: list[str], exact: bool) -> Digests:
    numbers = np.array(
        [_number(text) if not exact or _PLAIN_INTEGER.fullmatch(text) else np.inf for text in texts]
    )
    values = _of_numbers(numbers)
    for place in np.flatnonzero(np.abs(numbers) >= _LARGEST_EXACT).tolist():
        values[place] = _of_text(texts[place])
    return values


def _number(text: str) -> float:
    """NaN for a gap, and infinity for a text that is no number."""
    try:
        return float(_WORDS.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return np.inf


def _of_numbers(numbers: Floats) -> Digests:
    bits = (numbers + 0.0).view(np.uint64)  # adding 0 makes -0 into 0
    rounded = (bits + (1 << _NOISY_BITS - 1)) >> _NOISY_BITS << _NOISY_BITS
    values = np.where(numbers == np.rint(numbers), bits, rounded) | 1
    return np.where(np.isnan(numbers), np.uint64(0), values)


def _of_text(text: str) -> np.uint64:
    if text.startswith("["):  # as a CSV holds a vector
        with suppress(ValueError, TypeError, RecursionError, OverflowError):
            return _of_vector(np.array(json.loads(text), dtype=float))
    return _of_bytes(text.encode())


def _of_vector(vector: Floats) -> np.uint64:
    values = _of_numbers(vector)
    return _of_bytes(values.astype("<u8").tobytes()) if values.any() else np.uint64(0)


def _of_bytes(data: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(blake2b(data, digest_size=8).digest()))


def _mixed(values: Digests) -> Digests:
    """The last step of SplitMix64, after which each bit depends on all."""
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
