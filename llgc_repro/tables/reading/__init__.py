"""A file of any supported format as a `Table`."""

from pathlib import Path

from llgc_repro.errors import InputError, at
from llgc_repro.tables.reading.arff import read_arff
from llgc_repro.tables.reading.delimited import read_delimited
from llgc_repro.tables.reading.matrices import read_arrays
from llgc_repro.tables.reading.records import read_json_lines, read_parquet
from llgc_repro.tables.reading.unpack import read_bytes
from llgc_repro.tables.reading.workbook import read_workbook
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.table import Table

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".npy", ".npz", ".mat"), read_arrays),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".parquet": read_parquet,
    ".arff": read_arff,
}
_UNSUPPORTED = {".xlsb", ".feather", ".json", ".h5", ".pkl", ".pickle", ".rds", ".sav", ".dta"}
_UNSUPPORTED |= {".zip", ".bz2", ".xz", ".zst"}
# Standard input has no suffix, so its first bytes tell.
_SIGNATURES = {
    b"PK\3\4": ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PAR1": ".parquet",
    b'{"': ".jsonl",
}


def read_table(source: Source) -> Table:
    path = Path(source.path or "")
    is_file = path != STANDARD_STREAM
    with at(path if is_file else "standard input"):
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix in _UNSUPPORTED:
            raise InputError(f"{suffix} files are not read. Save the table as .csv or .xlsx.")
        data = read_bytes(path)
        if not is_file:
            suffix = next(
                (kind for start, kind in _SIGNATURES.items() if data.startswith(start)), ""
            )
        table = _READERS.get(suffix, read_delimited)(data, source)
    table.path, table.name = (path, path.name) if is_file else (None, "standard input")
    table.format = suffix
    return table
