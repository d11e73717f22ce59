"""One column's cells as they were given, seen as text, as levels or as plain numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nsmallest
from typing import Any, Self
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.tables.spelling import as_text, is_missing

TEXT = pa.large_string()
_LARGEST_EXACT = 2**53
_FIRST_CELLS, _TEXTS_SAMPLED, _MANY_CELLS = 32, 200, 1_000
_USUAL_GAPS = ["", "?", "NA"]
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType


@dataclass(frozen=True, eq=False)
class Column:
    stored: pa.Array
    objects: Sequence[Any] | None = None  # from a format in which each cell has its own type
    categorical: bool = False  # as the file or frame itself declares
    is_untyped: bool = False  # text from a format that has no other type
    declared: pa.Field | None = None  # its type in an Arrow table, with what was noted there
    _parsed: dict[str, Floats | None] = field(default_factory=dict, init=False)  # by decimal mark

    @classmethod
    def of(cls, values: Sequence[Any] | NDArray[Any]) -> Self:
        """A column of numbers, or of Python's objects."""
        if isinstance(values, np.ndarray):
            if values.ndim == 1 and values.dtype.kind in "iuf":
                return cls(pa.array(values.astype(values.dtype.newbyteorder("="), copy=False)))
            if values.dtype.str.endswith("[ns]"):  # which `tolist` would make integers
                values = values.astype(f"{values.dtype.kind}8[us]")
            values = values.tolist()
        kinds = set(map(type, values)) - {type(None)}
        if kinds <= {float}:
            return cls(pa.array(values, pa.float64()), values)
        if kinds <= {list, tuple, np.ndarray} and (lists := _lists_of_numbers(values)):
            return cls(lists, values)
        return cls(_text_array(values if kinds == {str} else list(map(as_text, values))), values)

    @classmethod
    def of_text(cls, texts: Iterable[str] | pa.ChunkedArray) -> Self:
        """A column as a CSV holds it."""
        is_arrow = isinstance(texts, pa.ChunkedArray)
        return cls(joined(texts) if is_arrow else _text_array(list(texts)), is_untyped=True)

    def __len__(self) -> int:
        return len(self.stored)

    def take(self, rows: Integers) -> Self:
        objects = self.objects and [self.objects[row] for row in rows.tolist()]
        return replace(self, stored=self.stored.take(rows), objects=objects)

    @cached_property
    def _decoded(self) -> pa.Array:
        is_coded = isinstance(self.stored, pa.DictionaryArray)
        return self.stored.dictionary_decode() if is_coded else self.stored

    @property
    def is_numeric(self) -> bool:
        return _is_number_type(self._decoded.type)

    @cached_property
    def values(self) -> list[Any]:
        """Each cell with its own type, and None for a null."""
        if self.objects is not None:
            return list(self.objects)
        try:
            return self._decoded.to_pylist()
        except (OverflowError, ValueError):  # Python has no date past 9999, and no nanoseconds
            return self._decoded.cast(TEXT).to_pylist()

    @cached_property
    def texts(self) -> pa.Array:
        """Each cell as a CSV would hold it, with "" for a gap."""
        cells, kind = self._decoded, self._decoded.type
        if pa.types.is_timestamp(kind):
            texts = pc.replace_substring_regex(cells.cast(TEXT), r"( 00:00:00)?(\.0+)?$", "")
        elif kind in (TEXT, pa.string()) or pa.types.is_integer(kind) or pa.types.is_date(kind):
            texts = cells
        elif pa.types.is_floating(kind):
            texts = _float_texts(cells)
        elif pa.types.is_boolean(kind):
            texts = pc.if_else(cells, "True", "False")
        else:
            texts = _text_array(list(map(as_text, self.values)))
        return texts.cast(TEXT).fill_null("") if texts.null_count else texts.cast(TEXT)

    @cached_property
    def levels(self) -> tuple[list[str], Integers]:
        """The different texts, and which of them each row has. Rules run once for each text."""
        encoded = self.texts.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    @cached_property
    def counts(self) -> dict[str, int]:
        texts, codes = self.levels
        return dict(zip(texts, np.bincount(codes).tolist(), strict=True))

    @cached_property
    def known(self) -> dict[str, int]:
        """`counts` without the gaps. A declared category, such as `none`, is no gap."""
        is_gap = (lambda text: text.strip() in ("", "?")) if self.categorical else is_missing
        return {text: count for text, count in self.counts.items() if not is_gap(text)}

    @cached_property
    def sample(self) -> list[str]:
        """Some of the `known` texts: the same ones in whatever order the rows come."""
        return nsmallest(_TEXTS_SAMPLED, self.known, key=lambda text: crc32(text.encode()))

    def is_mostly(self, rule: Callable[[str], Any]) -> bool:
        """Whether over half of the `sample` passes."""
        return 2 * sum(map(bool, map(rule, self.sample))) > len(self.sample)

    def map(self, rule: Callable[[str], Any]) -> NDArray[Any]:
        texts, codes = self.levels
        return np.array([rule(text) for text in texts])[codes]

    @cached_property
    def head(self) -> "Column":
        """The first cells, which often spare a look at the others."""
        return self.take(np.arange(min(len(self), _FIRST_CELLS)))

    @property
    def numbers(self) -> Floats | None:
        return self.plain_numbers(".")

    def plain_numbers(self, mark: str) -> Floats | None:
        """The values, with NaN for a gap, if every cell is a gap or is written like -1.5e3."""
        if mark not in self._parsed:
            self._parsed[mark] = _floats(self._decoded) if self.is_numeric else self._parse(mark)
        return self._parsed[mark]

    def _parse(self, mark: str) -> Floats | None:
        if len(self) > _MANY_CELLS and self.head.plain_numbers(mark) is None:
            return None  # Arrow is slow to fail
        cells = self.texts
        if mark == ",":
            if self.holds("."):
                return None
            cells = pc.replace_substring(cells, ",", ".")
        if pc.min(pc.binary_length(cells)).as_py() in map(len, _USUAL_GAPS):
            cells = pc.if_else(pc.is_in(cells, pa.array(_USUAL_GAPS, TEXT)), None, cells)
        try:
            return _floats(cells)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def vectors(self) -> Floats | None:
        """A row for each cell, if all are equally long lists of numbers. A gap is all NaN."""
        kind = self.stored.type
        if not isinstance(kind, _LISTS) or not _is_number_type(kind.value_type):
            return None
        lengths = pc.list_value_length(self.stored).fill_null(0).to_numpy()
        given = lengths > 0
        if len(np.unique(lengths[given])) != 1:
            return None
        vectors = np.full((len(self), lengths.max()), np.nan)
        vectors[given] = _floats(self.stored.flatten()).reshape(-1, lengths.max())
        return vectors

    @property
    def is_blank(self) -> Flags:
        if self.is_numeric:
            return np.isnan(_floats(self._decoded))
        if isinstance(self.stored.type, _LISTS):
            return self.stored.is_null().to_numpy(zero_copy_only=False)
        return pc.binary_length(pc.utf8_trim_whitespace(self.texts)).to_numpy() == 0

    def holds(self, character: str) -> bool:
        """Whether any cell may have this character: a quick look at all their bytes."""
        if self.is_numeric or self.vectors is not None:
            return False
        return character.encode()[0] in np.frombuffer(self.texts.buffers()[2] or b"", np.uint8)


def _is_number_type(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind)


def _text_array(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, TEXT)
    except UnicodeError:  # half an emoji, as in a JSON text that was cut short
        return pa.array([text and text.encode(errors="replace") for text in texts], TEXT)


def _lists_of_numbers(values: Sequence[Any]) -> pa.Array | None:
    try:
        lists = pa.array(values)
    except (pa.ArrowException, OverflowError):
        return None
    return lists if _is_number_type(lists.type.value_type) else None


def _floats(array: pa.Array) -> Floats:
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _float_texts(array: pa.Array) -> pa.Array:
    """Arrow alone would write a telephone number as 5.550000001e+10, and a gap as nan."""
    values = _floats(array)
    whole = (values == np.rint(values)) & (np.abs(values) < _LARGEST_EXACT)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64))
    texts = pc.if_else(whole, integers.cast(TEXT), array.cast(TEXT))
    return pc.if_else(np.isnan(values), None, texts)


def joined(chunks: pa.ChunkedArray) -> pa.Array:
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
