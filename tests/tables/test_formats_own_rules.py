"""What is read and written agrees with the rules of each format."""

import json
import re
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table as ExcelTable
from pyarrow import parquet

from llgc_repro.support.errors import InputError
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import as_table
from llgc_repro.tables.writing import check_output, write_table

ROWS = [["x", "y", "class"], [0.5, 3, "a"], [2, 1, None], [4, 7, "b"]]
ADDED = {"predicted": ["a", "b", "b"], "confidence": [1.0, 0.75, 1.0]}
OUT = Path("out.xlsx")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return read_table(Source(path=name))


def sheet_of(rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def saved(sheet, pattern="^$", replacement=""):
    """The sheet's table, after a change to the XML that openpyxl would not make."""
    sheet.parent.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile("in.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name).decode()))
    return read("in.xlsx")


def amended(table, **options):
    write_table(table, OUT, ADDED, **options)
    return openpyxl.load_workbook(OUT).active


def test_a_filter_is_widened_in_both_its_places():
    sheet = sheet_of(ROWS)
    sheet.title, sheet.auto_filter.ref = "Tom's & co", "A1:C4"
    sheet.parent.defined_names.add(DefinedName("mine", attr_text="'Tom''s & co'!$A$1:$C$4"))
    assert amended(saved(sheet)).auto_filter.ref == "A1:E4"
    with zipfile.ZipFile(OUT) as archive:
        assert re.findall(r"!\$A\$1:\$(.)", archive.read("xl/workbook.xml").decode()) == ["C", "E"]


def test_a_filter_of_whole_columns_is_widened():
    sheet = sheet_of(ROWS)
    sheet.auto_filter.ref = "A:C"
    assert amended(saved(sheet)).auto_filter.ref == "A:E"


def test_a_long_title_does_not_part_the_added_columns_from_a_table():
    sheet = sheet_of([["Survey", None, None, None, "May"], [], *ROWS])
    sheet.add_table(ExcelTable(displayName="Trees", ref="A3:C6"))
    assert check_output(saved(sheet), OUT) == []
    assert amended(saved(sheet)).tables["Trees"].ref == "A3:E6"
    sheet["E5"] = "a remark beside the table"
    assert "sorting would part them" in check_output(saved(sheet), OUT)[0]


def test_a_declared_total_is_no_label():
    sheet = sheet_of([*ROWS, ["Total", None, 2]])
    assert len(saved(sheet)) == 4
    sheet.add_table(ExcelTable(displayName="Trees", ref="A1:C5", totalsRowCount=1))
    assert saved(sheet).rows_left_out.tolist() == [5]


def test_a_row_of_autosums_is_a_total_but_a_sum_in_a_row_of_data_is_not():
    rows = [*ROWS[:3], ["North total", "=SUBTOTAL(9,B2:B3)"], [4, "=AVERAGE(B2:B3)", "b"]]
    assert saved(sheet_of(rows), "<v ?/>", "<v>2</v>").rows.tolist() == [2, 3, 5]


@pytest.mark.parametrize(("names", "fitted"), [(["site", "n", "owner"], 3), (ROWS[0], 4)])
def test_an_excel_table_below_is_left_out_unless_it_has_the_same_names(names, fitted):
    sheet = sheet_of([*ROWS, [], names, [5, 6, "Ann"]])
    sheet.add_table(ExcelTable(displayName="Sites", ref="A6:C7"))
    assert len(saved(sheet)) == fitted


def test_added_columns_are_not_hidden():
    sheet = sheet_of(ROWS)
    sheet.column_dimensions.group("C", "XFD", hidden=True)
    runs = amended(saved(sheet)).column_dimensions.values()
    assert [(run.min, run.max) for run in runs if run.hidden] == [(3, 3), (6, 16384)]


@pytest.mark.parametrize("before", ["", '<calcPr calcId="1" fullCalcOnLoad="0"/>'])
def test_new_labels_ask_for_recalculation(before):
    table = saved(sheet_of(ROWS), "<calcPr.*?>", before)
    amended(table, label=2, answers={1: "b"})
    with zipfile.ZipFile(OUT) as archive:
        ending = archive.read("xl/workbook.xml").decode().partition("<definedNames")[2]
    assert re.findall(r'fullCalcOnLoad="(\w+)"', ending) == ["1"]


def test_a_row_in_which_only_some_cells_state_their_place():
    table = saved(sheet_of(ROWS), ' r="[BC]3"', "")
    rows = list(amended(table, label=2, answers={1: "b"}).values)
    assert rows[2] == (2, 1, "b", "b", 0.75)
    table = saved(sheet_of(ROWS), ' r="[BC]2"', "")
    assert list(amended(table, label=1, answers={0: "9"}).values)[1] == (0.5, 9, "a", "a", 1)


def test_errors_are_gaps_and_dates_are_told_from_text():
    table = saved(
        sheet_of([["day", "x", "class"], [date(2024, 1, 2), 1, "#REF!"], ["13/01/2024", 2, "a"]])
    )
    assert table.columns[2].known == {"a": 1}
    assert table.columns[0].values == [date(2024, 1, 2), "13/01/2024"]


def test_a_date_before_1900_is_no_time_of_day():
    sheet = sheet_of([["day", "at", "class"], [datetime(1850, 3, 1, 6), time(0), "a"]])
    assert saved(sheet).cells([0]) == [["1850-03-01 06:00:00", "00:00:00", "a"]]


def test_a_new_workbook_holds_early_dates_and_any_character():
    cells = [
        date(1850, 3, 1),
        datetime(1899, 12, 31, 5),
        "Order_x0020_Date",
        "\uffff\x07\r",
        10**18 + 1,
    ]
    write_table(as_table({"cell": cells, "class": [Decimal("1.5")] * 5}), OUT)
    table = read(OUT)
    assert table.texts(0) == list(map(str, cells))
    assert table.columns[1].values == [1.5] * 5


def test_a_sheet_to_fill_in():
    table = as_table({"id": [10**18 + 1], "text": ["long " * 99]})
    write_table(table, OUT, {"class": [None]}, rows=np.array([0]), choices=["a, b", "=1/2"])
    book = openpyxl.load_workbook(OUT)
    sheet, (rule,) = book.active, book.active.data_validations.dataValidation
    assert (sheet["A2"].value, sheet["B2"].alignment.wrap_text) == (str(10**18 + 1), True)
    assert (rule.type, rule.showErrorMessage, str(rule.sqref)) == ("list", False, "C2")
    name, cells = rule.formula1.split("!")
    assert [(cell.value, cell.data_type) for (cell,) in book[name][cells]] == [
        ("a, b", "s"),
        ("=1/2", "s"),
    ]
    assert read(OUT).names == ["id", "text", "class"]


def test_json_has_no_infinity_or_nan():
    table = as_table({"x": [np.inf, np.nan], "v": [[1.0, np.nan], [-np.inf, 2.0]]})
    write_table(table, Path("out.jsonl"))
    lines = Path("out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [
        {"x": "inf", "v": [1, None]},
        {"x": None, "v": ["-inf", 2]},
    ]


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl", ".xlsx"])
def test_arrows_rarer_types(suffix):
    columns = {
        "view": pa.array(["a", None], pa.string_view()),
        "views": pa.array([["a"], []], pa.list_(pa.string_view())),
        "far": pa.array([3_000_000, 0], pa.date32()),
        "later": pa.array([3 * 10**14, None], pa.timestamp("ms")),
    }
    parquet.write_table(pa.table(columns), "in.parquet")
    out = Path(f"out{suffix}")
    write_table(read("in.parquet"), out, rows=np.array([0, 1]))
    assert read(out).cells([0])[0][:3] == ["a", '["a"]', "10183-09-21"]
    assert suffix != ".parquet" or parquet.read_table(out).equals(parquet.read_table("in.parquet"))


def test_categories_keep_their_order_and_unused_levels():
    sizes = ["small", "medium", "large"]
    pd.DataFrame({"class": pd.Categorical(["large", None], sizes, ordered=True)}).to_parquet(
        "a.parquet"
    )
    pl.DataFrame({"class": pl.Series(["large", None], dtype=pl.Enum(sizes))}).write_parquet(
        "b.parquet"
    )
    out = Path("out.parquet")
    for answer, levels in (("small", sizes), ("huge", [*sizes, "huge"])):
        write_table(read("a.parquet"), out, label=0, answers={1: answer})
        expected = pd.Categorical(["large", answer], levels, ordered=True)
        pd.testing.assert_extension_array_equal(pd.read_parquet(out)["class"].array, expected)
        write_table(read("b.parquet"), out, label=0, answers={1: answer})
        assert pl.read_parquet(out)["class"].to_list() == ["large", answer]
        assert answer == "huge" or pl.read_parquet(out).schema["class"] == pl.Enum(sizes)


def test_polars_widest_integers():
    frame = pl.DataFrame(
        {"id": [2**100, None], "n": [1, 2], "class": ["a", None]},
        {"id": pl.Int128, "n": pl.Int128, "class": pl.Enum(["b", "a"])},
    )
    assert as_table(frame).texts(0) == [str(2**100), ""]
    frame.write_parquet("in.parquet")
    write_table(read("in.parquet"), Path("out.parquet"), {"new": [0.5, 1]})
    written = pl.read_parquet("out.parquet").drop("new")
    assert written.equals(frame) and written.schema == frame.schema


def test_vectors_arrive_as_vectors_and_go_back_whole():
    vectors = [[0.1, 2.0], None, [3.0, 4.0]]
    frame = pd.DataFrame({"v": [cell and np.array(cell) for cell in vectors]})
    frame.to_parquet("in.parquet")
    frame.to_json("in.jsonl", orient="records", lines=True)
    for table in (
        read("in.parquet"),
        read("in.jsonl"),
        as_table(frame),
        as_table(pl.DataFrame({"v": vectors})),
    ):
        np.testing.assert_array_equal(table.columns[0].vectors, [[0.1, 2], [np.nan] * 2, [3, 4]])
        for name in ("out.parquet", "out.jsonl"):
            write_table(table, Path(name))
            assert read(name).columns[0].values == vectors
    assert as_table({"v": [[1], [2, 3]]}).columns[0].vectors is None


def test_arff_declares_dates_and_values():
    head = "@attribute day date \"dd/MM/yyyy 'at' HH:mm\"\n@attribute c {none,NA}\n@data\n"
    Path("in.arff").write_text(head + "'01/02/2024 at 13:05',none\n?,NA\n?,?\n")
    day, category = read("in.arff").columns
    assert day.values == [datetime(2024, 2, 1, 13, 5), None, None]
    assert category.known == {"none": 1, "NA": 1}
    Path("in.arff").write_text(head + "2024-02-01,none\n")
    with pytest.raises(InputError, match="'2024-02-01' on row 4 is not a date like"):
        read("in.arff")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("papers.ris", b"TY  - JOUR\nER  -\n"),
        ("papers.txt", b"\xef\xbb\xbfTY  - JOUR\r\nER  -\r\n"),
        ("train-images-idx3-ubyte", b"\0\0\x08\x03" + bytes(20)),
        ("cells.h5ad", b"\x89HDF\r\n"),
        ("trees.sas7bdat", bytes(12) + b"\xc2\xea"),
        ("trees.RData", b"RDX3\nX\n\0\0\0\3"),
        ("cells.loom", b"\x89HDF\r\n"),
    ],
)
def test_other_formats_are_refused_as_such(name, data):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match="a format that is not read"):
        read(name)
