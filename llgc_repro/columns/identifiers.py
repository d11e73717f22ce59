"""Recognise a column of IDs: by its name, or because it counts the rows."""

import re
from collections.abc import Collection
from itertools import chain

import numpy as np

from llgc_repro.columns.use import Candidate, Use
from llgc_repro.support.arrays import Floats
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.spelling import is_id_name, words_of
from llgc_repro.tables.table import Table

AN_ID = "an ID"
# These name an ID only where nearly every row has its own value.
_KEY_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code|key)|id .*|#|index|idx|row|row ?names?|unnamed 0|index level 0"
    r"|sample|specimen|subject|patient|customer|user|account|record|case|serial|node|"
)
NEARLY_ALL = 0.9
_FEWEST_COUNTED = 10  # for a run of numbers not to be chance
_LARGEST_EXACT = 2**53  # longer keys may differ, and yet be equal as floats
_COUNTER_START = re.compile(r"[012]|100+[01]")


def as_ids(candidate: Candidate) -> Use | None:
    """IDs that are text. The steps for numbers recognise their own."""
    known, heading = candidate.column.known, heading_of(candidate.table, candidate.index)
    are_ids = not candidate.keep and texts_identify(heading, known, sum(known.values()))
    return Use(AN_ID) if are_ids else None


def id_column(table: Table, options: ColumnOptions) -> int | None:
    """The column of IDs in which every row has its own. One that is called an ID comes first."""
    features = set(map(table.find, options.keep + options.categorical + options.text))
    headings = {at: heading_of(table, at) for at in range(len(table.columns))}
    named = [at for at, heading in headings.items() if is_id_name(heading)]

    def looks_like_ids(index: int) -> bool:
        column = table.columns[index]
        if column.vectors is not None:
            return False
        if column.numbers is None:
            return texts_identify(headings[index], column.known, len(table))
        return numbers_identify(headings[index], column.numbers, len(table))

    others = (at for at in headings if at not in features and looks_like_ids(at))
    unique = (at for at in chain(named, others) if len(table.columns[at].known) == len(table))
    return next(unique, None)


def heading_of(table: Table, index: int) -> str:
    """Among named columns, one with no name holds row names. With no header, none is known."""
    heading = table.header[index].removeprefix("...1")  # as R's readr fills a blank
    return heading or ("" if table.has_names else "column")


def numbers_identify(name: str, known: Floats, rows: int) -> bool:
    """Whether numbers are IDs by their column's name, or count the rows, in whatever order."""
    words, low, high = words_of(name), known.min(), known.max()
    counts_rows = (
        len(known) >= _FEWEST_COUNTED
        and len(known) <= high - low + 1 <= rows
        and _COUNTER_START.fullmatch(f"{low:.0f}")
    )
    named = is_id_name(name) and max(high, high - low + 1) > 2  # `has_id` is a yes or a no
    if not (named or counts_rows or _KEY_NAME.fullmatch(words)) or np.any(known != np.rint(known)):
        return False
    if named or high > _LARGEST_EXACT:
        return True
    distinct = len(np.unique(known))
    return distinct >= (NEARLY_ALL if _KEY_NAME.fullmatch(words) else 1) * len(known)


def texts_identify(name: str, texts: Collection[str], cells: int) -> bool:
    """Whether the different `texts` of some cells are IDs by name, or count like P-1, P-2, ..."""
    words = words_of(name)
    if is_id_name(name):
        return len(texts) > 2
    if len(texts) < max(cells, _FEWEST_COUNTED):
        return False
    if _KEY_NAME.fullmatch(words) and not any(" " in text.strip() for text in texts):
        return True
    prefix = next(iter(texts)).rstrip("0123456789")
    is_short = len(prefix.split()) <= 2
    return is_short and all(text.removeprefix(prefix).isdecimal() for text in texts)
