"""Choose a table's feature columns, encode them, and say what was done."""

import numpy as np

from llgc_repro.arrays import Floats
from llgc_repro.errors import InputError
from llgc_repro.tables.columns import Reading, read_categories, read_column
from llgc_repro.tables.encode import Encoder, Values
from llgc_repro.tables.identifiers import ADDED_BY_LABEL, earlier_results
from llgc_repro.tables.marks import decimal_marks
from llgc_repro.tables.source import Source, option
from llgc_repro.tables.table import JOINT, Table, counted

_MOST_LISTED = 6


def read_features(
    table: Table, source: Source, label: int | None
) -> tuple[Floats, tuple[str, ...], dict[int, str], list[str]]:
    """The features, their names, the decimal mark of each column used as numbers, and notes."""
    keep = set(map(table.find, source.keep))
    categorical = set(map(table.find, source.categorical)) | table.categorical
    stale = {index for group in earlier_results(table.header) for index in group}
    dropped = dict.fromkeys((stale | _lone_predictions(table, label)) - keep, "an earlier result")
    dropped |= dict.fromkeys(map(table.find, source.drop), "as asked")
    others = [index for index in range(len(table.columns)) if index != label]
    marks = decimal_marks(table, source, others, set(others) - dropped.keys() - categorical)

    def read(index: int) -> Reading:
        if index in dropped:
            return Reading(None, dropped[index])
        if index in categorical:
            return Reading(read_categories(table.text(index).split(JOINT)))
        mark = marks.get(index, ".")
        return read_column(table, index, mark, first=index == others[0], keep=index in keep)

    readings = {index: read(index) for index in others}
    used = _choose(readings, keep)
    notes = _describe(table, readings, used)
    if not used:
        raise InputError(
            f"no column is left to use as a feature. {' '.join(notes) or 'Check the separator.'} "
            f"To use a dropped column, give {option('keep', 'COLUMN')}."
        )
    columns = list(used.values())
    encoder = Encoder.fit_columns([table.name(index) for index in used], columns)
    marks = {at: marks[at] for at in used if at in marks and not isinstance(used[at], list)}
    commas = [table.name(at) for at, mark in marks.items() if mark == ","]
    if commas and table.separator != ";" and not source.decimal:
        notes.append(
            f"Read a comma as the decimal mark in {_listed(commas)}; for lists, set `categorical`."
        )
    return encoder.transform_columns(columns), encoder.feature_names, marks, notes


def _lone_predictions(table: Table, label: int | None) -> set[int]:
    """A `predicted` that has lost its companions is still known by holding every given label."""
    named = [at for at, name in enumerate(table.header) if name.casefold() == ADDED_BY_LABEL[0]]
    if label is None or not named:
        return set()
    given = set(table.text(label).split(JOINT)) - {"", "?"}
    return {at for at in named if given <= set(table.text(at).split(JOINT))}


def _choose(readings: dict[int, Reading], keep: set[int]) -> dict[int, Values]:
    usable = {at: reading.values for at, reading in readings.items() if reading.values is not None}
    used = {at: values for at, values in usable.items() if at in keep or not readings[at].unwanted}
    if any(map(_varies, used.values())):
        return used
    # Numbers that count 0, 1, 2, ... are positions, if nothing else tells the rows apart.
    return {
        at: values for at, values in usable.items() if at in used or not isinstance(values, list)
    }


def _varies(values: Values) -> bool:
    if isinstance(values, list):
        return len(set(values)) > 1
    return bool(np.nanmin(values) < np.nanmax(values))


def _describe(table: Table, readings: dict[int, Reading], used: dict[int, Values]) -> list[str]:
    dropped = [f"{table.name(at)} ({readings[at].unwanted})" for at in readings if at not in used]
    encoded = [table.name(at) for at, values in used.items() if isinstance(values, list)]
    typos = [f"{typo} in {table.name(at)}" for at in used for typo in readings[at].typos]
    gaps = sum(np.isnan(values).sum() for values in used.values() if not isinstance(values, list))
    blank = [table.where(row) for row in _blank_rows(len(table), used)]
    notes = [
        dropped and f"Dropped {_listed(dropped)}.",
        encoded and f"Encoded as categories: {_listed(encoded)}.",
        gaps and f"Filled {counted(gaps, 'missing cell')} with the median.",
        typos and f"Not a number, so missing: {_listed(typos)}.",
        blank and f"No feature has a value, so any class is a guess: {_listed(blank)}.",
    ]
    return [str(note) for note in notes if note]


def _blank_rows(count: int, used: dict[int, Values]) -> list[int]:
    rows = np.arange(count if used else 0)
    for values in used.values():
        if isinstance(values, list):
            rows = rows[[not values[row].strip() for row in rows.tolist()]]
        else:
            rows = rows[np.isnan(values[rows])]
    return rows.tolist()


def _listed(texts: list[str]) -> str:
    more = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(texts[:_MOST_LISTED]) + more
