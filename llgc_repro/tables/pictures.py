"""A folder of pictures as a table, and a picture's file as a viewer would show it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from os.path import isfile
from pathlib import Path, PurePath

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import MAX_ASPECT_RATIO, MAX_PIXELS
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
# Not EPS and the like, which Pillow hands to other programs.
_FORMATS = {"JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF", "JPEG2000", "PPM"}
_TOO_LARGE = f"over {MAX_PIXELS // 10**6} megapixels"


def open_picture(file: Path, side: int) -> Image.Image:
    """Upright and in RGB. A large one is decoded smaller, with at least `side` pixels each way.

    The message of an `InputError` is only the cause, in a few words.
    """
    if not isfile(file):
        raise InputError("not found")
    try:
        with Image.open(file, formats=_formats()) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise InputError(_TOO_LARGE)
            if max(stored.size) > MAX_ASPECT_RATIO * min(stored.size):
                raise InputError(f"over {MAX_ASPECT_RATIO} times as long as it is wide")
            stored.draft(None, (side, side))  # a JPEG then skips most of its decoding
            picture = _in_rgb(ImageOps.exif_transpose(stored))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError("not a picture") from None
    except PermissionError:
        raise InputError("no permission") from None
    except Exception as error:  # each decoder fails in its own way
        raise InputError("damaged") from error
    return picture.reduce(max(min(picture.size) // (2 * side), 1))


@cache
def _formats() -> list[str]:
    with suppress(ImportError):  # it comes with the `images` extra
        from pillow_heif import register_heif_opener

        register_heif_opener()
    return sorted(_FORMATS.intersection(Image.registered_extensions().values()))


def _in_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip at 255. Cameras often fill only 10 or 12 of the 16 bits.
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(min=0)
        white = max(2 ** np.ceil(np.log2(values.max() + 1)) - 1, 1)
        picture = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("RGB")


def read_folder(folder: Path, source: Source) -> Table:
    """If the source's `label` names a new column, the subfolders are not classes."""
    files = sorted(_files(folder, PurePath(), visited=set()))
    paths = [file for file in files if is_picture(file)]
    if not paths:
        raise InputError(
            "this folder holds no pictures (JPEG, PNG, WebP, TIFF and the like). Give a folder "
            "that does, or a table's file."
        )
    rows = np.arange(len(paths)) + 2
    table = Table([PATH], [Column.of_text(paths)], rows, places=paths, format="folder")
    subfolders = [path.partition("/")[0] if "/" in path else "" for path in paths]
    if name_key(source.label or CLASS) == CLASS:
        table.header.append(CLASS)
        table.columns.append(Column.of_text(subfolders))
        if classes := sorted({*subfolders} - {*source.unlabelled, ""}):
            table.notes.append(f"The subfolders were taken as classes: {listed(classes)}.")
        if {*subfolders} == {*classes}:
            table.notes.append(
                "So every picture has a label. If they are not classes, start labels of your own "
                "with `--label kind --ask 20`. If one holds the rest, name it with `--unlabelled`."
            )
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
