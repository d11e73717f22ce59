"""Numbers as people write them. A cell is a number, and the text around it.

>>> read_numeral("< 1 234,5 kg", mark=",")
Numeral(number=1234.5, limit='<', currency='', unit='kg')
>>> read_numeral("($1,200)")
Numeral(number=-1200.0, limit='', currency='$', unit='')
"""

import re
from functools import lru_cache
from math import nan
from typing import NamedTuple
from unicodedata import normalize

from llgc_repro.support.arrays import Floats
from llgc_repro.tables.column import Column

LARGEST = 1e150  # so that a squared distance is finite

_LONGEST = 64
_SPACES = " '’"
_PLAIN = re.compile(r"-?\d{1,30}(\.\d*)?")
_CELL = re.compile(
    r"(?P<before>\D{0,16}?)"
    rf"(?P<digits>(?:\d(?:[\d.,]|[{_SPACES}](?=\d{{3}}(?!\d)))*+|[.,]\d+)(?:[eE][-+]?\d+)?)"
    r"(?:(?<=[.,])-)?"  # a whole price, as in 5,-
    r"(?:\s?(?P<margin>±)\s?[\d.,]+)?"
    r"(?P<after>\D{0,16}(?:(?<=m)[23])?)"
)
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽元]|Rs\.?|kr\.?|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD"
_LIMIT = (
    r"[<>≤≥≦≧⩽⩾~≈]=?|(?i:about|approx\.?|ca\.?|over|under|above|below|max\.?|min\.?|über|unter"
    r"|(?:less|more|greater)\sthan|at\s(?:least|most)|up\sto|(?:moins|plus|menos|más)\sde)"
    r"|[大小高低]于|超过|不足|约"
)
# What may stand around the digits, which are # here. Other letters in front make a code, like P-12.
_AROUND = re.compile(
    rf"""'? (?P<limit> {_LIMIT})?
    \s* (?P<sign> [-+(]?) \s* (?P<currency> {_CURRENCY})? \s* (?P<inner_sign> [-+(]?)
    \# (?P<or_more> [+±]?)
    \s* (?: (?P<currency_after> {_CURRENCY}) | (?P<unit> [%‰'"] | (?:[^\W\d]|[°/]) [\w/.\s]*?))?
    \s* (?P<last_sign> [-)]?) (?P<footnote> [*†]* | \(.*\))""",
    re.VERBOSE,
)
_OTHER_MARK = {".": ",", ",": "."}


def _digits_with(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{group}]\d\d)*[{group}{_SPACES}]\d{{3}})++|\d*"
    return re.compile(rf"(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")


_WRITTEN_WITH = {mark: _digits_with(mark, group) for mark, group in _OTHER_MARK.items()}
_TO_PLAIN = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in _OTHER_MARK.items()}


class Numeral(NamedTuple):
    number: float
    limit: str = ""  # whatever qualifies the number: <, about, +, * or (est.)
    currency: str = ""
    unit: str = ""


def read_numeral(cell: str, mark: str = ".") -> Numeral | None:
    """Digits that cannot have the decimal `mark`, as 2,5 cannot have a point, have the other."""
    if mark == "." and _PLAIN.fullmatch(cell):  # most cells are, and this is quick
        return Numeral(float(cell))
    digits, around = _split(cell)
    if not around:
        return None
    for each in (mark, _OTHER_MARK[mark]):
        if _WRITTEN_WITH[each].fullmatch(digits):
            size = float(digits.translate(_TO_PLAIN[each]))
            return Numeral(around.number * size, *around[1:]) if size <= LARGEST else None
    return None


def read_number(cell: str, mark: str = ".") -> float:
    """A cell that is just a number, a price or a percentage, as written; for any other, NaN."""
    found = read_numeral(cell, mark)
    return found.number if found and not found.limit and found.unit in ("", "%") else nan


def numbers_in(column: Column, mark: str = ".") -> Floats:
    """`read_number` of each cell."""
    plain = column.plain_numbers(mark)
    return column.map(lambda cell: read_number(cell, mark)) if plain is None else plain


def is_number(cell: str) -> bool:
    number = read_number(cell)
    return number == number or cell.strip(" +-").lower() in ("inf", "infinity")


def marks_of(cell: str) -> list[str]:
    """The decimal marks with which a cell is a numeral."""
    digits, around = _split(cell)
    return [mark for mark, written in _WRITTEN_WITH.items() if around and written.fullmatch(digits)]


def _split(cell: str) -> tuple[str, Numeral | None]:
    """A cell's digits, and the numeral that it would be if they were 1."""
    text = cell.strip()
    if len(text) > _LONGEST:
        return "", None
    found = _CELL.fullmatch(text if text.isascii() else _in_plain_forms(text))
    if not found:
        return "", None
    return found["digits"], _around(found["before"], (found["margin"] or "") + found["after"])


def _in_plain_forms(cell: str) -> str:
    """Without full-width forms and thin spaces. But 10² is not 102, nor 1½ eleven halves."""
    text = normalize("NFKC", re.sub(r"(?<=\d)[¹²³⁰-⁹]", "^0", cell))
    return text.replace("−", "-")


@lru_cache(maxsize=1024)
def _around(before: str, after: str) -> Numeral | None:
    found = _AROUND.fullmatch(f"{before}#{after}")
    if not found:
        return None
    parts = found.groupdict("")
    signs = parts["sign"] + parts["inner_sign"] + parts["last_sign"]
    if signs not in ("", "+", "-", "()"):  # accountants write a negative number as (1) or 1-
        return None
    if signs == "()" and len(parts["unit"]) > 2:  # a remark, like (90 rows)
        return None
    limit = parts["limit"].lower() + parts["or_more"] + parts["footnote"]
    currency = (parts["currency"] or parts["currency_after"]).rstrip(".")
    return Numeral(1.0 if signs in ("", "+") else -1.0, limit, currency, parts["unit"].rstrip("."))
