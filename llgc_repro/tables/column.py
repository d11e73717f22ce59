"""One column's cells as they were given, seen as text, as levels or as plain numbers.

`pyarrow.array`, `scalar` and `to_numpy` import pandas, which takes longer than labelling a small
table, so data passes to and from Arrow through `to_arrow` and `to_numpy`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.tables.spelling import as_text, is_missing

TEXT = pa.large_string()
_LARGEST_EXACT = 2**53
_FIRST_CELLS = 32


@dataclass(frozen=True, eq=False)
class Column:
    stored: pa.Array
    objects: Sequence[Any] | None = None  # from a format in which each cell has its own type
    categorical: bool = False  # as the file or frame itself declares
    is_untyped: bool = False  # text from a format that has no other type
    _parsed: dict[str, Floats | None] = field(default_factory=dict, init=False)  # by decimal mark

    @classmethod
    def of(cls, values: Sequence[Any] | NDArray[Any]) -> Self:
        if isinstance(values, np.ndarray):
            if values.dtype.kind in "iuf":
                return cls(to_arrow(values))
            in_nanoseconds = values.dtype.str.endswith("[ns]")  # which `tolist` makes integers
            values = (
                values.astype(f"{values.dtype.kind}8[us]") if in_nanoseconds else values
            ).tolist()
        kinds = set(map(type, values))
        if kinds <= {float, type(None)}:
            return cls(to_arrow(np.array(values, dtype=np.float64)), values)
        return cls(to_arrow(values if kinds == {str} else map(as_text, values)), values)

    def __len__(self) -> int:
        return len(self.stored)

    def take(self, rows: Integers) -> Self:
        objects = self.objects and [self.objects[row] for row in rows.tolist()]
        return replace(self, stored=self.stored.take(to_arrow(rows)), objects=objects)

    @property
    def is_numeric(self) -> bool:
        return pa.types.is_floating(self.stored.type) or pa.types.is_integer(self.stored.type)

    @cached_property
    def texts(self) -> pa.Array:
        """Each cell as a CSV would hold it, with "" for a gap."""
        kind = self.stored.type
        if pa.types.is_timestamp(kind):
            texts = pc.replace_substring_regex(self.stored.cast(TEXT), r"( 00:00:00)?(\.0+)?$", "")
        elif kind in (TEXT, pa.string(), pa.string_view()) or pa.types.is_integer(kind):
            texts = self.stored.cast(TEXT)
        elif pa.types.is_floating(kind):
            texts = _float_texts(self.stored)
        elif pa.types.is_boolean(kind):
            texts = pc.if_else(self.stored, *to_arrow(["True", "False"]))
        else:
            texts = to_arrow(map(as_text, self.stored.to_pylist()))
        return texts.fill_null(to_arrow([""])[0]) if texts.null_count else texts

    @cached_property
    def levels(self) -> tuple[list[str], Integers]:
        """The different texts, and which of them each row has. Rules run once for each text."""
        encoded = self.texts.dictionary_encode()
        return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)

    @cached_property
    def counts(self) -> dict[str, int]:
        texts, codes = self.levels
        return dict(zip(texts, np.bincount(codes).tolist(), strict=True))

    @cached_property
    def known(self) -> dict[str, int]:
        """`counts` without the gaps."""
        return {text: count for text, count in self.counts.items() if not is_missing(text)}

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
            self._parsed[mark] = _floats(self.stored) if self.is_numeric else self._parse(mark)
        return self._parsed[mark]

    def _parse(self, mark: str) -> Floats | None:
        if len(self) > _FIRST_CELLS and self.head.plain_numbers(mark) is None:
            return None  # Arrow is slow to fail
        cells = self.texts
        if mark == ",":
            if self.holds("."):
                return None
            cells = _with_points(cells)
        if np.any(to_numpy(pc.binary_length(cells)) <= _LONGEST_GAP):
            cells = pc.if_else(pc.is_in(cells, _USUAL_GAPS), _NULL, cells)
        try:
            return _floats(cells)
        except pa.ArrowInvalid:
            return None

    @property
    def is_blank(self) -> Flags:
        return to_numpy(pc.binary_length(pc.utf8_trim_whitespace(self.texts))) == 0

    def holds(self, character: str) -> bool:
        """Whether any cell may have this character: a quick look at all their bytes."""
        return not self.is_numeric and character.encode()[0] in _bytes(self.texts)

    def starting_with(self, prefix: str) -> list[int]:
        if not self.holds(prefix[0]):
            return []
        return to_numpy(pc.indices_nonzero(pc.starts_with(self.texts, prefix))).tolist()


def _bytes(texts: pa.Array) -> NDArray[np.uint8]:
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)


def _with_points(texts: pa.Array) -> pa.Array:
    """Each comma as a point, many times as fast as by `replace_substring`."""
    data = _bytes(texts)
    data = data + (data == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = [*texts.buffers()[:2], pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(texts), buffers, offset=texts.offset)


def _floats(array: pa.Array) -> Floats:
    values = array if array.type == pa.float64() else array.cast(pa.float64(), safe=False)
    return to_numpy(
        values.fill_null(to_arrow(np.full(1, np.nan))[0]) if values.null_count else values
    )


def _float_texts(array: pa.Array) -> pa.Array:
    """Arrow alone would write a telephone number as 5.550000001e+10, and a gap as nan."""
    values = _floats(array)
    whole = (values == np.rint(values)) & (np.abs(values) < _LARGEST_EXACT)
    integers = to_arrow(np.where(whole, values, 0).astype(np.int64))
    texts = pc.if_else(to_arrow(whole), integers.cast(TEXT), array.cast(TEXT))
    return pc.if_else(to_arrow(np.isnan(values)), to_arrow([""])[0], texts)


def to_arrow(values: NDArray[Any] | Iterable[str]) -> pa.Array:
    """Numbers, flags or texts as an Arrow array."""
    if not isinstance(values, np.ndarray):
        texts = list(values)
        data = "".join(texts).encode(errors="replace")
        sized = texts if data.isascii() else (text.encode(errors="replace") for text in texts)
        offsets = np.cumsum(np.fromiter(chain([0], map(len, sized)), np.int64))
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        return pa.Array.from_buffers(TEXT, len(texts), buffers)
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    native = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    kind = pa.from_numpy_dtype(native.dtype)
    return pa.Array.from_buffers(kind, len(native), [None, pa.py_buffer(native)])


def joined(chunks: pa.ChunkedArray) -> pa.Array:
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """A read-only view of numbers that have no nulls."""
    return np.from_dlpack(array)


_NULL = pa.nulls(1, TEXT)[0]
_USUAL_GAPS, _LONGEST_GAP = to_arrow(["", "?", "NA"]), 2
