"""Recognise a column of IDs: by its name, or because it counts the rows."""

import re
from collections.abc import Collection

import numpy as np

from llgc_repro.columns.use import Candidate
from llgc_repro.support.arrays import Floats
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

AN_ID = "an ID"
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|.*(编号|序号)")
# These name an ID only where nearly every row has its own value.
_KEY_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code|key)|id .*|#|index|idx|row|row ?names?|unnamed 0|index level 0"
    r"|sample|specimen|subject|patient|customer|user|account|record|case|serial|node|"
)
NEARLY_ALL = 0.9
_FEWEST_COUNTED = 10  # for a run of numbers not to be chance
_COUNTER_START = re.compile(r"[012]|100+[01]")


def words_of(name: str) -> str:
    """`PatientID` and `patient_id` are both `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def id_column(table: Table, options: ColumnOptions) -> int | None:
    """The column of IDs in which every row has its own. One that is called an ID comes first."""
    features = set(map(table.find, options.keep + options.categorical + options.text))
    names, found = table.names, []
    for index, column in enumerate(table.columns):
        heading, numbers = Candidate(table, index, names[index], False).heading, column.numbers
        is_named = bool(_ID_NAME.fullmatch(words_of(heading)))
        if numbers is None:
            is_id = texts_identify(heading, column.known, len(table))
        else:
            is_id = not np.isnan(numbers).any() and numbers_identify(heading, numbers, len(table))
        if (is_named or (is_id and index not in features)) and len(column.known) == len(table):
            found.append((not is_named, index))
    return min(found)[1] if found else None


def numbers_identify(name: str, known: Floats, rows: int) -> bool:
    """Whether numbers are IDs by their column's name, or count the rows, in whatever order."""
    words, low, high = words_of(name), known.min(), known.max()
    counts_rows = (
        len(known) >= _FEWEST_COUNTED
        and len(known) <= high - low + 1 <= rows
        and _COUNTER_START.fullmatch(f"{low:.0f}")
    )
    named = _ID_NAME.fullmatch(words) and high - low > 1  # `has_id` is a yes or a no
    if not (named or counts_rows or _KEY_NAME.fullmatch(words)) or np.any(known != np.rint(known)):
        return False
    if named:
        return True
    distinct = len(np.unique(known))
    return distinct >= (NEARLY_ALL if _KEY_NAME.fullmatch(words) else 1) * len(known)


def texts_identify(name: str, texts: Collection[str], cells: int) -> bool:
    """Whether the different `texts` of some cells are IDs by name, or count like P-1, P-2, ..."""
    words = words_of(name)
    if _ID_NAME.fullmatch(words):
        return len(texts) > 2
    if len(texts) < max(cells, _FEWEST_COUNTED):
        return False
    if _KEY_NAME.fullmatch(words) and not any(" " in text.strip() for text in texts):
        return True
    prefix = next(iter(texts)).rstrip("0123456789")
    is_short = len(prefix.split()) <= 2
    return is_short and all(text.removeprefix(prefix).isdecimal() for text in texts)
