"""From a column of labels to class numbers."""

import re
from collections import Counter
from decimal import Decimal
from difflib import get_close_matches

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError
from llgc_repro.tables.encode import are_genotypes, spelling_key
from llgc_repro.tables.numerals import MISSING
from llgc_repro.tables.source import option
from llgc_repro.tables.table import JOINT, Table

UNLABELLED = -1
# What other programs write for no label. Here each is a class, unless the user says otherwise.
_MARKERS = MISSING | {Decimal(-1), "unknown", "unlabelled", "unlabeled"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]?\d{1,3})?")
_FEW_CLASSES = 20
_RARE = 3  # a class with no more labels than this may be a slip of the keyboard


def read_classes(
    table: Table, index: int, unlabelled: tuple[str, ...], exact: bool
) -> tuple[Integers, tuple[str, ...], list[str]]:
    """Each row's class or -1, the class names in order of first appearance, and notes.

    Unless labels are `exact`, `Cat` and `cat` are one class, and so are `1` and `1.0`.
    """
    cells = list(map(str.strip, table.text(index).split(JOINT)))
    key = str if exact or are_genotypes(cells) else _label_key
    blank = {"", "?", "？", *(key(marker.strip()) for marker in unlabelled)}
    groups: dict[object, Counter[str]] = {}
    for text, count in Counter(cells).items():
        if key(text) not in blank:
            groups.setdefault(key(text), Counter())[text] = count
    names = tuple(spellings.most_common(1)[0][0] for spellings in groups.values())
    numbers = {text: at for at, spellings in enumerate(groups.values()) for text in spellings}
    classes = np.array([numbers.get(text, UNLABELLED) for text in cells], dtype=np.int64)

    column = table.name(index)
    fractions = any(isinstance(value, Decimal) and value != int(value) for value in groups)
    if len(names) > _FEW_CLASSES and (fractions or len(names) * 2 > len(cells)) and not exact:
        raise InputError(
            f"column {column!r} has {len(names):,} different values, such as {names[0]!r}, so it "
            f"does not look like classes. Check `label`, or insist with {option('keep', column)}."
        )
    notes = []
    merged = [" = ".join(map(repr, group)) for group in groups.values() if len(group) > 1]
    if merged:
        notes.append(
            f"Read as one class: {'; '.join(merged[:5])}. To keep them apart, give "
            f"{option('keep', column)}."
        )
    if not exact:
        sizes = Counter(dict(zip(names, map(Counter.total, groups.values()), strict=True)))
        notes += [
            f"{rare!r} on {table.where(cells.index(rare))} is a class of its own; "
            f"if it means {common!r}, correct it."
            for rare, common in _near_spellings(sizes)[:5]
        ]
    for name, spellings in zip(names, groups.values(), strict=True):
        # Beside just one other class, as in -1/+1, it cannot be a marker.
        if _label_key(name) in _MARKERS and len(names) > 2 and not unlabelled:
            if spellings.total() * 2 > len(cells):
                raise InputError(
                    f"{spellings.total():,} of {len(cells):,} rows, from "
                    f"{table.where(cells.index(name))}, have the label {name!r}, which could be a "
                    f"class or mean 'no label'. For no label, give {option('unlabelled', name)}; "
                    "for a class, give '?' in its place."
                )
            notes.append(f"{name!r} is a class; if it means 'no label', set `unlabelled`.")
    return classes, names, notes


def _near_spellings(sizes: Counter[str]) -> list[tuple[str, str]]:
    """Each rare class that is spelt nearly like a more common one. Other digits are no slip."""
    ranked = sizes.most_common()
    pairs = []
    for rare, size in ranked[-_FEW_CLASSES:]:
        common = {
            spelling_key(name): name
            for name, count in ranked[:_FEW_CLASSES]
            if size <= _RARE and count >= 2 * size and _digits(name) == _digits(rare)
        }
        close = get_close_matches(spelling_key(rare), common, n=1, cutoff=0.82)
        pairs += [(rare, common[key]) for key in close]
    return pairs


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _label_key(text: str) -> str | Decimal:
    key = spelling_key(text).replace("−", "-")
    return Decimal(key.replace(",", ".")) if _NUMBER.fullmatch(key) else key
