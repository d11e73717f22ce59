"""A file of any supported format as a `Table`."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.pictures import is_picture, read_folder
from llgc_repro.tables.reading.arff import read_arff
from llgc_repro.tables.reading.arrays import read_arrays
from llgc_repro.tables.reading.delimited import read_delimited
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, read_bytes, reading
from llgc_repro.tables.reading.workbook import read_workbook
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.table import Table, as_table, listed, stamp

# The first bytes tell the format of standard input, and of a file that is only called text.
_SIGNATURES = {
    b"PK\3\4": ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PAR1\x15": ".parquet",
    b'{"': ".jsonl",
}
# Any other file is tried as text, unless its suffix or its first bytes show that it is no table.
_OTHER_SUFFIXES = {".xlsb", ".json", ".pkl", ".pickle", ".zip", ".bz2", ".xz", ".zst", ".docx"}
_OTHER_SUFFIXES |= {".ris", ".bib", ".nbib", ".enw", ".xml", ".html", ".mtx"}
_OTHER_STARTS = re.compile(
    rb"(?:[^\n]*\n){0,5}?(?:\xef\xbb\xbf)?(?:TY  |PMID)- "  # RIS and MEDLINE
    rb"|(?!\xff\xfe|\xfe\xff|\0\0\xfe\xff)(?s:.{0,999}?)\0\0"  # binary, unlike UTF-16 and -32
    rb"|\x89HDF|%PDF-|\s*<(?i:\?xml|!doctype|html)"
)
_NOT_READ = "a format that is not read. Save its table as .csv, .xlsx, .parquet or .npz."


def read_table(source: Source) -> Table:
    path = Path(source.path or "")
    is_file = path != STANDARD_STREAM
    with at(path if is_file else "standard input"):
        is_folder = is_file and path.is_dir()
        table = read_folder(path, source) if is_folder else _read_file(path, source)
    table.path = path if is_file else None
    table.name = (path.resolve() if is_folder else path).name if is_file else "standard input"
    return table


def _read_file(path: Path, source: Source) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_SUFFIXES:
        raise InputError(f"{suffix} is {_NOT_READ}")
    if is_picture(path.name):
        raise InputError("this is one picture. Give the folder that holds them all.")
    as_read, data = stamp(path), read_bytes(path)
    if suffix in ("", ".csv", ".txt"):
        starts = (kind for start, kind in _SIGNATURES.items() if data.startswith(start))
        suffix = next(starts, suffix)
    if suffix not in _READERS and not source.encoding and _OTHER_STARTS.match(data):
        raise InputError(f"its first bytes show {_NOT_READ}")
    table = _READERS.get(suffix, read_delimited)(data, source)
    table.format, table.origin.stamp = suffix, as_read
    if table.origin.titles:
        table.notes.append(f"Skipped above the table: row {listed(table.origin.titles, most=5)}.")
    return table


def _read_parquet(data: bytes, source: Source) -> Table:
    with reading("Parquet"):
        try:
            file = ParquetFile(pa.py_buffer(data))
        except pa.ArrowNotImplementedError:  # polars writes integers of 128 bits
            table = as_table(_read_with_polars(data))
        else:
            check_cells(file.metadata.num_rows, file.metadata.num_columns)
            table = as_table(file.read(use_threads=False))
    table.rows, table.origin.data = table.rows + 1, data
    return table


def _read_with_polars(data: bytes) -> object:
    try:
        import polars as pl
    except ImportError:
        raise InputError("it has a type that only polars reads: pip install polars") from None
    return pl.read_parquet(data)


def _read_json_lines(data: bytes, source: Source) -> Table:
    utf8, _ = as_utf8(data, source.encoding or "utf-8")
    records = {}
    for number, line in enumerate(utf8.split(b"\n"), 1):
        if line.strip():
            with reading(f"JSON on line {number}"):
                records[number] = json.loads(line)
            if not isinstance(records[number], dict):
                raise InputError(f'line {number} is not an object like {{"size": 3}}. Correct it.')
    names = list({name: None for record in records.values() for name in record})
    check_cells(len(records), len(names))
    table = as_table({name: [record.get(name) for record in records.values()] for name in names})
    table.rows = np.array(list(records))
    return table


_READERS: dict[str, Callable[[bytes, Source], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".npy", ".npz", ".mat"), read_arrays),
    **dict.fromkeys((".jsonl", ".ndjson"), _read_json_lines),
    ".parquet": _read_parquet,
    ".arff": read_arff,
}
