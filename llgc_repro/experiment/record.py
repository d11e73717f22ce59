"""`run.json`: what was run, on what, and which files of the folder are ours."""

from typing import Any, Literal

from pydantic import BaseModel

FORMAT_VERSION = 1


class DatasetRecord(BaseModel):
    name: str
    title: str
    rows: int
    features: int
    class_sizes: list[int]
    checksum: str


class Mark(BaseModel):
    """A label count at which the splits fall short of what their sampling promises."""

    dataset: str
    sampling: str
    labels: int
    reason: str


class Failure(BaseModel):
    dataset: str
    scale: str
    method: str
    message: str


class Execution(BaseModel):
    mode: str
    jobs_sharing_a_machine: int
    jobs_resumed: int


class RunRecord(BaseModel):
    tool: Literal["llgc-repro"] = "llgc-repro"
    format_version: int = FORMAT_VERSION
    name: str
    config: dict[str, Any]
    # Only if the config names files or code: its folder, relative to the results and absolute.
    config_folders: list[str] = []
    datasets: list[DatasetRecord]
    marks: list[Mark]
    failures: list[Failure]
    approximate_search: dict[str, list[str]]  # for each data set, the methods that used one
    execution: Execution
    versions: dict[str, str]
    hardware: list[str]
    files: list[str] = []
