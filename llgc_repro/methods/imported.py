"""Users' own graph functions and classifiers. Parsing one imports nothing; `load` runs its code."""

from __future__ import annotations

import json
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, JsonValue

from llgc_repro.errors import InputError, unknown
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.base import Method, Prepared
from llgc_repro.settings import Settings, normalise_name

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix
    from llgc_repro.methods.problem import Problem


def is_import_name(name: object) -> bool:
    """Whether `name` has the form `package.module:attribute`, or the same with dots alone."""
    return bool(re.fullmatch(r"\w+(\.\w+)*[.:]\w+", str(name)))


@contextmanager
def running(name: str, remedy: str = "") -> Iterator[None]:
    """Report whatever a user's code raises, an exit included, as that code's failure."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{type(error).__name__} from {name}: {error}{remedy}") from error


def load(name: str) -> Any:
    remedy = ". Check the spelling, and put the module beside the config or in this folder."
    with running(f"importing '{name}'", remedy):
        found = pkgutil.resolve_name(name)
    if not callable(found):
        raise InputError(f"'{name}' is not a function or a class. Name one, as module:attribute.")
    return found


def find_modules(methods: Iterable[Method], folder: Path) -> None:
    """Import the code that `methods` name, looking in `folder` and the working folder too."""
    for name in {method.imported_name for method in methods if method.imported_name}:
        sys.path += [place for place in map(str, (folder, Path.cwd())) if place not in sys.path]
        module = re.split("[.:]", name)[0]
        beside, found = folder / f"{module}.py", find_spec(module)
        if (
            beside.exists()
            and found
            and not (found.has_location and beside.samefile(str(found.origin)))
        ):
            raise InputError(
                f"{beside} is hidden by another module of that name, {found.origin}. Rename it, "
                "or take one folder at a time."
            )
        load(name)


class _Imported(Settings):
    target: str = Field(exclude=True)
    params: dict[str, JsonValue] = Field({}, description="Keyword arguments; lists stay lists")

    @classmethod
    def from_entry(cls, target: Any, entry: Mapping[str, Any]) -> Self:
        """Any key of `entry` that is not one of ours is a keyword argument."""
        if not is_import_name(target):
            raise InputError(f"{target!r} is not importable. Write it like sklearn.svm:SVC.")
        ours = {
            key: entry[key]
            for key in entry
            if normalise_name(key) in map(normalise_name, cls.model_fields)
        }
        parsed = cls.parse(ours | {"target": target})
        params = parsed.params | {str(key): entry[key] for key in entry if key not in ours}
        return parsed.model_copy(update={"params": params})

    def check_size(self, rows: int, columns: int) -> None:
        """Nothing is known of its memory, but a misspelt argument can be refused in time."""
        parameters = signature(load(self.target)).parameters
        if all(each.kind != each.VAR_KEYWORD for each in parameters.values()):
            for key in self.params.keys() - parameters.keys():
                raise InputError(f"{self.target}: {unknown('argument', key, parameters)}")

    @property
    def imported_name(self) -> str:
        return self.target

    @property
    def short_name(self) -> str:
        return re.split("[.:]", self.target)[-1]


class ImportedGraph(_Imported, Graph):
    def __hash__(self) -> int:
        return hash((self.target, json.dumps(self.params, sort_keys=True)))

    def build(self, features: Matrix) -> Matrix:
        from llgc_repro.graphs.precomputed import checked_weights

        with running(self.target):
            # A copy, since the other methods share these features.
            returned = load(self.target)(features.copy(), **self.params)
        weights = checked_weights(returned)
        if weights.shape[0] != features.shape[0]:
            raise InputError(
                f"'{self.target}' returned a graph of {weights.shape[0]} rows for a table of "
                f"{features.shape[0]}. It must return a weight for each pair of rows."
            )
        return weights


class ImportedClassifier(_Imported, Method):
    semi_supervised: bool | None = Field(
        None, description="Fit on all rows, -1 for no label; by default, if from semi_supervised"
    )

    def as_entry(self) -> dict[str, Any]:
        return {"classifier": self.target} | super().as_entry()

    def prepare(self, problem: Problem) -> Prepared:
        from sklearn.base import RegressorMixin

        from llgc_repro.methods.scikit import ScikitClassifier

        with running(self.target):
            model = load(self.target)(**self.params)
            seeds = [key for key, value in model.get_params().items() if value is None]
        if isinstance(model, RegressorMixin):
            raise InputError(f"{self.target} is a regressor. Name a classifier.")
        model.set_params(**{key: 0 for key in seeds if key.endswith("random_state")})
        semi_supervised = self.semi_supervised
        if semi_supervised is None:
            semi_supervised = any("semi_supervised" in k.__module__ for k in type(model).__mro__)
        return ScikitClassifier(problem, model, semi_supervised=semi_supervised)
