"""A folder of pictures as a table: each picture's path, and its subfolder as its class."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

import numpy as np

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import name_key, trimmed
from llgc_repro.tables.table import Table, counted, listed

PATH, CLASS = "path", "class"
PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".heic", ".heif", ".avif", ".jp2", ".ppm", ".pgm", ".pbm"),
)
# What systems leave among people's files, besides names that start with a dot.
_HIDDEN = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"}
_MOST_NAMED = 5


def read_folder(folder: Path, source: Source) -> Table:
    """If the source's `label` names a new column, the subfolders are not classes."""
    files = sorted(_files(folder, PurePath(), visited=set()))
    paths = [file for file in files if is_picture(file)]
    if not paths:
        raise InputError(
            "this folder holds no pictures (JPEG, PNG, WebP, TIFF and the like). Give a folder "
            "that does, or a table's file."
        )
    table = Table([PATH], [Column.of_text(paths)], np.arange(len(paths)) + 2, places=paths)
    subfolders = [path.partition("/")[0] if "/" in path else "" for path in paths]
    if name_key(source.label or CLASS) == CLASS:
        table.header.append(CLASS)
        table.columns.append(Column.of_text(subfolders))
        table.notes += _describe_classes({*subfolders}, {*source.unlabelled, ""})
    if others := [file for file in files if not is_picture(file)]:
        count = counted(len(others), "file")
        table.notes.append(f"Left out {count} of other kinds: {listed(others, _MOST_NAMED)}.")
    return table


def is_picture(name: str) -> bool:
    return name.strip().lower().endswith(PICTURE_SUFFIXES)


def picture_folder(table: Table) -> Path:
    """Where a table's relative paths start: its folder, or the current one if it has no file.

    Those of `photos-labelled.csv` start in the folder `photos`, from which it was written.
    """
    if table.path is None or table.path.is_dir():
        return (table.path or Path()).absolute()
    source = table.path.parent / table.path.stem.removesuffix("-labelled")
    is_output = source.name != table.path.stem and source.is_dir()
    return (source if is_output else table.path.parent).absolute()


def picture_file(folder: Path, cell: str) -> Path:
    """The file that a cell names, also as Windows writes its path."""
    return folder / trimmed(cell).replace("\\", "/")


def _files(top: Path, within: PurePath, visited: set[Path]) -> Iterator[str]:
    """Paths relative to `top`. Links are followed, but no folder is entered twice."""
    visited.add((top / within).resolve())
    # Links come last, so that a folder which is also linked to keeps its own name.
    for entry in sorted((top / within).iterdir(), key=lambda each: (each.is_symlink(), each)):
        if entry.name.startswith(".") or entry.name.lower() in _HIDDEN:
            continue
        if not entry.is_dir():
            yield os.fsencode((within / entry.name).as_posix()).decode(errors="replace")
        elif entry.resolve() not in visited:
            yield from _files(top, within / entry.name, visited)


def _describe_classes(subfolders: set[str], unlabelled: set[str]) -> list[str]:
    names = sorted(subfolders - unlabelled)
    notes = [f"The subfolders were taken as classes: {listed(names)}."] if names else []
    if subfolders.isdisjoint(unlabelled):
        notes.append(
            "So every picture has a label. If they are not classes, start labels of your own with "
            "`--label kind --ask 20`. If one holds the rest, name it with `--unlabelled`."
        )
    return notes
