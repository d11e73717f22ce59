"""A file of any supported format as a `Table`. Each library is imported only when it is needed."""

from pathlib import Path

from llgc_repro.errors import InputError
from llgc_repro.tables.formats.unpack import read_bytes
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table

_UNSUPPORTED = {".xls", ".xlsb", ".ods", ".parquet", ".feather", ".json", ".jsonl", ".h5"}
_UNSUPPORTED |= {".pkl", ".pickle", ".zip", ".bz2", ".xz", ".zst", ".rds", ".sav", ".dta"}


def read_table(path: Path, source: Source) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise InputError(f"{suffix} files are not read. Save the table as .csv or .xlsx.")
    if suffix in (".npy", ".npz", ".mat"):
        from llgc_repro.tables.formats.matrices import read_arrays

        return read_arrays(path, source)
    if suffix in (".xlsx", ".xlsm"):
        from llgc_repro.tables.formats.workbook import read_workbook

        return read_workbook(read_bytes(path), source)
    if suffix == ".arff":
        from llgc_repro.tables.formats.weka import read_arff

        return read_arff(read_bytes(path), source)
    from llgc_repro.tables.formats.delimited import read_delimited

    return read_delimited(read_bytes(path), source)
