"""A file of any supported format as a `Table`."""

from pathlib import Path
from pkgutil import resolve_name

from llgc_repro.support.errors import InputError, at
from llgc_repro.tables.reading.unpack import read_bytes
from llgc_repro.tables.source import STANDARD_STREAM, Source
from llgc_repro.tables.table import Table

# By name, so that only the reader that is needed is imported.
_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook:read_workbook"),
    **dict.fromkeys((".npy", ".npz", ".mat"), "matrices:read_arrays"),
    **dict.fromkeys((".jsonl", ".ndjson"), "records:read_json_lines"),
    ".parquet": "records:read_parquet",
    ".arff": "arff:read_arff",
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
        for start, kind in _SIGNATURES.items():
            if not is_file and data.startswith(start):
                suffix = kind
        reader = _READERS.get(suffix, "delimited:read_delimited")
        table = resolve_name(f"{__name__}.{reader}")(data, source)
    table.path, table.name = (path, path.name) if is_file else (None, "standard input")
    table.format = suffix
    return table
