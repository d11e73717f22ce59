"""A config: which data sets, methods and splits. Importing this loads no numerics."""

from collections import Counter
from pathlib import Path
from typing import Any, Self

from pydantic import Field, InstanceOf, PositiveInt, field_validator, model_validator

from llgc_repro.errors import InputError, at, unknown
from llgc_repro.files import bundled
from llgc_repro.limits import MAX_TRIALS
from llgc_repro.methods.graph_method import NAMED_GRAPHS, GraphMethod
from llgc_repro.methods.variants import Variant, expand_methods
from llgc_repro.propagation import PROPAGATIONS
from llgc_repro.settings import Settings, choose, normalise_name
from llgc_repro.tables import SCALES
from llgc_repro.tables.source import Source
from llgc_repro.yaml_file import read_yaml

PAPER_METHODS = ("rbf", "l1", "l0", "l0-kmeans")
CHOICES = {
    "scale": SCALES,
    "sampling": ("stratified", "random", "per-class", "suggested"),
}


class Config(Settings):
    dataset: tuple[Source, ...] = Field(description="Bundled names, or {path: ..., label: ...}")
    methods: tuple[InstanceOf[Variant], ...] = Field(
        PAPER_METHODS, validate_default=True, description="Names, or names with settings"
    )
    label_counts: tuple[PositiveInt, ...] = Field(
        (5, 10, 15, 20, 25, 30), description="How many rows are labelled"
    )
    repeats: int = Field(20, ge=1, description="Splits for each label count")
    sampling: tuple[str, ...] = Field(
        ("stratified",),
        description=f"How labelled rows are drawn: {', '.join(CHOICES['sampling'])}",
    )
    scale: tuple[str, ...] = Field(
        ("minmax",), description=f"How features are scaled: {', '.join(CHOICES['scale'])}"
    )
    seed: int = Field(0, ge=0, description="Seed of the splits")
    threads: int | None = Field(
        None, ge=1, le=1024, description="Threads a job; by default 1, or all for a large table"
    )
    moons: bool = Field(False, description="Add a picture of labels spreading over two moons")

    @model_validator(mode="before")
    @classmethod
    def _misplaced_keys(cls, given: Any) -> Any:
        of_methods: list[type[Settings]] = [GraphMethod, *NAMED_GRAPHS.values()]
        of_methods += PROPAGATIONS.values()
        for key in {
            normalise_name(key).replace("-", "_") for key in given
        } - cls.model_fields.keys():
            if key in Source.model_fields:
                raise InputError(
                    f"'{key}' belongs in 'dataset': dataset: {{path: ..., {key}: ...}}"
                )
            if any(key in kind.model_fields for kind in of_methods):
                raise InputError(
                    f"'{key}' belongs in an entry of 'methods': {{graph: ..., {key}: ...}}"
                )
        return given

    @field_validator("dataset", mode="before")
    @classmethod
    def _sources(cls, given: Any) -> tuple[Source, ...]:
        sources = [
            Source.parse(item if isinstance(item, dict) else _source_named(item))
            for item in _listed(given, split="." not in str(given))
        ]
        for source in sources:
            if source.path and source.label is None:
                raise InputError(f"{source.path} needs 'label', the column that holds the classes.")
        _each_once([normalise_name(source.name) for source in sources], "give it its own 'name'")
        return tuple(sources)

    @field_validator("methods", mode="before")
    @classmethod
    def _variants(cls, given: Any) -> tuple[Variant, ...]:
        return expand_methods(_listed(given, split=True))

    @field_validator("scale", "sampling", mode="before")
    @classmethod
    def _choices(cls, given: Any, info: Any) -> list[str]:
        valid = CHOICES[info.field_name]
        return _each_once([choose("value", item, valid) for item in _listed(given, split=True)])

    @field_validator("label_counts", mode="before")
    @classmethod
    def _counts(cls, given: Any) -> list[Any]:
        return [
            str(item) if isinstance(item, bool) else item for item in _listed(given, split=True)
        ]

    @field_validator("label_counts")
    @classmethod
    def _counts_in_order(cls, counts: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(_each_once(sorted(counts)))

    @model_validator(mode="after")
    def _not_too_many_trials(self) -> Self:
        settings = len(self.dataset) * len(self.methods) * len(self.scale) * len(self.sampling)
        trials = settings * len(self.label_counts) * self.repeats
        if trials > MAX_TRIALS:
            raise InputError(
                f"this is {trials:,} trials, and a run may have {MAX_TRIALS:,}. "
                "Lower 'repeats', or split the config."
            )
        return self

    @property
    def imported_names(self) -> list[str]:
        return sorted({name for each in self.methods if (name := each.method.imported_name)})

    def resolved(self) -> dict[str, Any]:
        """Plain values with every default and sweep spelt out, which `parse` reads back."""
        return {
            "dataset": [
                each.model_dump(mode="json", exclude_defaults=True) for each in self.dataset
            ],
            "methods": [variant.as_entry() for variant in self.methods],
        } | self.model_dump(mode="json", exclude={"dataset", "methods"})


def bundled_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("configs").glob("*.yaml"))}


def find_config(name: str) -> Path:
    """The file at `name`, or else the bundled config of that name."""
    path, configs = Path(name), bundled_configs()
    if path.is_file():
        return path
    if normalise_name(name) in configs:
        return configs[normalise_name(name)]
    if path.stem in configs:
        raise InputError(f"{name}: no such file. For the bundled config, give just '{path.stem}'.")
    raise InputError(
        f"{name}: no such file, and an {unknown('bundled config', path.stem, configs)}"
    )


def read_config(path: Path) -> Config:
    with at(path):
        values = read_yaml(path)
        if not isinstance(values, dict):
            raise InputError("a config is a list of `key: value` lines, such as `dataset: iris`.")
        return Config.parse(values)


def _source_named(name: Any) -> dict[str, Any]:
    return {"path": name} if Path(str(name)).suffix else {"name": name}


def _listed(given: Any, *, split: bool = False) -> list[Any]:
    """A list as it is, and one value as a list of one. With `split`, `a, b` is a list too."""
    if split and isinstance(given, str):
        given = [item.strip() for item in given.split(",")]
    if given is None or given == []:
        raise InputError("nothing is listed. Give at least one value, or remove the key.")
    return list(given) if isinstance(given, list | tuple) else [given]


def _each_once(values: list[Any], remedy: str = "remove one") -> list[Any]:
    for value, count in Counter(values).items():
        if count > 1:
            raise InputError(f"{value!r} is listed twice: {remedy}.")
    return values
