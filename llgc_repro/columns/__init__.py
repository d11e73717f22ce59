"""Decide what each column holds. Only its name and its values count, never their order."""

from llgc_repro.columns.categorical import as_categories
from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.columns.identifiers import AN_ID, NEARLY_ALL, id_column, texts_identify, words_of
from llgc_repro.columns.numeric import as_numbers
from llgc_repro.columns.temporal import as_dates, as_durations
from llgc_repro.columns.textual import as_text, is_prose
from llgc_repro.columns.use import Candidate, Use, varies
from llgc_repro.columns.vectors import as_vectors
from llgc_repro.support.errors import InputError
from llgc_repro.support.threads import in_threads
from llgc_repro.tables.added import not_features
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.spelling import spelling_key
from llgc_repro.tables.table import Table

__all__ = ["choose_uses", "id_column"]

_ROWS_FOR_THREADS = 20_000
_FEW_CATEGORIES = 20  # so few are categories however short the table is
_MOST_CATEGORIES = 60  # more would drown the other columns, in a method that cannot weigh them


def choose_uses(
    table: Table, options: ColumnOptions, label: int | None, may_be_empty: bool
) -> dict[int, Use]:
    """The use of each column but the label: as the user says, or else as the rules find."""
    only, drop, keep, categorical, text = (
        set(map(table.find, names))
        for names in (options.use, options.drop, options.keep, options.categorical, options.text)
    )
    if only:
        drop |= set(range(len(table.columns))) - only
    names, earlier = table.names, not_features(table, label) - keep - categorical - text
    if both := categorical & text:
        raise InputError(f"{names[min(both)]!r} is under both `categorical` and `text`. Keep one.")
    marks = DecimalMarks(table, getattr(options, "decimal", None))

    if len(table) >= _ROWS_FOR_THREADS:  # the columns keep their numbers
        in_threads(lambda column: column.numbers, table.columns)

    def use_of(index: int, *, kept: bool) -> Use:
        candidate = Candidate(table, index, names[index], kept)
        if index in drop or index in earlier:
            return Use("as asked" if index in drop else "an earlier result")
        if index in text:
            return as_text(candidate, options.text_model)
        if index in categorical:
            return as_categories(candidate)
        mark = None if candidate.column.categorical else marks.of(index)
        return _by_rule(candidate, mark, options.text_model)

    uses = {at: use_of(at, kept=at in keep) for at in range(len(names)) if at != label}
    groups = (group for use in uses.values() for group in use.groups)
    if not (may_be_empty or any(each.kind == "text" or varies(each.values) for each in groups)):
        # Numbers that count 0, 1, 2, ... are positions, if nothing else tells the rows apart.
        for index, use in uses.items():
            if use.role == AN_ID and table.columns[index].numbers is not None:
                uses[index] = use_of(index, kept=True)
    return uses


def _by_rule(candidate: Candidate, mark: str | None, text_model: str | None) -> Use:
    """Each role accepts the column or declines it. With no decimal `mark`, it holds no numbers."""
    words, keep = words_of(candidate.name).split(), candidate.keep
    if use := as_vectors(candidate):
        return use
    if "date" in words and (use := as_dates(candidate)):  # 20240131 is a number too
        return use
    if mark and (use := as_numbers(candidate, mark)):
        return use
    known = candidate.column.known
    if not known:
        return Use("empty")
    if use := as_dates(candidate) or as_durations(candidate):
        return use
    cells, distinct = sum(known.values()), len(set(map(spelling_key, known)))
    if not keep and texts_identify(candidate.heading, known, cells):
        return Use(AN_ID)
    repeats = distinct <= min(max(_FEW_CATEGORIES, cells / 2), NEARLY_ALL * cells)
    if distinct <= _MOST_CATEGORIES and (repeats or not mark):
        return as_categories(candidate)
    if is_prose(list(known)) and "name" not in words:
        mostly_blank = 2 * cells < len(candidate.column)
        return as_text(candidate, text_model, optional=mostly_blank and not keep)
    if 2 * distinct <= cells or keep:
        return as_categories(candidate, optional=not keep)
    return as_text(candidate, None, optional=True, role="names")
