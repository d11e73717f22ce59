"""A config: which data sets, methods and splits."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, InstanceOf, ValidationInfo, field_validator, model_validator

from llgc_repro.methods.imported import Imported, imported_parts
from llgc_repro.methods.variants import Contender, Variant, expand_methods
from llgc_repro.numerics.scaling import SCALES
from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.files import bundled
from llgc_repro.support.limits import MAX_TRIALS
from llgc_repro.support.settings import Settings, choose, normalise_name, split_keys
from llgc_repro.support.yaml_file import read_yaml
from llgc_repro.tables.source import Source

PAPER_METHODS = ("rbf", "l1", "l0", "l0-kmeans")
CHOSEN_BY_AUTO = ("suggested", "active")
DRAWN_SAMPLINGS = ("stratified", "random", "per-class", *CHOSEN_BY_AUTO)
# What the results call a data set's own splits, and those of a file with no `sampling` column.
PUBLISHED, FIXED = "published", "fixed"
SAMPLINGS = (*DRAWN_SAMPLINGS, PUBLISHED, FIXED)
# Stands for the path of a table that was passed from Python.
IN_MEMORY = "<DataFrame>"
# With `splits`, these pick among the splits, and have no default.
_KEYS_OF_DRAWING = {"label_counts", "repeats", "sampling"}
_SHARE = re.compile(r"(\d+\.?\d*|\.\d+)\s*%")
_WITH_NOISE = re.compile(r"(.+)\[label_noise=(0(?:\.\d+)?)\]")


class Config(Settings):
    dataset: tuple[Source, ...] = Field(description="Bundled names, or {path: ..., label: ...}")
    methods: tuple[InstanceOf[Contender], ...] = Field(
        PAPER_METHODS, validate_default=True, description="Names, or names with settings"
    )
    label_counts: tuple[int | str, ...] = Field(
        (5, 10, 15, 20, 25, 30), description="How many rows are labelled, or a share such as 10%"
    )
    repeats: int = Field(20, ge=1, description="Splits for each label count")
    sampling: tuple[str, ...] = Field(
        ("stratified",), description=f"How labelled rows are drawn: {', '.join(DRAWN_SAMPLINGS)}"
    )
    splits: str | None = Field(
        None, description="A file of splits, or `published`, in place of drawing them"
    )
    label_noise: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = Field(
        (0.0,), description="The share of labels that are wrong"
    )
    scale: tuple[str, ...] = Field(
        ("minmax",), description=f"How features are scaled: {', '.join(SCALES)}"
    )
    seed: int = Field(0, ge=0, description="Seed of the splits and of the noise")
    threads: int | None = Field(
        None, ge=1, le=1024, description="Threads a job; by default 1, or all for a large table"
    )
    moons: bool = Field(False, description="Add a picture of labels spreading over two moons")

    @model_validator(mode="before")
    @classmethod
    def _misplaced_keys(cls, given: Any) -> Any:
        _, strangers = split_keys(given, cls.model_fields)
        for key in split_keys(strangers, Source.model_fields)[0]:
            raise InputError(f"'{key}' belongs in 'dataset': dataset: {{path: ..., {key}: ...}}")
        for key in strangers:
            cause = unknown("key", key, cls.model_fields)
            raise InputError(f"{cause} A method's setting belongs in an entry of 'methods'.")
        return given

    @field_validator("dataset", mode="before")
    @classmethod
    def _sources(cls, given: Any) -> tuple[Source, ...]:
        sources = [
            Source.parse(item if isinstance(item, dict) else _source_named(item))
            for item in _listed(given, split="." not in str(given))
        ]
        _each_once([normalise_name(source.name) for source in sources], "give it its own 'name'")
        return tuple(sources)

    @field_validator("methods", mode="before")
    @classmethod
    def _variants(cls, given: Any) -> tuple[Contender, ...]:
        return expand_methods(_listed(given, split=True))

    @field_validator("scale", "sampling", mode="before")
    @classmethod
    def _names(cls, given: Any, info: ValidationInfo) -> list[str]:
        names = SCALES if info.field_name == "scale" else SAMPLINGS
        return _each_once([choose("value", item, names) for item in _listed(given, split=True)])

    @field_validator("label_counts", mode="before")
    @classmethod
    def _counts(cls, given: Any) -> list[int | str]:
        counts = _each_once([_count_or_share(item) for item in _listed(given, split=True)])
        whole = sorted(count for count in counts if isinstance(count, int))
        return [*whole, *sorted((each for each in counts if isinstance(each, str)), key=_percent)]

    @field_validator("label_noise", mode="before")
    @classmethod
    def _noises(cls, given: Any) -> list[Any]:
        items = _listed(given)
        return _each_once([_percent(s) / 100 if _SHARE.fullmatch(str(s)) else s for s in items])

    @field_validator("splits")
    @classmethod
    def _splits(cls, given: str | None) -> str | None:
        if normalise_name(given) in DRAWN_SAMPLINGS:
            raise InputError(f"this takes a file or `{PUBLISHED}`. Write `sampling: {given}`.")
        return PUBLISHED if normalise_name(given) == PUBLISHED else given or None

    @model_validator(mode="after")
    def _splits_can_be_drawn(self) -> Self:
        if self.splits is None and not set(self.sampling) <= set(DRAWN_SAMPLINGS):
            raise InputError(f"sampling: write `splits: {PUBLISHED}`, or `splits: FILE`, instead.")
        if "per-class" in self.sampling and any(isinstance(c, str) for c in self.label_counts):
            raise InputError(
                "label_counts: `per-class` takes whole counts. For a share of each class, "
                "use `sampling: stratified`."
            )
        return self

    @model_validator(mode="after")
    def _not_too_many_trials(self) -> Self:
        settings = len(self.dataset) * len(self.variants) * len(self.scale) * len(self.sampling)
        trials = settings * len(self.label_noise) * len(self.label_counts) * self.repeats
        if trials > MAX_TRIALS:
            raise InputError(
                f"this is {trials:,} trials, and a run may have {MAX_TRIALS:,}. "
                "Lower 'repeats', or split the config."
            )
        return self

    @property
    def variants(self) -> list[Variant]:
        return [variant for method in self.methods for variant in method.variants]

    @property
    def imports(self) -> list[Imported]:
        return [part for variant in self.variants for part in imported_parts(variant.method)]

    @property
    def runs_own_code(self) -> bool:
        return any(part.library is None for part in self.imports)

    @property
    def files(self) -> list[Path]:
        """Those that it reads, relative to its own folder."""
        paths = [path for source in self.dataset for path in (source.path, source.links)]
        if self.splits != PUBLISHED:
            paths.append(self.splits)
        return [Path(path).expanduser() for path in paths if path]

    def counts_for(self, rows: int) -> list[int]:
        """The label counts of a table this long."""
        counts = self.label_counts
        return sorted({n if isinstance(n, int) else count_of_share(n, rows) for n in counts})

    def sampling_name(self, kind: str, noise: float) -> str:
        """What the results call splits of this kind: with their noise, if there are several."""
        level = f"{noise:.10f}".rstrip("0").rstrip(".")
        return f"{kind}[label_noise={level}]" if len(self.label_noise) > 1 else kind

    def resolved(self) -> dict[str, Any]:
        """Plain values with every default and sweep spelt out, which `parse` reads back."""
        unused = _KEYS_OF_DRAWING - self.model_fields_set if self.splits else set()
        sources = [each.model_dump(mode="json", exclude_defaults=True) for each in self.dataset]
        return {
            "dataset": sources,
            "methods": [method.as_entry() for method in self.methods],
            **self.model_dump(mode="json", exclude={"dataset", "methods", *unused}),
        } | ({"label_noise": self.label_noise[0]} if len(self.label_noise) == 1 else {})


def sampling_parts(name: str) -> tuple[str, float | None]:
    """The kind of sampling, and its noise if the name has it.

    >>> sampling_parts("random[label_noise=0.1]"), sampling_parts("random")
    (('random', 0.1), ('random', None))
    """
    parts = _WITH_NOISE.fullmatch(name)
    return (parts[1], float(parts[2])) if parts else (name, None)


def count_of_share(share: str, rows: int) -> int:
    """Rounded, to one label at least."""
    return max(1, int(_percent(share) * rows / 100 + 0.5))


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
    cause = unknown("bundled config", path.stem, configs)
    raise InputError(f"{name}: no such file, and an {cause}")


def read_config(path: Path) -> Config:
    with at(path):
        values = read_yaml(path)
        if not isinstance(values, dict):
            raise InputError("a config is a list of `key: value` lines, such as `dataset: iris`.")
        return Config.parse(values)


def _count_or_share(given: Any) -> int | str:
    text = str(given).strip().removesuffix(".0")
    if _SHARE.fullmatch(text):
        if not 0 < _percent(text) < 100:
            raise InputError(f"a share must be between 0% and 100%, not {text}.")
        return f"{_percent(text):g}%"
    if not re.fullmatch(r"\d{1,9}", text) or int(text) == 0:
        raise InputError(
            f"must be a whole number greater than 0, or a share such as 10%, not {given!r:.80}."
        )
    return int(text)


def _percent(share: str) -> float:
    return float(share.removesuffix("%"))


def _source_named(name: Any) -> dict[str, Any]:
    is_path = Path(str(name)).suffix or re.search(r"[/\\]", str(name))
    return {"path": name} if is_path else {"name": name}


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
