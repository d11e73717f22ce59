"""Weka's ARFF files. Values keep their spelling, and `integer` is `numeric`, as the format says.

SciPy's reader has no strings or sparse rows, and liac-arff has no dates and cuts `integer` short.
"""

import re
from dataclasses import replace
from datetime import datetime

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column
from llgc_repro.tables.reading.delimited import tabulate
from llgc_repro.tables.reading.layout import Record
from llgc_repro.tables.reading.unpack import as_utf8, check_cells, lines_of
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table

_TOKEN = re.compile(r"""%.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Each type, and what a sparse row leaves out. Of declared values, that is the first.
_ZEROS = {"numeric": "0", "real": "0", "integer": "0", "string": "", "date": ""}
# The fields of Java's SimpleDateFormat, for `strptime`. Others go by their first letter.
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "y": "%Y", "M": "%m"}
_DATE_FIELDS |= {"d": "%d", "D": "%j", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M"}
_DATE_FIELDS |= {"s": "%S", "S": "%f", "Z": "%z", "X": "%z", "z": "%Z"}


def read_arff(data: bytes, source: Source) -> Table:
    utf8, notes = as_utf8(data, source.encoding)
    lines = ((at, tokens) for at, tokens in enumerate(map(_tokens, lines_of(utf8)), 1) if tokens)
    attributes = []  # each one's name, its type, and its values or date format
    for number, tokens in lines:
        if tokens[0].lower() == "@data":
            break
        if tokens[0].lower() == "@attribute":
            kind = "" if tokens[2:] in ([], ["{"]) else tokens[2].lower()
            if kind not in (*_ZEROS, "{"):
                raise InputError(f"line {number} declares a type that is not read. Remove it.")
            attributes.append((_unquoted(tokens[1]), kind, list(map(_unquoted, tokens[3:]))))
    check_cells(utf8.count(b"\n"), len(attributes))
    zeros = [rest[0] if kind == "{" else _ZEROS[kind] for _, kind, rest in attributes]
    records = [Record(line, line, _row(tokens, zeros, line)) for line, tokens in lines]
    if not records:
        raise InputError("it has no rows under an @data line. Check the path.")
    table = tabulate([name for name, *_ in attributes], records)
    for index, (name, kind, rest) in enumerate(attributes):
        if kind == "date" and rest:  # with no format it is ISO, which needs no help
            table.columns[index] = _dates(table, index, " ".join(rest))
        elif kind == "{":
            table.columns[index] = replace(table.columns[index], categorical=True)
            for value in sorted(table.columns[index].counts.keys() - {"?", *rest[:-1]}):
                raise InputError(
                    f"{table.quote(index, value)} is not among the values that {name!r} "
                    "declares. Correct it, or declare it."
                )
    return replace(table, notes=notes)


def _dates(table: Table, index: int, java_format: str) -> Column:
    def translated(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0].strip("'")
        return _DATE_FIELDS.get(found[0]) or _DATE_FIELDS.get(found[1], found[0])

    form = re.sub(r"'[^']*'|([A-Za-z])\1*", translated, java_format)

    def read(text: str) -> datetime | None:
        try:
            return None if text in ("?", "") else datetime.strptime(text, form)
        except (ValueError, re.error):
            raise InputError(
                f"{table.quote(index, text)} is not a date like {java_format!r}, as "
                f"{table.names[index]!r} declares. Correct it, or declare a string."
            ) from None

    return Column.of(table.columns[index].map(read))


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _row(tokens: list[str], zeros: list[str], line: int) -> list[str]:
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":  # the row's weight
        tokens = tokens[:-3]
    if tokens[0] != "{" and len(tokens) == len(zeros):
        return list(map(_unquoted, tokens))
    places, values = tokens[1:-1:2], tokens[2:-1:2]
    valid = all(place.isdecimal() and int(place) < len(zeros) for place in places)
    if tokens[0] != "{" or tokens[-1] != "}" or len(places) != len(values) or not valid:
        raise InputError(
            f"line {line} does not give one value for each of the {len(zeros)} attributes. "
            "Write ? for a missing value, and quote one that holds a space."
        )
    cells = zeros.copy()
    for place, value in zip(places, values, strict=True):
        cells[int(place)] = _unquoted(value)
    return cells
