"""A column of vectors, such as embeddings. They are used as if each place were a column."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from llgc_repro.columns.use import Candidate, Use, medians
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.numerals import LARGEST
from llgc_repro.tables.source import option

# As Python, NumPy, PostgreSQL and R write one. `(1,200)` is an accountant's number.
_LIST = re.compile(r"\[.*\]|\{.*\}|c?\(.*, .*\)", re.DOTALL)
_MARKS = str.maketrans(dict.fromkeys("[]{}(),", " "))

Reader = Callable[[Column], Floats | None]


def as_vectors(candidate: Candidate) -> Use | None:
    """Lists of whole numbers that differ in length are declined: they may be choices or tags."""
    if (vectors := _read(candidate.column)) is not None:
        return use_vectors(candidate.name, "vectors", vectors, _read)
    lists = _lists(candidate.column)
    if any(np.any(each % 1 > 0) for each in lists.values()):
        usual = Counter(map(len, lists.values())).most_common(1)[0][0]
        odd = next(text for text in lists if len(lists[text]) != usual)
        raise InputError(
            f"column {candidate.name!r} has vectors of {usual:,} numbers, but {len(lists[odd]):,} "
            f"in {candidate.quote(odd)}. Make them equally long, or leave it out with "
            f"{option('drop', candidate.name)}."
        )
    return None


def use_vectors(name: str, role: str, vectors: Floats, read: Reader) -> Use:
    """The use of rows × d `vectors`, with NaN for a row that has none. `read` gives new rows'."""
    imputed = medians(vectors)
    group = ColumnGroup(name, "numbers", vectors, imputed)
    return Use(role, [partial(_encode, read, imputed)], [group])


def _encode(read: Reader, imputed: Floats, name: str, column: Column) -> list[ColumnGroup]:
    vectors = read(column)
    has_none = not column.known if vectors is None else np.isnan(vectors).all()
    if has_none:
        vectors = np.full((len(column), len(imputed)), np.nan)
    if vectors is None or vectors.shape[1] != len(imputed):
        raise InputError(f"column {name!r} must hold vectors of {len(imputed):,} numbers.")
    return [ColumnGroup(name, "numbers", vectors, imputed)]


def _read(column: Column) -> Floats | None:
    """A row for each cell, if all are gaps or equally long lists of numbers."""
    vectors = column.vectors
    if vectors is None:
        lists = _lists(column)
        if len(lengths := set(map(len, lists.values()))) != 1:
            return None
        gap = np.full(lengths.pop(), np.nan)
        vectors = column.map(lambda text: lists.get(text, gap))
    return np.where(np.abs(vectors) > LARGEST, np.nan, vectors)


def _lists(column: Column) -> dict[str, Floats]:
    """Each cell's numbers, if all are like `[0.5, 1]` or `[0.5 1]`, as a CSV holds a vector."""
    if not any(map(column.holds, "[{(")) or not all(map(_LIST.fullmatch, column.known)):
        return {}
    parts = ((text, text.removeprefix("c").translate(_MARKS).split()) for text in column.known)
    try:
        return {text: np.array(numbers, float) for text, numbers in parts if numbers}
    except ValueError:
        return {}
