"""Decide what each column holds. Only its name and its values count, never their order."""

from collections.abc import Callable

import numpy as np

from llgc_repro.columns.categorical import as_categories, as_flags
from llgc_repro.columns.dates import as_dates, as_durations
from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.columns.identifiers import AN_ID, as_ids, id_column
from llgc_repro.columns.images import as_images
from llgc_repro.columns.numeric import as_numbers, as_numbers_with_text
from llgc_repro.columns.text import as_free_text, as_words
from llgc_repro.columns.use import Candidate, Use, varies
from llgc_repro.columns.vectors import as_vectors
from llgc_repro.support.errors import InputError
from llgc_repro.support.threads import in_threads
from llgc_repro.tables.added import not_features
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import Table

__all__ = ["choose_uses", "id_column"]

_ROWS_FOR_THREADS = 20_000


def _as_empty(candidate: Candidate) -> Use | None:
    numbers = candidate.plain_numbers
    is_empty = not candidate.column.known if numbers is None else np.isnan(numbers).all()
    return Use("empty") if is_empty else None


# A column goes to the first step that accepts it. What all decline is words.
_STEPS: tuple[Callable[[Candidate], Use | None], ...] = (
    as_vectors,
    _as_empty,
    as_dates,
    as_numbers,
    as_images,  # before `1.jpg` is taken for a number with a unit
    as_flags,
    as_durations,
    as_numbers_with_text,
    as_ids,
)


def choose_uses(
    table: Table, options: ColumnOptions, label: int | None, may_be_empty: bool
) -> dict[int, Use]:
    """The use of each column but the label: as the user says, or else as the steps find."""
    only, drop, keep, categorical, text = (
        set(map(table.find, names))
        for names in (options.use, options.drop, options.keep, options.categorical, options.text)
    )
    names = table.names
    if both := categorical & text or only & drop:
        keys = "`categorical` and `text`" if categorical & text else "`use` and `drop`"
        raise InputError(f"{names[min(both)]!r} is under both {keys}. Keep one.")
    earlier = not_features(table, label) - only - keep - categorical - text
    if only:
        drop |= set(range(len(names))) - only
    marks = DecimalMarks(table, getattr(options, "decimal", None))

    if len(table) >= _ROWS_FOR_THREADS:  # the columns keep their numbers
        in_threads(lambda column: column.numbers, table.columns)

    def use_of(index: int, *, kept: bool) -> Use:
        candidate = Candidate(table, index, names[index], kept, options, marks.of)
        if index in drop or index in earlier:
            return Use("as asked" if index in drop else "an earlier result")
        if index in text:
            return as_free_text(candidate)
        if index in categorical:
            return as_categories(candidate)
        uses = (step(candidate) for step in _STEPS)
        return next(filter(None, uses), None) or as_words(candidate)

    uses = {at: use_of(at, kept=at in keep) for at in range(len(names)) if at != label}
    ids = [index for index, use in uses.items() if use.role == AN_ID]
    groups = (group for use in uses.values() for group in use.groups)
    if not (may_be_empty or any(each.kind == "text" or varies(each.values) for each in groups)):
        # Numbers that count 0, 1, 2, ... are positions, if nothing else tells the rows apart.
        only |= {index for index in ids if table.columns[index].numbers is not None}
    return uses | {index: use_of(index, kept=True) for index in ids if index in only}
