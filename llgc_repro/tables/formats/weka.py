"""Weka's ARFF files."""

from collections.abc import Iterator
from itertools import islice

import arff
import numpy as np

from llgc_repro import limits
from llgc_repro.errors import InputError
from llgc_repro.tables.formats.unpack import check_shape, decode, reading
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, as_text, pack, rows_per_block


def read_arff(data: bytes, source: Source) -> Table:
    text, notes = decode(data, source.encoding)
    current_line = 0
    lines: list[int] = []

    def counted() -> Iterator[str]:
        nonlocal current_line
        for line in text:
            current_line += 1
            yield line.replace("\t", " ") if line.startswith("@") else line

    def rows() -> Iterator[list[str]]:
        try:
            for values in contents["data"]:
                lines.append(current_line)
                yield list(map(as_text, values))
        except arff.ArffException as error:
            error.line = current_line
            raise

    with reading("ARFF"):
        contents = arff.load(counted(), return_type=arff.DENSE_GEN)
        names, kinds = zip(*contents["attributes"], strict=True)
        check_shape(columns=len(names))
        # A row in sparse notation is short, but is read in full.
        cells = len(names) * data.count(b"\n")
        limits.require_memory(20 * cells, "reading it", "Save it as a sparse .npz or .mat file.")
        block_rows, stream = rows_per_block(len(names)), rows()
        columns = pack(iter(lambda: list(islice(stream, block_rows)), []), len(names))
    if not lines:
        raise InputError("it has attributes but no rows of data. Check the path.")
    nominal = {index for index, kind in enumerate(kinds) if isinstance(kind, list)}
    return Table(
        list(names), list(columns), np.array(lines), block_rows, categorical=nominal, notes=notes
    )
