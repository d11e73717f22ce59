"""Cells as text: how a value is written, which texts mean the same, and which mean nothing."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, time
from unicodedata import normalize

import numpy as np

# What programs write for a gap, and what people do.
NULLS = frozenset({"na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "(null)", "\\n"})
MISSING = NULLS | {"", "?", "-", "--", "–", "—", ".", "none", "missing"}
# A spreadsheet's errors in any language, like #REF!, #NOM? or #Н/Д, and LibreOffice's own.
_ERROR = re.compile(r"#[¡¿]?[^\W\da-z][^\sa-z]+[!?]|#\D/\D|#NV|#GETTING_DATA|Err:5\d\d")

_FORMULA = re.compile(r"\s*[-+=@]")
_HARMLESS = re.compile(r"[-+=@/\s]*|\s*[-+]([$€£¥]?[\d.,' ]+(e[-+]?\d+)?[%$€£¥]?|inf)\s*", re.I)
_FUNCTION = re.compile(r"[^\W\d]\d*\s*\(")
# A second spelling is common if it has this many cells, and this share of the first one's.
_COMMON_CELLS, _COMMON_SHARE = 3, 0.2


def as_text(value: object) -> str:
    """A value as a CSV would hold it: nothing for a missing one, and 1 for 1.0."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict | np.ndarray):
        plain = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(plain, ensure_ascii=False, default=str)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return str(value.date())
    return "" if value is None else str(value)


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING or is_error(cell)


def is_error(cell: str) -> bool:
    """Whether a cell is what a failed formula shows, such as #N/A."""
    return bool(_ERROR.fullmatch(cell.strip()))


def disarmed(cell: str, *, was_csv: bool = False) -> str:
    """A cell for a CSV, with the apostrophe that keeps a spreadsheet from running it.

    One that `was_csv` before is left as it was, like `-5 cm`, unless it could call something.
    """
    is_formula = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula and (not was_csv or _could_call(cell)) else cell


def _could_call(formula: str) -> bool:
    """Whether it starts with =, or may name a function, or a program or file as in `cmd|x!A1`."""
    before_mark = formula.rstrip("! ").rpartition("!")[0]
    has_link = any(sign in before_mark for sign in "|]/\\")
    return formula.lstrip()[0] == "=" or has_link or bool(_FUNCTION.search(formula))


def trimmed(cell: str) -> str:
    """A cell without its outer spaces, or the apostrophe that `disarmed` gave it."""
    text = cell.strip()
    return text[1:].strip() if text[:1] == "'" and disarmed(text[1:]) == text else text


def spelling_key(cell: str) -> str:
    """What spellings of one category have in common, whatever their letter case and spacing."""
    return plain_spelling(cell).casefold()


def plain_spelling(cell: str) -> str:
    """A cell with single spaces, no full-width forms, and no full stop after its last word."""
    text = " ".join(normalize("NFKC", trimmed(cell)).split())
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def name_key(name: str) -> str:
    """A column's name without letter case, spaces, dashes, underscores or NumPy's leading #."""
    return re.sub(r"^# (?=.)|[-_ ]", "", spelling_key(name))


def words_of(name: str) -> str:
    """`PatientID` and `patient_id` are both `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def is_id_name(name: str) -> bool:
    """Whether a column's name alone says that it holds IDs."""
    return bool(re.fullmatch(r"(.* )?(id|uuid|guid|identifier)|.*(编号|序号)", words_of(name)))


def case_sensitive_keys(counts: Mapping[str, int]) -> set[str]:
    """The keys whose letter case has a meaning, since two spellings are common: CM7 and Cm7."""
    spellings: dict[str, Counter[str]] = {}
    for cell, count in counts.items():
        spelling = plain_spelling(cell)
        spellings.setdefault(spelling.casefold(), Counter())[spelling] += count
    varied = {key: sorted(found.values()) for key, found in spellings.items() if len(found) > 1}
    # Several words that each come in several cases, as yes, Yes, no and NO, are people's typing.
    words = [key for key in varied if not any(map(str.isdigit, key))]
    if len(words) == len(varied) > 1 and max(map(len, words)) > 2:
        return set()
    return {
        key
        for key, (*_, second, first) in varied.items()
        if second >= max(_COMMON_CELLS, _COMMON_SHARE * first)
    }
