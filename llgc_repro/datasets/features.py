"""Choose a table's feature columns, encode them, and say what was done."""

from collections.abc import Iterable

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.datasets.columns import Reading, read_categories, read_column
from llgc_repro.datasets.encode import Encoder
from llgc_repro.datasets.identifiers import earlier_results
from llgc_repro.datasets.numerals import decimal_mark
from llgc_repro.datasets.source import Source, option
from llgc_repro.datasets.table import JOINT, Table
from llgc_repro.errors import InputError

_MOST_LISTED = 6


def read_features(
    table: Table, source: Source, label: int | None
) -> tuple[Floats, tuple[str, ...], dict[int, str], list[str]]:
    """The features, their names, the decimal mark of each column of numbers, and notes."""
    keep = set(map(table.find, source.keep))
    categorical = set(map(table.find, source.categorical))
    dropped = {at: "an earlier result" for group in earlier_results(table.header) for at in group}
    dropped = {index: why for index, why in dropped.items() if index not in keep}
    dropped |= dict.fromkeys(map(table.find, source.drop), "as asked")
    others = [index for index in range(len(table.columns)) if index != label]
    wanted = [index for index in others if index not in dropped]
    declared = categorical | table.categorical
    marks = _decimal_marks(table, source, others, set(wanted) - declared)

    readings = {
        index: Reading(read_categories(table.text(index).split(JOINT)))
        if index in declared
        else read_column(
            table, index, marks.get(index, "."), first=index == others[0], keep=index in keep
        )
        for index in wanted
    }
    usable = {at: reading.values for at, reading in readings.items() if reading.values is not None}
    used = {at: values for at, values in usable.items() if at in keep or not readings[at].unwanted}
    if not any(map(_varies, used.values())):
        # Numbers that count 0, 1, 2, ... are positions, if nothing else tells the rows apart.
        used = {
            at: values for at, values in usable.items() if at in used or _varies_as_number(values)
        }
    dropped |= {index: readings[index].unwanted for index in wanted if index not in used}
    reasons = _listed(f"{table.name(at)} ({dropped[at]})" for at in others if at in dropped)
    if not used:
        raise InputError(
            f"no column is left to use as a feature. Dropped: {reasons or 'none'}. "
            f"Check the separator, or use {option('keep', 'COLUMN')}."
        )

    encoder = Encoder.fit_columns([table.name(index) for index in used], list(used.values()))
    notes = [f"Dropped {reasons}."] if reasons else []
    if texts := [index for index, values in used.items() if isinstance(values, list)]:
        notes.append(f"Encoded as categories: {_listed(map(table.name, texts))}.")
    gaps = sum(np.isnan(values).sum() for values in used.values() if not isinstance(values, list))
    if gaps:
        notes.append(f"Filled {gaps:,} missing {'cells' if gaps > 1 else 'cell'} with the median.")
    if typos := [f"{typo} in {table.name(at)}" for at in used for typo in readings[at].typos]:
        notes.append(f"Not a number, so missing: {_listed(typos)}.")
    # In a column that was not read, "3,4" from a comma-separated file may well be a list.
    unread = set() if table.separator == "," else {at for at in marks if marks[at] == ","}
    numeric = {at for at, values in usable.items() if not isinstance(values, list)}
    marks = {at: marks[at] for at in marks.keys() & (numeric | (unread - usable.keys()))}
    return encoder.transform_columns(list(used.values())), encoder.feature_names, marks, notes


def _decimal_marks(
    table: Table, source: Source, columns: list[int], needed: set[int]
) -> dict[int, str]:
    """The mark that each column shows; for one like 1,234 the mark that the others agree on."""
    written = [index for index in columns if isinstance(table.columns[index], list)]
    found = {index: decimal_mark(table.text(index)) for index in written}
    shown = {source.decimal} if source.decimal else {mark for mark, _ in found.values() if mark}
    points_are_usual = "," not in shown and table.separator != ";"
    marks = {}
    for index, (mark, doubtful) in found.items():
        if doubtful in table.stored_numbers:
            marks[index] = "."
        elif mark or not doubtful:
            marks[index] = mark or source.decimal or "."
        elif len(shown) == 1:
            (marks[index],) = shown
        elif "." in doubtful and points_are_usual:
            marks[index] = "."
        elif index in needed:
            row = [cell.strip() for cell in table.text(index).split(JOINT)].index(doubtful)
            raise InputError(
                f"column {table.name(index)!r} has {doubtful!r} on {table.where(row)}, whose mark "
                "could set off decimals or thousands. Give the decimal mark, '.' or ',', with "
                f"{option('decimal', 'MARK')}."
            )
    return marks


def _varies(values: Floats | list[str]) -> bool:
    return len(set(values)) > 1 if isinstance(values, list) else _varies_as_number(values)


def _varies_as_number(values: Floats | list[str]) -> bool:
    return not isinstance(values, list) and bool(np.nanmin(values) < np.nanmax(values))


def _listed(items: Iterable[str]) -> str:
    texts = list(items)
    more = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(texts[:_MOST_LISTED]) + more
