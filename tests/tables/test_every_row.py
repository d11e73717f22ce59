"""Every row under the header comes back, in its place, with its cells as they were."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llgc_repro.support.errors import InputError
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.writing import write_table

HEADER = ["name", "height", "girth", "class"]
UNITS, BLANK = ["", "cm", "kg", ""], [""] * 4
# Each was once taken for something other than a row, or could be.
ODD_ROWS = [
    ["K0", "pending", "refused", ""],
    ["Re: my parcel is still late", "", "", ""],
    ["Source: our survey", "", "", ""],
    ["# checked", "", "", ""],
    ["* estimated", "", "", ""],
    ["Total", "1", "2", ""],
    ["Max", "99", "99", ""],
    ["Why?", "", "", ""],
    ["K1", "A", "F", ""],
    ["Bo", "n.d.", "n/d", ""],
    ["Ann", "(pending)", "not/measured", ""],
    ["", "", "", "class"],
    ["", "", "", "oak"],
    ["+44 20 7946", "-5 cm", "<0.2", ""],
    ['a 3" nail, bent', "007", "1.10", ""],
    ["two\nlines", "1" * 19, "NA", "elm"],
]


@st.composite
def tables(draw):
    """The rows under a header, and whether each is one to fit."""
    sizes = np.random.default_rng(draw(st.integers(0, 99))).integers(10, 99, (30, 2))
    plain = [
        [f"tree {at}", str(a), str(b), ["oak", "elm", ""][at % 3]]
        for at, (a, b) in enumerate(sizes)
    ]
    rows = [(row, True) for row in plain]
    has_total = draw(st.booleans())
    # A total sums up the rows above it, so those with other numbers are not among them.
    odd = [row for row in ODD_ROWS if not (has_total and any(map(str.isdigit, row[1] + row[2])))]
    extras = st.sampled_from([*((row, True) for row in odd), (HEADER, False), (BLANK, False)])
    for extra in draw(st.lists(extras, max_size=5)):
        rows.insert(draw(st.sampled_from([0, 7, len(rows)])), extra)
    if has_total:
        rows.append((["Total", *map(str, sizes.sum(axis=0)), ""], False))
    if draw(st.booleans()):
        rows.insert(0, (UNITS, False))
    while rows[-1][0] == BLANK:
        rows.pop()
    return rows


def save(rows, path):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([int(c) if c.isdigit() and len(c) == 2 else c or None for c in row])
        book.save(path)
        return
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter={".csv": ",", ".tsv": "\t", ".txt": ";"}[path.suffix]).writerows(
            rows
        )


def rows_under_header(path):
    """As other libraries read them."""
    if path.suffix == ".csv":
        rows = list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))[1:]
    elif path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.values)
        rows = rows[1 + [row[0] for row in rows].index("name") :]
    elif path.suffix == ".jsonl":
        rows = [json.loads(line).values() for line in path.read_text().splitlines()]
    else:
        rows = pd.read_parquet(path).to_numpy(object).tolist()
    return [list(map(as_text, row)) for row in rows]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    tables(),
    st.sampled_from([[], [["Our trees", "", "", ""], BLANK]]),
    st.sampled_from([".csv", ".tsv", ".txt", ".xlsx"]),
    st.sampled_from([".csv", ".xlsx", ".parquet", ".jsonl"]),
)
def test_every_row_comes_back_in_its_place(tmp_path_factory, rows, titles, source, target):
    folder = tmp_path_factory.getbasetemp()
    path, out = folder / f"rows{source}", folder / f"rows-out{target}"
    save([*titles, HEADER, *(row for row, _ in rows)], path)
    table = read_table(Source(path=path))
    write_table(table, out, {"seen": [f"row {row}" for row in table.rows]})

    numbered = list(enumerate(rows, len(titles) + 2))
    expected = [[*row, f"row {at}" if is_fitted else ""] for at, (row, is_fitted) in numbered]
    if (source, target) == (".xlsx", ".csv"):  # what was text in a sheet is to stay text
        expected = [[f"'{c}" if c.startswith(("+", "-")) else c for c in row] for row in expected]
    assert rows_under_header(out) == expected
    left_out = [at for at, (_, is_fitted) in numbered if not is_fitted]
    assert table.rows_left_out.tolist() == left_out
    assert len(left_out) > 5 or all(f"row {at} (" in " ".join(table.notes) for at in left_out)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, name="in.csv"):
        Path(name).write_text(text)
        return read_table(Source(path=name))

    return read


def test_comments_come_back_and_empty_lines_are_no_rows(read):
    table = read("x y class\n1 2 a\n\n# batch 2 starts here\n3 4 b\n")
    write_table(table, Path("in.csv"), {"new": [0.5, 1.5]}, label=2, answers={1: "c"})
    assert (
        Path("in.csv").read_text()
        == "x,y,class,new\n1,2,a,0.5\n# batch 2 starts here,,,\n3,4,c,1.5\n"
    )


def test_names_keep_their_spaces(read):
    write_table(read("x , y, class\n1, 2, a\n"), Path("out.csv"))
    assert Path("out.csv").read_text() == "x , y, class\n1, 2, a\n"


def test_an_input_that_has_gained_a_row_is_not_replaced(read):
    table = read("x,class\n1.5,a\n")
    Path("in.csv").write_text("x,class\n1.5,a\n2.5,b\n")
    with pytest.raises(InputError, match="changed since it was read"):
        write_table(table, Path("in.csv"))
    write_table(table, Path("out.csv"))


@pytest.mark.parametrize(
    ("cell", "could_call"),
    [
        *(
            (cell, False)
            for cell in ["+44 (0)20 7946", "-5 cm", "@home", "- so good!", "-1/2 off!"]
        ),
        *((cell, True) for cell in ["=A1", "@SUM(1)", "-2+LOG10(3)", "+cmd|x!A0", "+[a.xls]b!A1"]),
    ],
)
def test_only_what_could_call_something_gains_an_apostrophe(read, cell, could_call):
    write_table(read(f"x,note,class\n1.5,{cell},a\n"), Path("out.csv"))
    assert rows_under_header(Path("out.csv"))[0][1] == "'" * could_call + cell


def with_items(items, separator):
    rows = (separator.join([f"{at}.5", item, "a"]) for at, item in enumerate(items))
    return "\n".join([separator.join(["x", "item", "class"]), *rows, ""])


@pytest.mark.parametrize(
    "items",
    [['"heavy bolt', *["a red hose"] * 9, 'hose of 3"'], ['"a', "b"], ['"Fine" she said', '"so"']],
)
def test_a_stray_quote_among_tabs_is_text(read, items):
    assert read(with_items(items, "\t"), "in.tsv").texts(1) == items


@pytest.mark.parametrize("between", [0, 200])
def test_a_stray_quote_among_commas_swallows_no_rows(read, between):
    with pytest.raises(InputError, match="line 152 has a quotation mark"):
        read(with_items(["nut"] * 150 + ['"heavy bolt', *["hose"] * between, 'hose of 3"'], ","))


@pytest.mark.parametrize("separator", ",\t")
def test_a_cell_may_have_lines_and_commas(read, separator):
    address = "12 High St, Flat 2\nLondon, UK"
    assert read(with_items([f'"{address}"'] * 3, separator)).texts(1) == [address] * 3


@pytest.mark.parametrize("units", ["(cm),[kg]", "mg/L,°C", "10^3/µl,1/s", "m s-1,m2", "%,years"])
def test_units(read, units):
    assert read(f"x,y,class\n{units},\n1,2,a\n3,4,b\n").rows_left_out.tolist() == [2]


def test_the_separator_is_found_among_cells_of_many_lines(read):
    letter = "Dear all, hello, again\n" * 70
    assert read(with_items([f'"{letter}"'] * 4, ";")).texts(1) == [letter] * 4


def test_ids_beside_blank_labels_are_no_decimal_commas(read):
    assert read("id,class\n" + "".join(f"{at},\n" for at in range(9))).header == ["id", "class"]


def test_a_header_that_lacks_a_name_for_the_row_names(read):
    table = read("x\tclass\ns1\t1.5\ta\ns2\t2.5\t\n")
    write_table(table, Path("out.csv"))
    assert Path("out.csv").read_text() == ",x,class\ns1,1.5,a\ns2,2.5,\n"
