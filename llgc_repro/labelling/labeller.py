"""`Labeller`, which stands behind `label`, `suggest` and `GraphClassifier`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.auto import Auto
from llgc_repro.auto.prepared import FittedAuto, PreparedAuto
from llgc_repro.auto.suggestion import before_classes, given_classes
from llgc_repro.labelling.checking import Check, check
from llgc_repro.labelling.given import known_class
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.result import ClassWeight, Result, check_class_weight
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Labels, Method, Prepared, Problem
from llgc_repro.numerics.scaling import SCALES
from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError, at, unknown, warn
from llgc_repro.support.progress import stage
from llgc_repro.support.settings import choose
from llgc_repro.tables.links import as_linked_table
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import as_text

Positions = int | Iterable[int]


class Labeller:
    """Suggests rows to label, takes their classes, and predicts the rest of one table.

    Parameters
    ----------
    table : DataFrame (pandas or polars), array, list of texts, or path
    label : str, default=None
        The column of the labels so far. By default `class`, `label` or `target`, if there is one.
    labels_from : list of tables, default=()
        More labels, like `--from`: on rows of this table, or of an earlier one.
    match : str or list of str, default=()
        The columns by which to recognise rows of `labels_from` that have changed since.
    links : pairs of rows, sparse matrix, path or PyTorch Geometric `Data`, default=None
        A pair names each row by its ID or, if the table has none, by its position.
    method : str or dict, default="auto"
        A name, or an entry as in a config: `{"graph": "knn", "k": 7}`.
    scale : {"minmax", "zscore", "none"}, default="minmax"
        For methods other than `auto`.
    class_weight : "balanced" or dict, default=None
        Favour the rare classes, or the ones given.
    **options
        The command line's options for reading: `drop`, `keep`, `text`, `text_model` and so on.

    Examples
    --------
    >>> labeller = Labeller({"size": [1.0, 1.1, 1.3, 8.0, 8.2, 8.3]})
    >>> rows = labeller.suggest(2)
    >>> labeller.add(rows, ["small" if row < 3 else "large" for row in rows])
    >>> labeller.predict()["predicted"].tolist()
    ['small', 'small', 'small', 'large', 'large', 'large']
    """

    def __init__(
        self,
        table: Any,
        label: str | int | None = None,
        *,
        labels_from: Sequence[Any] = (),
        match: str | Sequence[str] = (),
        links: Any = None,
        method: str | Mapping[str, Any] | Method = "auto",
        scale: str = "minmax",
        class_weight: ClassWeight = None,
        **options: Any,
    ) -> None:
        check_class_weight(class_weight)
        if not isinstance(method, Method):
            entry = method if isinstance(method, Mapping) else {"method": method}
            with at("method"):
                _, method = parse_method(entry)
        self.method, self.class_weight = method, class_weight
        self.scale = choose("scale", scale, SCALES)
        is_read = isinstance(table, Inputs)
        self.inputs = table if is_read else _read(table, label, labels_from, match, links, options)
        self._index = table.index if hasattr(table, "iloc") else None
        # Rows that a file has left out of the fit, such as a total, still have a position.
        fitted, left_out = self.inputs.table.rows, self.inputs.table.rows_left_out
        self._numbers = fitted if is_read else np.union1d(fitted, left_out)
        self._places = np.searchsorted(self._numbers, fitted)
        self._given = dict(self.inputs.given)
        self._hunted: Hashable = None
        self._prepared: dict[int, Prepared] = {}  # by the count of classes, which K-means needs
        if isinstance(self.method, Auto):
            self._auto  # noqa: B018  (the slow part is done now, and once)
            return
        features, has_links = self.inputs.features, self.inputs.links is not None
        with at("method"):
            self.method.check_inputs(bool(features.groups), has_links)
        self.method.check_size(*features.shape)
        if has_links and not self.method.needs_links:
            warn("This method does not use the links. `auto` and `{graph: links}` do.")

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def labels(self) -> dict[int, Hashable]:
        """The class of each of the table's rows that has a label."""
        places = self._places
        return {int(places[row]): each for row, each in self._given.items() if row < len(places)}

    @property
    def classes(self) -> list[Hashable]:
        return list(dict.fromkeys(self._given.values()))

    @property
    def notes(self) -> str:
        """What was read, and which columns are used as what."""
        return self.inputs.notes

    def suggest(self, count: int = 10, find: Hashable = None, skip: Positions = ()) -> Integers:
        """Up to `count` unlabelled rows, the most useful first, or the likeliest to be `find`."""
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"the count of rows must be a whole number from 0, not {count!r}.")
        labels, names = self._labels()
        is_open = np.zeros(len(self.inputs.features), dtype=bool)  # never another table's rows
        is_open[: len(self._places)] = ~np.isin(self._places, self._positions(skip))
        is_open[labels.rows] = False
        # A blank row teaches nothing, so it is offered only when the others run out.
        teaches = is_open & ~self.inputs.features.blank_rows
        barred = np.flatnonzero(~(teaches if teaches.sum() >= count else is_open))
        wanted = None if find is None else _class_number(find, names)
        if wanted is not None:
            self._hunted = names[wanted]
        with stage("Choosing rows"):
            if len(names) > 1 or wanted is not None:
                return self._places[given_classes(self._fitted_auto, count, wanted, barred)]
            return self._places[before_classes(self._auto, count, labels.rows, skip=barred)]

    def add(self, rows: Positions, classes: Any) -> None:
        """Give each row its class, in place of any that it had. None takes a label away."""
        positions = self._positions(rows)
        for position in np.setdiff1d(positions, self._places):
            raise InputError(f"the row at position {position} is no record. See `notes`.")
        if self._index is not None:
            check_same_order(self._index[positions], classes, "classes")
        if isinstance(classes, Mapping) or hasattr(classes, "columns"):
            raise InputError(f"give the classes as a list, not as a {type(classes).__name__}.")
        is_single = isinstance(classes, str) or not isinstance(classes, Iterable)
        values = [classes] * len(positions) if is_single else list(classes)
        if len(values) != len(positions):
            raise InputError(
                f"give a class for each of the {len(positions)} rows, not {len(values)}."
            )
        values = list(map(_as_class, values))  # all are checked before any is taken
        # A file's classes are texts, so the number 1 must find the class "1".
        known = {as_text(each).strip(): each for each in self.classes}
        fitted_rows = np.searchsorted(self._places, positions).tolist()
        for row, value in zip(fitted_rows, values, strict=True):
            if value is None:
                self._given.pop(row, None)
            else:
                self._given[row] = known.setdefault(as_text(value).strip(), value)
        for stale in ("result", "_fitted_auto"):
            vars(self).pop(stale, None)

    def predict(self, *, explain: bool = False, find: Hashable = None) -> pd.DataFrame:
        """The columns that `label` adds, with a row for each of the table's."""
        columns = self.result.columns(explain=explain, find=self.sought(find))
        frame = pd.DataFrame(columns, index=self._places).reindex(range(len(self)))
        for name in frame.columns[frame.dtypes == "object"]:
            # Whole numbers with gaps would otherwise become fractions.
            has_gaps = frame[name].isna().any()
            frame[name] = frame[name].convert_dtypes() if has_gaps else frame[name].infer_objects()
        return frame if self._index is None else frame.set_axis(self._index)

    def explain(self, *, find: Hashable = None) -> pd.DataFrame:
        """`predict`, with the runner-up class and the labelled row that weighed most."""
        return self.predict(explain=True, find=find)

    def check(self, *, find: Hashable = None) -> Check:
        """How far the result can be trusted. Print it for the summary that `label` gives."""
        with stage("Checking the result"):
            sought = self.sought(find)
            found = check(self.inputs, self.result, self.prepared, self._fitted_auto, sought)
        places = np.append(self._places, np.arange(len(self.inputs.features)) + len(self))
        suspects = [replace(each, row=int(places[each.row])) for each in found.suspects]
        return replace(found, suspects=suspects)

    @cached_property
    def result(self) -> Result:
        """The arrays behind `predict`, worked out once for each set of labels."""
        if len(self.classes) < 2 and len(self._given) < len(self.inputs.features):
            found = f"is only the class {self.classes[0]!r}" if self._given else "are no labels"
            raise InputError(
                f"there {found}. Label rows of two classes or more: `suggest` lists the rows most "
                "worth labelling, and `label --ask 20` asks for them."
            )
        labels, names = self._labels()
        with stage("Labelling"):
            is_auto = isinstance(self.method, Auto)
            fitted = self._fitted_auto if is_auto else self.prepared.fit(labels)
            return Result(self.inputs, labels, names, fitted, self.class_weight)

    @property
    def prepared(self) -> Prepared:
        if isinstance(self.method, Auto):
            return self._auto
        count = len(self.classes)
        if count not in self._prepared:
            problem = Problem(self.inputs.features, self.scale, count, links=self.inputs.links)
            self._prepared = {count: self.method.prepare(problem)}
        return self._prepared[count]

    @cached_property
    def _auto(self) -> PreparedAuto:
        """Whatever the method, `auto` chooses the rows and looks for wrong labels."""
        with stage("Studying the table"):
            return PreparedAuto(self.inputs.features, self.inputs.links)

    @cached_property
    def _fitted_auto(self) -> FittedAuto:
        return self._auto.fit(self._labels()[0])

    def _labels(self) -> tuple[Labels, list[Hashable]]:
        classes = self.classes
        numbers = {each: number for number, each in enumerate(classes)}
        rows = np.array(list(self._given), dtype=int)
        labels = Labels.of(rows, np.array([numbers[each] for each in self._given.values()], int))
        return labels, [classes[number] for number in labels.originals]

    def _positions(self, rows: Positions) -> Integers:
        positions = np.array(list(rows) if isinstance(rows, Iterable) else [rows])
        rule = f"rows are given by position, as whole numbers from 0 to {len(self) - 1:,}"
        if positions.size and (positions.dtype.kind not in "iu" or positions.ndim > 1):
            raise InputError(f"{rule}, not like {positions.tolist()[0]!r}.")
        for position in positions[(positions < 0) | (positions >= len(self))]:
            raise InputError(f"{rule}, and there is no row {position}.")
        return positions.astype(int)

    def sought(self, find: Hashable) -> int | None:
        """The number of the class `find`, or else of the one that `suggest` last hunted."""
        names = self.result.names
        if find is not None:
            return _class_number(find, names)
        return names.index(self._hunted) if self._hunted in names else None


def check_same_order(index: pd.Index, labels: Any, name: str) -> None:
    """Refuse a Series whose index has the same rows in another order: either could be meant."""
    theirs = labels.index if isinstance(labels, pd.Series | pd.DataFrame) else index
    if len(theirs) == len(index) and not theirs.equals(index) and theirs.isin(index).all():
        raise InputError(
            f"the index of `{name}` has the table's rows in another order. To match them by index, "
            f"pass `{name}.loc[...]` in the table's order; by position, `{name}.to_numpy()`."
        )


def _read(table: Any, label: Any, others: Any, match: Any, links: Any, options: Any) -> Inputs:
    if not isinstance(label, str | int | None):
        raise InputError(
            "`label` is the name of a column. Give labels that are not in the table to `add`."
        )
    is_path = isinstance(table, str | PathLike)
    source = Source.parse(options | {"label": label, "path": fspath(table) if is_path else "-"})
    if not isinstance(others, list | tuple):
        others = [] if others is None else [others]
    table = read_table(source) if is_path else as_linked_table(table)
    match = [match] if isinstance(match, str) else match
    return Inputs(table, source, others, links=links, match=match)


def _as_class(value: Any) -> Hashable:
    """A plain Python value, or None for anything that means no label."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Hashable):
        raise InputError(f"a class must be one value, such as a text or a number, not {value!r}.")
    return None if pd.isna(value) is True or as_text(value).strip() in ("", "?") else value


def _class_number(wanted: Hashable, names: list[Hashable]) -> int:
    name = known_class(wanted, names)
    if not names:
        raise InputError(f"label one row as {wanted!r} first, so that more like it can be found.")
    if name not in names:
        message = unknown("class", wanted, map(as_text, names))
        raise InputError(f"{message} To find a new one, label one row of it first.")
    return names.index(name)
