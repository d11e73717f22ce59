"""Decide what one column holds: numbers, categories, or nothing to learn from."""

import re
from dataclasses import dataclass

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.errors import InputError
from llgc_repro.tables import numerals
from llgc_repro.tables.encode import FEW_CODES, Values, spelling_key
from llgc_repro.tables.identifiers import numbers_are_dates, numbers_identify, text_identifies
from llgc_repro.tables.source import option
from llgc_repro.tables.table import JOINT, Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\w+, )?(\d{{1,4}}[-/.年]\d\d?[-/.月]\d{{1,4}}日?|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}|\d\d?:\d\d(:\d\d)?)([ t,].*)?"
)
_PADDED = re.compile(r"\0 *0\d")
_TYPO_SHARE = 0.1


@dataclass(frozen=True)
class Reading:
    values: Values | None  # None for a column that cannot be a feature
    unwanted: str = ""  # why it is not used unless the user keeps it
    typos: tuple[str, ...] = ()  # the first unreadable cells, and where they are


def read_column(table: Table, index: int, mark: str, *, first: bool, keep: bool) -> Reading:
    """`mark` is the decimal mark, and `first` says that no feature comes before this column."""
    column = table.columns[index]
    values: Floats
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        text, values = "", column.astype(np.float64)
    else:
        text = table.text(index)
        values = numerals.parse(text, mark)
    typos = _typos(values, text)
    known = np.count_nonzero(~np.isnan(values))
    if not known and not typos:
        return Reading(None, "empty")

    cells = text.split(JOINT) if typos else []
    mostly_words = len(typos) >= known
    if mostly_words:
        values = numerals.parse(numerals.without_unit(text), mark)
        typos, known = _typos(values, text), np.count_nonzero(~np.isnan(values))
        if len(typos) >= known:
            return _read_text(table, index, cells, keep)
    padded = bool(_PADDED.search(JOINT + text[:10_000]))
    is_id = numbers_identify(table.header[index], values, first=first, padded=padded)
    if len(typos) > max(2, _TYPO_SHARE * (known + len(typos))) and not keep and not is_id:
        are_codes = mostly_words or _have_digits({cells[row] for row in typos})
        if len(set(cells)) <= FEW_CODES and are_codes:
            return _read_text(table, index, cells, keep)
        name = table.name(index)
        raise InputError(
            f"column {name!r} has {known:,} numbers and {len(typos):,} other values, such as "
            f"{cells[typos[0]]!r:.40} on {table.where(typos[0])}. Correct them, or treat them as "
            f"missing with {option('keep', name)}, or list it under `categorical` or `drop`."
        )
    shown = tuple(f"{cells[row]!r:.30} on {table.where(row)}" for row in typos[:3])
    is_date = numbers_are_dates(table.header[index], values)
    return Reading(values, "dates" if is_date else "an ID" if is_id else "", shown)


def read_categories(cells: list[str]) -> list[str]:
    return ["" if cell.strip() == "?" else cell for cell in cells]


def _typos(values: Floats, text: str) -> list[int]:
    """Blank out the `values` that are too large, and list the gaps whose cell holds something."""
    values[np.abs(values) > numerals.LARGEST] = np.nan
    gaps = np.flatnonzero(np.isnan(values)).tolist()
    if not gaps or not text:
        return []
    cells = text.split(JOINT)
    unread = {cell for cell in {cells[row] for row in gaps} if not numerals.is_missing(cell)}
    return [row for row in gaps if cells[row] in unread]


def _have_digits(unread: set[str]) -> bool:
    """Whether the words among a few numbers are more of the same, like `4+` after 1, 2 and 3."""
    return all(any(map(str.isdigit, cell)) for cell in unread)


def _read_text(table: Table, index: int, cells: list[str], keep: bool) -> Reading:
    spellings = {cell for cell in set(cells) if not numerals.is_missing(cell)}
    keys = set(map(spelling_key, spellings))
    if sum(bool(_DATE.fullmatch(key)) for key in keys) * 2 > len(keys):
        return Reading(_read_dates(table, index, cells) if keep else None, "dates")
    count = sum(cell in spellings for cell in cells)
    is_id = text_identifies(table.header[index], len(keys), count)
    return Reading(read_categories(cells), "names or free text" if is_id else "")


def _read_dates(table: Table, index: int, cells: list[str]) -> Floats:
    """Days since 1970. Only ISO dates are read, since 01/02/2024 has two meanings."""
    import pandas as pd

    dates = pd.to_datetime(list(map(str.strip, cells)), format="ISO8601", errors="coerce", utc=True)
    for row in np.flatnonzero(dates.isna()).tolist():
        if not numerals.is_missing(cells[row]):
            raise InputError(
                f"column {table.name(index)!r} has {cells[row]!r:.40} on {table.where(row)}. "
                "To keep dates as a feature, write them like 2024-01-31."
            )
    return np.array((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
