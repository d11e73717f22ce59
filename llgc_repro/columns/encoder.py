"""Choose a table's feature columns, encode them, and say what was done."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from llgc_repro.columns.categorical import as_categories, as_flags
from llgc_repro.columns.dates import as_dates, as_durations
from llgc_repro.columns.decimal_marks import DecimalMarks
from llgc_repro.columns.identifiers import AN_ID, as_ids
from llgc_repro.columns.images import IMAGES, as_images
from llgc_repro.columns.numeric import Numbers, as_numbers, as_numbers_with_text
from llgc_repro.columns.text import CATEGORIES_AND_WORDS, as_free_text, as_words
from llgc_repro.columns.use import Candidate, Encode, Use, as_empty, medians, varies
from llgc_repro.columns.vectors import as_vectors
from llgc_repro.support.arrays import Floats, Matrix
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import ColumnGroup, Features
from llgc_repro.support.threads import in_threads
from llgc_repro.tables.added import not_features
from llgc_repro.tables.source import ColumnOptions, option
from llgc_repro.tables.spelling import name_key
from llgc_repro.tables.table import Table, counted, listed, uneven

_ROWS_FOR_MEDIAN = 500  # of a matrix's column that has no gap yet
_ROWS_NAMED = 5
_ROWS_FOR_THREADS = 20_000
_NO_OPTIONS = ColumnOptions()


# A column goes to the first step that accepts it. What all decline is words.
_STEPS: tuple[Callable[[Candidate], Use | None], ...] = (
    as_vectors,
    as_empty,
    as_dates,
    as_numbers,
    as_images,  # before `1.jpg` is taken for a number with a unit
    as_flags,
    as_durations,
    as_numbers_with_text,
    as_ids,
)


@dataclass(frozen=True, eq=False)
class Encoder:
    """What was learnt from one table's columns, to encode other rows in the same way."""

    header: list[str]
    label: int | None
    parts: dict[int, tuple[str, list[Encode]]]  # the name and encoders of each column used
    roles: dict[str, str]
    matrix_medians: Floats | None = None  # in place of `parts`, for a bare matrix

    def transform(self, table: Table) -> Features:
        if self.matrix_medians is not None:
            return _matrix_features(table, self.matrix_medians)
        table = table.in_columns()
        have_names = any(self.header) and table.has_names
        found = self._by_name(table) if have_names else self._by_place(table)
        groups = []
        for index, (name, encoders) in self.parts.items():
            for encode in encoders:
                groups += encode(name, table.columns[found[index]])
        return Features(tuple(groups), len(table))

    def _by_name(self, table: Table) -> dict[int, int]:
        if table.header == self.header:
            return {index: index for index in self.parts}
        names = [name for name, _ in self.parts.values()]
        pairs = pair_columns(names, table.names)
        if lacking := [name for at, name in enumerate(names) if at not in pairs]:
            raise InputError(
                f"there is no column {lacking[0]!r}, which is a feature. Add it, even if it is "
                f"blank, or leave it out with {option('drop', lacking[0])}."
            )
        return dict(zip(self.parts, pairs.values(), strict=True))

    def _by_place(self, table: Table) -> dict[int, int]:
        every = list(range(len(self.header)))
        for places in (every, [index for index in every if index != self.label]):
            if len(places) == len(table.columns):
                return {index: at for at, index in enumerate(places)}
        raise _other_width(len(table.columns), len(places))


def fit_encoder(
    table: Table,
    options: ColumnOptions = _NO_OPTIONS,
    label: int | None = None,
    *,
    may_be_empty: bool = False,
) -> tuple[Encoder, Features, list[str]]:
    """The encoder, the table's own features, and notes on what was used as what.

    A table with links `may_be_empty`: it needs no column that can be a feature.
    """
    width = len(table.columns)
    if table.short_row and label != width - 1:  # only a label is safe to take as left out
        raise uneven(table.short_row, width - 1, width)
    if table.matrix is not None:
        if not (options.use or options.drop or options.categorical or options.text):
            imputed = _matrix_medians(table.matrix)
            return Encoder([], label, {}, {}, imputed), _matrix_features(table, imputed), []
        if sparse.issparse(table.matrix):
            raise InputError("a sparse matrix is used as it is. Remove the options for columns.")
        table = table.in_columns()
    uses, names = _choose_uses(table, options, label, may_be_empty), table.names
    parts = {index: (names[index], use.encoders) for index, use in uses.items() if use.encoders}
    features = Features(tuple(group for use in uses.values() for group in use.groups), len(table))
    notes = _describe(table, uses, features)
    if not parts and not may_be_empty:
        raise InputError(
            f"no column is left to use as a feature. {' '.join(notes) or 'Check the separator.'} "
            f"To use a dropped column, give {option('keep', 'COLUMN')}."
        )
    roles = {names[index]: uses[index].role for index in parts}
    if options.text_model and {"text", CATEGORIES_AND_WORDS}.isdisjoint(roles.values()):
        raise InputError(
            f"the text model needs a column of free text. Give {option('text', 'COLUMN')}."
        )
    if options.image_model and IMAGES not in roles.values():
        raise InputError(
            "the image model needs a column with the paths of pictures, from the table's folder. "
            "Check the paths, or remove `image_model`."
        )
    return Encoder(table.header, label, parts, roles), features, notes


def _choose_uses(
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
        candidate = Candidate(table, index, names[index], kept, options, marks)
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


def pair_columns(names: Sequence[str], their_names: Sequence[str]) -> dict[int, int]:
    """For each of the `names` that they have too, its place there. Twins pair in order."""
    places = defaultdict(list)
    for index, name in enumerate(their_names):
        places[name_key(name)].append(index)
    pairs = {}
    for index, name in enumerate(names):
        if free := places[name_key(name)]:
            pairs[index] = next((each for each in free if their_names[each] == name), free[0])
            free.remove(pairs[index])
    return pairs


def _describe(table: Table, uses: dict[int, Use], features: Features) -> list[str]:
    """The summary's sentences on what each column was used as, and on what was missing."""
    used, mentions = defaultdict(list), defaultdict(list)
    optional: list[str] = []
    dropped: list[str] = []
    names, gaps = table.names, 0
    for index, use in uses.items():
        if not all(group.optional for group in use.groups):
            used[use.role].append(names[index])
        else:
            (optional if use.encoders else dropped).append(f"{names[index]} ({use.role})")
        for sentence, item in use.mentions:
            mentions[sentence].append(item)
        if use.role == "numbers":
            gaps += int(np.isnan(use.groups[0].values).sum())
    sentences = {f"Used as {role}: {{}}.": columns for role, columns in used.items()}
    sentences["Used if the labels show that they matter: {}."] = optional
    sentences["Dropped {}."] = dropped
    notes = [each.format(listed(items)) for each, items in (sentences | mentions).items() if items]
    if gaps:
        notes.append(f"Filled {counted(gaps, 'missing cell')} with the median.")
    blank_rows = np.flatnonzero(features.blank_rows).tolist()
    if places := listed(map(table.where, blank_rows), _ROWS_NAMED):
        notes.append(f"No feature has a value, so any class is a guess: {places}.")
    return notes


def _matrix_medians(matrix: Matrix) -> Floats:
    if not isinstance(matrix, np.ndarray):
        return np.zeros(matrix.shape[1])
    imputed = np.median(matrix[:: len(matrix) // _ROWS_FOR_MEDIAN + 1], axis=0)
    gapped = np.isnan(matrix.sum(axis=0))
    imputed[gapped] = medians(matrix[:, gapped])
    return imputed


def _matrix_features(table: Table, imputed: Floats) -> Features:
    matrix = table.matrix
    if matrix is None:
        encoder = Numbers(imputed)
        columns = map(encoder.encode, table.names, table.columns)
        matrix = np.hstack([group.values for (group,) in columns])
    if matrix.shape[1] != len(imputed):
        raise _other_width(matrix.shape[1], len(imputed))
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if np.isfinite(values.sum()):
        return Features.of(matrix)
    if np.isinf(values).any() or not isinstance(matrix, np.ndarray):
        raise InputError(
            "the matrix holds infinity, or NaN in a sparse matrix. Put a number there, or in a "
            "dense matrix NaN for a missing value."
        )
    return Features((ColumnGroup("", "numbers", matrix, imputed),))


def _other_width(given: int, fitted: int) -> InputError:
    return InputError(f"there are {counted(given, 'column')}. Give {fitted:,}, in the same order.")
