"""The table that comes out is the table that went in, plus the added columns."""

import csv
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from llgc_repro.errors import InputError
from llgc_repro.tables import write
from llgc_repro.tables.load import load_dataset
from llgc_repro.tables.source import Source
from llgc_repro.tables.write import check_writable, write_table

ADDED = {"predicted": ["+1", "=B"], "confidence": [1.0, 0.75], "unreached": [False, True]}
MESSY = """Títle
id;x;long;note;class
007;1.234,5;12345678901234567890;=1+1;+1
008;0,12345678901234567;NA;#N/A;
"""


def load(path, text=None, **options):
    if text:
        path.write_text(text, encoding="utf-8")
    return load_dataset(Source(path=path, **options))


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_csv_keeps_every_value(tmp_path):
    write_table(load(tmp_path / "in.csv", MESSY), ADDED, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (
        b"id,x,long,note,class,predicted,confidence,unreached\n"
        b"007,1234.5,12345678901234567890,=1+1,+1,+1,1,False\n"
        b"008,0.12345678901234567,NA,#N/A,,=B,0.75,True\n"
    )


def test_workbook_keeps_every_value_and_has_no_formula(tmp_path):
    write_table(load(tmp_path / "in.csv", MESSY), ADDED, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [
        ("007", 1234.5, "12345678901234567890", "=1+1", "+1", "+1", 1, False),
        ("008", 0.12345678901234567, "NA", "#N/A", None, "=B", 0.75, True),
    ]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n", "b"}


def test_only_columns_used_as_numbers_are_rewritten(tmp_path):
    text = "x;ip;ver;code;class\n1,50;10.100.200.100;3,10;1.10;a\n2,5;10.100.200.101;1,2;7;\n"
    dataset = load(tmp_path / "in.csv", text, drop=["ip", "ver", "code"])
    write_table(dataset, {}, tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[1] == ["1.50", "10.100.200.100", "3,10", "1.10", "a"]
    write_table(dataset, {}, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1:] == [
        (1.5, "10.100.200.100", "3,10", "1.10", "a"),
        (2.5, "10.100.200.101", "1,2", 7, None),
    ]


def test_a_workbook_keeps_its_types(tmp_path):
    rows = [("x", "day", "ok", "class")]
    rows += [(0.5, datetime(2024, 1, 2), True, "a"), (2, datetime(2024, 1, 2, 3, 4), False, None)]
    rows += [("3", "2024-01-02", "TRUE", "1.10"), (3, "12E3", "1e5", "7"), (4, 7, None, "a")]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_table(load(tmp_path / "in.xlsx"), {}, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('aé猫0 ,;"\r\n\t=#', max_size=6), min_size=1, max_size=5))
def test_any_text_survives(tmp_path_factory, notes):
    folder = tmp_path_factory.getbasetemp()
    rows = [
        ["x", "note", "class"],
        *([f"{at}.50", f"n{note}", "a"] for at, note in enumerate(notes)),
    ]
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    write_table(load(folder / "in.csv"), {}, folder / "out.csv")
    assert read_csv(folder / "out.csv") == rows


def test_rows_stay_in_step_across_blocks(tmp_path):
    values = np.random.default_rng(0).normal(size=(1200, 60))
    np.savetxt(tmp_path / "in.txt", values)
    dataset = load(tmp_path / "in.txt")
    assert dataset.table.block_rows < len(values) / 2
    write_table(dataset, {"copy": values[:, 0]}, tmp_path / "out.csv")
    written = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written, np.column_stack([values, values[:, 0]]))
    assert float(dataset.cells([1100])[0][7]) == values[1100, 7]


@pytest.mark.parametrize("own", ["y", "Confidence", "predicted"])
def test_output_fed_back(tmp_path, own):
    first = load(tmp_path / "in.csv", f"x,{own},class\n1.5,8,a\n2.5,9,\n")
    names = write_table(first, ADDED, tmp_path / "once.csv")
    assert names == [name + ("" if own == "y" else "_2") for name in ADDED]
    second = load(tmp_path / "once.csv")
    assert second.checksum == first.checksum
    assert second.feature_names == ("x", own)
    write_table(second, ADDED, tmp_path / "twice.csv")
    assert read_csv(tmp_path / "twice.csv") == read_csv(tmp_path / "once.csv")
    assert read_csv(tmp_path / "twice.csv")[1][:3] == ["1.5", "8", "a"]


@pytest.mark.parametrize(("width", "first_row"), [(3, ["2", "0", "0", "a"]), (5000, ["1", "a"])])
def test_sparse_input(tmp_path, width, first_row):
    sparse.save_npz(tmp_path / "X.npz", 2 * sparse.eye_array(2, width, format="csr"))
    np.save(tmp_path / "y.npy", ["a", ""])
    write_table(load(tmp_path / "X.npz", label="y.npy"), {}, tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[1] == first_row


def test_refusals(tmp_path, monkeypatch):
    dataset = load(tmp_path / "in.csv", MESSY)
    monkeypatch.setattr(write, "_SHEET_ROWS", 2)
    for name, message in {"a.txt": "must end in", "no/a.csv": "folder", "a.xlsx": "2 rows"}.items():
        with pytest.raises(InputError, match=message):
            check_writable(dataset, tmp_path / name)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    dataset = load(tmp_path / "in.csv", MESSY.replace("=1+1", "\x07"))
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(InputError, match="control character"):
        write_table(dataset, ADDED, tmp_path / "out.xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.xlsx"}
