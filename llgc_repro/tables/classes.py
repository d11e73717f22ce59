"""From a column of labels to class numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import product

import numpy as np

from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.spelling import (
    MISSING,
    NULLS,
    case_sensitive_keys,
    is_error,
    is_missing,
    name_key,
    spelling_key,
    trimmed,
)
from llgc_repro.tables.table import Table, listed

UNLABELLED = -1
# What may stand for no label. Here each is a class, unless the user says otherwise.
_MARKERS = MISSING | {Decimal(-1), "unknown", "unlabelled", "unlabeled", "tbd", "todo"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]?\d{1,3})?")
_FRACTION = re.compile(r"[.,]0*[1-9]")
_TRUTHS: dict[str, str | Decimal] = {"false": Decimal(0), "true": Decimal(1)}
_ALLELE_PAIRS = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)
_FEW_CLASSES = 20
_RARE = 3  # a class with no more labels than this may be a slip of the keyboard
_FEWEST_SHARED = 4  # letters, since `cat` is no slip for `car`


def find_label(table: Table, source: Source) -> int | None:
    """The column that was asked for, or else the one that is called like labels."""
    if wanted := table.label or source.label:
        return table.find(wanted)
    dropped = set(map(table.find, source.drop))
    named = {at for at, name in enumerate(table.header) if name_key(name) in LABEL_NAMES} - dropped
    if len(named) > 1:
        names = " or ".join(repr(table.names[index]) for index in sorted(named))
        raise InputError(f"the labels could be in {names}. Choose with `label`.")
    return named.pop() if named else None


def class_key(text: str) -> str | Decimal:
    """What spellings of one class have in common: `Cat` and `cat`, or `1`, `1.0` and `True`.

    Only a whole number has other spellings, since `2.1` and `2.10` may be two codes.
    """
    key = spelling_key(text).replace("−", "-")
    if not _NUMBER.fullmatch(key):
        return _TRUTHS.get(key, key)
    digits = key.replace(",", ".")
    number = Decimal(digits)
    return number if number == int(number) else digits


def read_classes(
    table: Table,
    column: int,
    unlabelled: tuple[str, ...] = (),
    exact: bool = False,
    partly_labelled: bool = False,
) -> tuple[Integers, tuple[str, ...], list[str]]:
    """Each row's class or -1, the class names in order of first appearance, and notes.

    Spellings of a class are merged unless labels are `exact`. In a table that is known to be
    `partly_labelled`, something has to mean "no label".
    """
    cells, heading = table.columns[column], table.names[column]
    no_labels = {
        "A formula's error is no label": list(filter(is_error, cells.counts)),
        "Alone in its row, so no label": [] if exact else _remarks(table, column),
    }
    left_out = set().union(*no_labels.values())
    blank, codes = {"", "?", *map(class_key, unlabelled)}, _codes(cells.counts)
    spellings: dict[object, Counter[str]] = defaultdict(Counter)  # of each class
    for text, count in cells.counts.items():
        key, spelling = class_key(text), trimmed(text)
        if key not in blank and text not in left_out:
            spellings[spelling if exact or key in codes else key][spelling] += count
    groups = list(spellings.values())
    numbers = {spelling: at for at, group in enumerate(groups) for spelling in group}
    classes = cells.map(lambda text: numbers.get(trimmed(text), UNLABELLED))
    sizes = Counter({group.most_common(1)[0][0]: group.total() for group in groups})
    names = tuple(sizes)

    has_fractions = any(map(_FRACTION.search, filter(_NUMBER.fullmatch, names)))
    if len(names) > _FEW_CLASSES and (has_fractions or len(names) * 2 > len(table)) and not exact:
        raise InputError(
            f"column {heading!r} has {len(names):,} different values, such as {names[0]!r:.40}, "
            "so it does not look like classes. "
            f"Check `label`, or insist with {option('keep', heading)}."
        )

    def quote(name: str) -> str:
        return f"{name!r:.40} on {table.where(int(np.argmax(classes == numbers[name])))}"

    notes = [
        f"{cause}: {listed(table.quote(column, text) for text in texts)}."
        for cause, texts in no_labels.items()
        if texts
    ]
    if merged := [" = ".join(map(repr, group)) for group in groups if len(group) > 1]:
        remedy = option("keep", heading)
        notes.append(f"Read as one class: {listed(merged)}. To keep them apart, give {remedy}.")
    for rare, common in [] if exact else _near_spellings(sizes):
        notes.append(f"{quote(rare)} is a class of its own; if it means {common!r}, correct it.")
    for name in [] if unlabelled or cells.categorical else names:
        is_null = class_key(name) in NULLS
        # Beside just one other class, as in -1/+1, only a word like NA can be a marker.
        if is_null or (class_key(name) in _MARKERS and len(names) > 2):
            none_blank = sizes.total() == len(table) and (is_null or partly_labelled)
            if none_blank or sizes[name] * 2 > len(table):
                raise InputError(
                    f"the label {quote(name)} ({sizes[name]:,} of {len(table):,} rows) "
                    f"could be a class or mean 'no label'. For no label, give "
                    f"{option('unlabelled', name)}; for a class, give '?' in its place."
                )
            notes.append(f"{name!r} is a class; if it means 'no label', set `unlabelled`.")
    return classes, names, notes


def _remarks(table: Table, column: int) -> list[str]:
    """The texts that occur once, in an otherwise blank row, as `Source: our survey` does."""
    if table.matrix is not None or len(table.columns) == 1:
        return []
    labels = table.columns[column]
    rows = np.flatnonzero(labels.map(lambda text: labels.known.get(text) == 1))
    return list(labels.take(table.blank_rows(rows, besides=column)).counts)


def _codes(counts: dict[str, int]) -> set[str | Decimal]:
    """The keys whose spellings are different classes: 01 and 1, CM7 and Cm7, or AA and Aa."""
    known = [trimmed(text) for text in counts if not is_missing(text)]
    are_alleles = all(map(_ALLELE_PAIRS.fullmatch, known))
    if are_alleles and not all(text.islower() or text.isupper() for text in known):
        return set(map(class_key, known))
    padded = {class_key(text) for text in known if re.fullmatch(r"0\d+", text)}
    return padded | {key for key in case_sensitive_keys(counts) if _digits(key) and " " not in key}


def _near_spellings(sizes: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each rare class that is a more common one with a letter added, lost, changed or moved."""
    ranked = sizes.most_common()
    for (rare, few), (common, many) in product(ranked[-_FEW_CLASSES:], ranked[:_FEW_CLASSES]):
        if few <= min(_RARE, many / 2) and _digits(rare) == _digits(common):
            blocks = SequenceMatcher(None, rare.lower(), common.lower()).get_matching_blocks()
            shared = sum(block.size for block in blocks)
            if shared >= max(len(rare) - 1, len(common) - 1, _FEWEST_SHARED):
                yield rare, common


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)
