"""`run.json`: what was run, on what, and which files of the folder are ours."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from llgc_repro.experiment.config import Config, sampling_parts
from llgc_repro.methods.variants import FIRST_LISTED, expand_methods
from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import MAX_TRIALS

FORMAT_VERSION = 3
RECORD = "run.json"
# Ours within a results folder, and the files there that are committed but not yet in place.
WORK = Path(".llgc-repro")
READY = WORK / "ready"


class MethodAtScale(NamedTuple):
    method: str
    scale: str


def role(entry: dict[str, Any]) -> str:
    """What a method is, whatever its name and settings: `l0`, `knn+poisson`, `1nn`."""
    if "variants" in entry:
        return " or ".join(dict.fromkeys(map(role, entry["variants"])))
    if "graph" not in entry:
        return str(entry.get("method") or entry["classifier"])
    graph, propagation = entry["graph"], entry["propagation"]
    return graph if propagation == "llgc" else f"{graph}+{propagation}"


class DatasetRecord(BaseModel):
    name: str
    title: str
    rows: PositiveInt
    features: NonNegativeInt
    links: NonNegativeInt = 0
    class_sizes: list[PositiveInt] = Field(min_length=2)
    checksum: str
    checksum_of_rest: str | None = None  # which formats 1 and 2 did not take
    label_counts: list[PositiveInt] = Field(min_length=1)
    repeats: int = Field(ge=1, le=MAX_TRIALS)
    has_test_rows: bool = False  # to which the accuracy is then confined

    def has_same_data(self, other: Self) -> bool:
        rests = {self.checksum_of_rest, other.checksum_of_rest} - {None}
        return (self.checksum, self.links) == (other.checksum, other.links) and len(rests) < 2


class Mark(BaseModel):
    """A label count at which the splits fall short of what their sampling promises."""

    dataset: str
    sampling: str
    labels: int
    reason: str


class Remark(BaseModel):
    """Why a method failed, or a warning about it."""

    dataset: str
    scale: str
    method: str
    message: str


class Execution(BaseModel):
    mode: str = "serial"
    jobs_sharing_a_machine: int = 1
    jobs_resumed: int = 0  # variants, each on one data set at one scale, that were not recomputed


class RunRecord(BaseModel):
    tool: Literal["llgc-repro"] = "llgc-repro"
    format_version: int = FORMAT_VERSION  # as stored: the other fields are always of this format
    name: str
    config: dict[str, Any]
    # Only if the config names files or code: its folder, relative to the results and absolute.
    config_folders: list[str] = []
    datasets: list[DatasetRecord]
    samplings: list[str] = Field(min_length=1)
    revisions: dict[str, int] = {}  # of each method that is past its first
    suggestions_revision: int = 1  # of `auto`, if it chose labelled rows
    marks: list[Mark]
    failures: list[Remark] = []
    notes: list[Remark] = []
    # For each data set, the methods that used one, with its recall if that was measured.
    approximate_search: dict[str, dict[str, float | None]] = {}
    execution: Execution = Execution()
    versions: dict[str, str]
    hardware: list[str] = []
    highlight: str | None = None  # the method that the report compares the others with
    files: list[str] = []
    checksums: dict[str, str] = {}  # of those files as written, which shows an edit by hand

    @property
    def warnings(self) -> list[str]:
        return _lines(self.notes, "{method} on {dataset}: {message}")

    @property
    def errors(self) -> list[str]:
        return _lines(self.failures, "{method} failed on {dataset}: {message}")

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """Each method's entry in the config, by its name."""
        return {entry["name"]: entry for entry in self.config["methods"]}

    def protocol(self, sampling: str) -> tuple[str, float]:
        """The kind of one of its `samplings`, and its label noise."""
        kind, noise = sampling_parts(sampling)
        return kind, self.config["label_noise"] if noise is None else noise

    def scales_of(self, method: str) -> list[str]:
        """The scales that a method ran at: the config's, unless it has its own."""
        entry = next(each for each in self.config["methods"] if each["name"] == method)
        if "scale" in entry or "variants" in entry:
            return expand_methods([entry])[0].scales(self.config["scale"])
        return list(self.config["scale"])

    @property
    def finished(self) -> set[tuple[str, str, str]]:
        """Each data set, method and scale that has results."""
        curves = [(method, scale) for method in self.entries for scale in self.scales_of(method)]
        planned = {(dataset.name, *curve) for dataset in self.datasets for curve in curves}
        return planned - {(each.dataset, each.method, each.scale) for each in self.failures}

    def placed_in(self, folder: Path) -> Self:
        """This record for results in `folder`, which may move with the config's files or alone."""
        places = [place for place in self.config_folders if Path(place).is_absolute()]
        relative = [os.path.relpath(place, folder.resolve()) for place in places]
        return self.model_copy(update={"config_folders": relative + places})

    def checked(self) -> Self:
        """This record with its config spelt out, if its parts agree."""
        config = Config.parse(self.config)
        datasets = [dataset.name for dataset in self.datasets]
        if datasets != [source.name for source in config.dataset]:
            raise InputError("its 'datasets' are not those of its config")
        methods = {curve.name for curve in config.methods}
        named = [(each.dataset, each.method) for each in self.failures + self.notes]
        named += [(key, each) for key, used in self.approximate_search.items() for each in used]
        for dataset, method in named:
            if dataset not in datasets or method not in methods:
                raise InputError(f"it mentions {method} on {dataset}, which its config lacks")
        return self.model_copy(update={"config": config.resolved()})


def locate(folder: Path, name: str) -> Path:
    """A file of a results folder, though its writer was cut short before moving it into place."""
    committed = folder / READY / name
    return committed if committed.exists() else folder / name


def read_record(folder: Path) -> RunRecord:
    """The record of results of this format, or of any earlier one."""
    path = locate(folder, RECORD)
    if not path.is_file():
        raise InputError(f"{folder} has no {RECORD}. Give a folder that `llgc-repro run` wrote.")
    try:
        values = json.loads(path.read_bytes())
        if values["format_version"] <= FORMAT_VERSION:
            return RunRecord.model_validate(_migrated(values)).checked()
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except json.JSONDecodeError as error:
        raise damaged(path, f"line {error.lineno}: {error.msg}") from None
    except KeyError as error:
        raise damaged(path, f"it has no {error}") from None
    except (ValueError, RecursionError, TypeError, AttributeError) as error:
        raise damaged(path, str(error).rstrip(".")) from None
    raise InputError(f"{path} has format {values['format_version']}. Upgrade llgc-repro.")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Restore it, or run its config again.")


def _lines(remarks: list[Remark], form: str) -> list[str]:
    """Each message once, though a whole sweep may share it."""
    sharing: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        sharing[remark.message].append(remark)
    lines = []
    for first, *others in sharing.values():
        more = f" (and {len(others)} more like it)" if others else ""
        lines.append(form.format(**first.model_dump()) + more)
    return lines


def _migrated(values: dict[str, Any]) -> dict[str, Any]:
    if values["format_version"] == 1:  # in which all data sets had the config's splits
        config = values["config"]
        splits = {"label_counts": config["label_counts"], "repeats": config["repeats"]}
        datasets = [dataset | splits for dataset in values["datasets"]]
        values = values | {"datasets": datasets, "samplings": config["sampling"]}
    if values["format_version"] <= 2:
        searches = values["approximate_search"].items()
        values["approximate_search"] = {key: dict.fromkeys(methods) for key, methods in searches}
        for entry in values["config"]["methods"]:
            if "variants" in entry:  # of which the first among equals was selected
                entry.update(FIRST_LISTED)
    return values
