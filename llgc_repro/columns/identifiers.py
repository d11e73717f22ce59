"""Recognise a column of IDs: by its name, or because it counts the rows."""

import re
from collections.abc import Collection

import numpy as np

from llgc_repro.support.arrays import Floats

AN_ID = "an ID"
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|.*(编号|序号)")
# These name an ID only where nearly every row has its own value.
_KEY_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code|key)|id .*|#|index|idx|row|row ?names?|unnamed 0|index level 0"
    r"|sample|specimen|subject|patient|customer|user|account|record|case|serial|"
)
NEARLY_ALL = 0.9
_FEWEST_COUNTED = 10  # for a run of numbers not to be chance
_COUNTER_START = re.compile(r"[012]|100+[01]")


def words_of(name: str) -> str:
    """`PatientID` and `patient_id` are both `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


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
