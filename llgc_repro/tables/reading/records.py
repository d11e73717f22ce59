"""Read Parquet and JSON Lines, whose values have types."""

import json

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from llgc_repro.support.errors import InputError
from llgc_repro.tables.frames import as_table
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, reading
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table


def read_parquet(data: bytes, source: Source) -> Table:
    with reading("Parquet"):
        file = ParquetFile(pa.py_buffer(data))
        check_cells(file.metadata.num_rows, file.metadata.num_columns)
        table = as_table(file.read(use_threads=False))
    table.rows, table.origin.data = table.rows + 1, data
    return table


def read_json_lines(data: bytes, source: Source) -> Table:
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
