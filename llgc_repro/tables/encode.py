"""Columns of numbers and of categories, with gaps, as one matrix of finite numbers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import TYPE_CHECKING, Any, Self
from unicodedata import normalize

import numpy as np

from llgc_repro import limits
from llgc_repro.arrays import Floats
from llgc_repro.errors import InputError
from llgc_repro.tables.numerals import is_number
from llgc_repro.tables.spelling import as_text, is_missing

if TYPE_CHECKING:
    import pandas as pd

# Numbers with NaN for a gap, or the text of each row's category with "" for a gap.
Values = Floats | list[str]
# A column with no more different values than this may be codes, even if they look like numbers.
FEW_CODES = 12
_CELLS_CONSULTED = 1_000
_ALLELE_PAIRS = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)


def spelling_key(text: str) -> str:
    """What spellings of one category have in common, whatever their letter case and spacing."""
    return " ".join(normalize("NFKC", text).split()).casefold()


def are_genotypes(texts: Iterable[str]) -> bool:
    """Whether a column is all like AA, Aa and aa, where letter case is the whole difference."""
    known = [text.strip() for text in set(texts) if not is_missing(text)]
    paired = all(map(_ALLELE_PAIRS.fullmatch, known))
    return paired and any(not text.islower() and not text.isupper() for text in known)


@dataclass(frozen=True)
class Numbers:
    """One feature. A gap takes the median."""

    name: str
    median: float

    @classmethod
    def fit(cls, name: str, values: Floats) -> Self:
        known = values[np.isfinite(values)]
        return cls(name, float(np.median(known)) if len(known) else 0.0)

    @property
    def names(self) -> list[str]:
        return [self.name]

    def transform(self, values: Any) -> Floats:
        return np.where(np.isfinite(values), values, self.median)[:, None]


@dataclass(frozen=True)
class Categories:
    """A 0/1 feature for each category, or just one for two categories. A gap is a category.

    A category that is new, or is not among the most common, takes each feature's mean.
    """

    name: str
    shares: dict[str, float]
    key: Callable[[str], str]

    @classmethod
    def fit(cls, name: str, values: list[str]) -> Self:
        key = str.strip if are_genotypes(values) else spelling_key
        common = Counter(map(key, values)).most_common(limits.MAX_CATEGORIES)
        return cls(name, {text: count / len(values) for text, count in sorted(common)}, key)

    @property
    def names(self) -> list[str]:
        return [f"{self.name}={key}" for key in self.shares][len(self.shares) == 2 :]

    def transform(self, values: Any) -> Floats:
        count = len(self.shares)
        position = {key: at for at, key in enumerate(self.shares)}
        codes = {text: position.get(self.key(text), count) for text in set(values)}
        patterns = np.vstack([np.eye(count), list(self.shares.values())])[:, int(count == 2) :]
        return patterns[[codes[text] for text in values]]


@dataclass(frozen=True)
class Encoder:
    """Learns medians and categories from some rows, and encodes those rows or new ones."""

    parts: tuple[Numbers | Categories, ...]

    @classmethod
    def fit(cls, frame: "pd.DataFrame") -> Self:
        """Numbers, booleans and times become numbers; text and `category` columns, categories."""
        columns = [column for _, column in frame.infer_objects().items()]
        return cls.fit_columns(
            [str(column.name) for column in columns],
            [_values(column, _is_numeric(column)) for column in columns],
        )

    @classmethod
    def fit_columns(cls, names: Sequence[str], columns: Sequence[Values]) -> Self:
        return cls(
            tuple(
                Categories.fit(name, values)
                if isinstance(values, list)
                else Numbers.fit(name, values)
                for name, values in zip(names, columns, strict=True)
            )
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for part in self.parts for name in part.names)

    def transform(self, frame: "pd.DataFrame") -> Floats:
        given, fitted = list(map(str, frame.columns)), [part.name for part in self.parts]
        if given != fitted:
            raise InputError(
                f"the columns are {given}. Give those seen in fit, in order: {fitted}."
            )
        return self.transform_columns(
            [
                _values(column, isinstance(part, Numbers))
                for part, (_, column) in zip(self.parts, frame.items(), strict=True)
            ]
        )

    def transform_columns(self, columns: Sequence[Values]) -> Floats:
        if not columns:
            raise InputError("there are no columns to use as features. Give at least one.")
        rows, width = len(columns[0]), len(self.feature_names)
        limits.require_memory(
            8 * rows * width, f"{rows:,} rows of {width:,} features", "Drop some columns."
        )
        features, start = np.empty((rows, width)), 0
        for part, values in zip(self.parts, columns, strict=True):
            encoded = part.transform(values)
            features[:, start : start + encoded.shape[1]] = encoded
            start += encoded.shape[1]
        return features


def _is_numeric(column: "pd.Series[Any]") -> bool:
    if column.dtype.kind in "biufmM" or column.dtype == "category":
        return column.dtype != "category"
    known = column.dropna().iloc[:_CELLS_CONSULTED].tolist()
    if all(isinstance(value, Number) for value in known):
        return True
    texts = set(map(as_text, known))
    if len(texts) > FEW_CODES and sum(map(is_number, texts)) > 0.9 * len(texts):
        raise InputError(
            f"column {column.name!r} holds numbers as text, perhaps because of a typo. Convert it "
            "with pandas.to_numeric, or with astype('category') if they are codes."
        )
    return False


def _values(column: "pd.Series[Any]", numeric: bool) -> Values:
    gaps = column.isna().to_numpy()
    if not numeric:
        return ["" if gap else as_text(value) for value, gap in zip(column, gaps, strict=True)]
    if column.dtype.kind in "mM":
        seconds = column.to_numpy(dtype=f"{column.dtype.kind}8[us]").astype(np.int64) / 1e6
        return np.where(gaps, np.nan, seconds)
    try:
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {column.name!r} must hold numbers, as in fit: {error}.") from None
    if np.isinf(values).any():
        raise InputError(
            f"column {column.name!r} holds infinity in row {column.index[np.isinf(values)][0]}. "
            "Put a number there, or NaN for a missing value."
        )
    return values
