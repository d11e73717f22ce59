"""The table that comes out is the table that went in, plus the added columns."""

import csv
import json
import re
import stat
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table as ExcelTable
from scipy import sparse

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.support.errors import InputError
from llgc_repro.tables import writing
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import as_text, disarmed
from llgc_repro.tables.writing import check_output, write_table

ADDED = {"predicted": ["+1", "=B"], "confidence": [1.0, 0.75], "unreached": [False, True]}
MESSY = """Títle
id;x;long;note;class
007;1.234,5;12345678901234567890;=1+1;+1
008;0,12345678901234567;NA;#N/A;
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, text=None, **options):
    if text:
        Path(name).write_bytes(text.encode())
    return read_table(Source(path=name, **options))


def read_csv(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def values(name):
    return list(openpyxl.load_workbook(name).worksheets[0].values)


def parts(name):
    with zipfile.ZipFile(name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def test_csv_keeps_every_cell_and_runs_none():
    write_table(read("in.csv", MESSY), Path("out.csv"), ADDED)
    assert Path("out.csv").read_bytes() == (
        b"id,x,long,note,class,predicted,confidence,unreached\n"
        b'007,"1.234,5",12345678901234567890,\'=1+1,+1,+1,1,False\n'
        b'008,"0,12345678901234567",NA,#N/A,,\'=B,0.75,True\n'
    )


def test_a_class_like_a_formula_reads_back_the_same():
    names = ("=1+1", "-1", "+", "@home", "-2+3", "+SUM(1)")
    table = read("in.csv", "x,class\n" + "".join(f"0.5,{name}\n" for name in names))
    write_table(table, Path("out.csv"))
    assert [row[1] for row in read_csv("out.csv")[1:]] == ["'=1+1", *names[1:-1], "'+SUM(1)"]
    assert load_dataset(Source(path="out.csv")).class_names == names


def test_a_new_workbook_changes_no_cell():
    text = "x,price,version,code,class\n11.0,1.50,1.10,2E3,=1+1\n2.25,2.25,1.1,7,\n"
    write_table(read("in.csv", text), Path("out.xlsx"))
    assert values("out.xlsx")[1:] == [
        (11, 1.5, "1.10", "2E3", "=1+1"),
        (2.25, 2.25, "1.1", "7", None),
    ]
    write_table(read("gaps.csv", "x,class\n1.5,a\nNA,b\n"), Path("gaps.xlsx"))
    assert values("gaps.xlsx")[1:] == [(1.5, "a"), ("NA", "b")]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["B2"].number_format, sheet["E2"].data_type) == ("0.00", "s")


CELLS = st.text("aé猫 ,;\"'\n\t=#-", max_size=5) | st.sampled_from(
    ["", "NA", "007", "1.10", "1.1", "2E3", "1,3", "-1", "12%", "Max", "Total", "1" * 20, "TRUE"]
)


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["in.csv", "out.csv", "out.xlsx", "out.parquet", "out.jsonl"]),
)
def test_each_cell_of_the_input_is_in_the_output(tmp_path_factory, rows, separator, name):
    folder = tmp_path_factory.mktemp("cells")
    rows = [["a", "x", "b", "class"], *([a, f"{at}.5", b, "c"] for at, (a, b) in enumerate(rows))]
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    out = folder / name
    write_table(read(folder / "in.csv"), out, {"new": np.arange(len(rows) - 1)})
    if out.suffix == ".csv":
        found, rows = (
            read_csv(out),
            [[disarmed(cell, was_csv=True) for cell in row] for row in rows],
        )
    elif out.suffix == ".xlsx":
        found = values(out)
    else:
        lines = out.read_bytes().splitlines()
        records = (
            pd.read_parquet(out).to_dict("records") if "par" in name else map(json.loads, lines)
        )
        found = [rows[0] + ["new"], *(record.values() for record in records)]
    for row, (*cells, _) in zip(rows, found, strict=True):
        for given_text, cell in zip(row, cells, strict=True):
            assert as_text(cell) == given_text or (given_text, cell) == ("1.10", 1.1)


@pytest.fixture
def survey():
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [["Survey"], [None, "x", "day", "class"], [None, 0.5, datetime(2024, 1, 2), "a"]]
    for row in [*rows, [None, 2, datetime(2024, 1, 3)], [None, "=SUM(B3:B4)", "Total"]]:
        sheet.append(row)
    sheet["D2"].font, sheet.column_dimensions["C"].width = Font(bold=True), 31
    sheet.add_table(ExcelTable(displayName="Trees", ref="B2:D4"))
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 3, 2, 4))
    sheet.add_chart(chart, "K2")
    book.create_sheet("Notes")["A1"] = "Measured in May"
    book.save("in.xlsx")
    return read("in.xlsx")


def test_a_workbook_comes_back_whole(survey):
    assert check_output(survey, Path("in.xlsx")) == []
    write_table(survey, Path("out.xlsx"), ADDED, label=2, answers={1: "<b> & _x0041_"})
    before, after = parts("in.xlsx"), parts("out.xlsx")
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/tables/table1.xml", "xl/workbook.xml"}
    rows = values("out.xlsx")
    assert [row[:3] for row in rows] == [row[:3] for row in values("in.xlsx")]
    assert [row[4:] for row in rows[1:4]] == [tuple(ADDED), *zip(*ADDED.values(), strict=True)]
    assert read("out.xlsx").texts(2) == ["a", "<b> & _x0041_"]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert sheet["G2"].font.bold and sheet.column_dimensions["C"].width == 31
    assert sheet["E4"].data_type == "s"
    assert (sheet.tables["Trees"].ref, sheet.tables["Trees"].column_names[3:]) == (
        "B2:G4",
        [*ADDED],
    )


def test_merged_names_and_blank_ranges_survive_two_runs():
    book = openpyxl.Workbook()
    for row in (["x", "y", "class"], ["cm", "kg"], [0.5, 3, "a"], [2, 1, "b"]):
        book.active.append(row)
    for cells in ("C1:C2", "D3:D4"):
        book.active.merge_cells(cells)
    book.save("in.xlsx")
    for _ in range(2):
        write_table(read("in.xlsx"), Path("in.xlsx"), ADDED)
        assert values("in.xlsx")[0] == ("x", "y", "class", None, *ADDED)


def test_a_sheet_with_prefixes_and_no_cell_references():
    pd.DataFrame({"x": [0.5, 2], "class": ["a", "b"]}).to_excel("plain.xlsx", index=False)
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for name, data in parts("plain.xlsx").items():
            if "worksheets/" in name:
                data = re.sub(rb' r="\w+"', b"", data).replace(b"xmlns=", b"xmlns:x=")
                data = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", data)
            archive.writestr(name, data)
    write_table(read("in.xlsx"), Path("out.xlsx"), ADDED)
    assert values("out.xlsx")[2] == (2, "b", "=B", 0.75, True)


def test_a_class_is_a_number_in_a_workbook_only_if_it_reads_back(survey):
    write_table(survey, Path("out.xlsx"), {"a": ["1", "2"], "b": ["1.10", "2.20"]})
    assert values("out.xlsx")[2][4:] == (1, "1.10")


def test_an_input_is_not_replaced_by_less():
    book = openpyxl.Workbook()
    for row in ([1.5, 2, 1], [2.5, 3, 2], [3.5, 1, 1]):
        book.active.append(row)
    book.save("in.xlsx")
    table = read("in.xlsx")
    assert "other sheets" in check_output(table, Path("out.csv"))[0]
    with pytest.raises(InputError, match="never replaced"):
        write_table(table, Path("in.xlsx"))
    with pytest.raises(InputError, match="lacks the 1 row above"):
        write_table(read("in.csv", MESSY), Path("in.csv"))
    with pytest.raises(InputError, match="some of the rows"):
        write_table(read("in.csv", "x,class\n1.5,a\n"), Path("in.csv"), rows=np.array([0]))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
@pytest.mark.parametrize("own", ["y", "Confidence", "predicted"])
def test_output_fed_back(suffix, own):
    table = read("in.csv", f"x,{own},class\n1.5,8,a\n2.5,9,\n")
    once, twice = Path(f"once{suffix}"), Path(f"twice{suffix}")
    names = write_table(table, once, ADDED | {"runner_up": ["old", "old"]})
    assert names[:3] == [name + ("" if own == "y" else "_2") for name in ADDED]
    assert load_dataset(Source(path=once)).checksum == load_dataset(Source(path="in.csv")).checksum
    write_table(read(once), twice, ADDED | {"confidence": [0.5, 0.5]}, label=2, answers={1: "b"})
    (cells,) = read(twice).cells([1])
    assert cells[:3] + cells[4:5] == ["2.5", "9", "b", "0.5"]
    assert not any(cells[6:])


def test_typed_formats_keep_their_types():
    frame = pd.DataFrame({"x": np.float32([0.1, 2]), "code": ["12", "13"], "tags": [[1], []]})
    frame = frame.assign(day=pd.Timestamp(0, tz="UTC"), kind=pd.array([1, None])).set_axis([7, 3])
    frame.to_parquet("in.parquet")
    write_table(read("in.parquet"), Path("out.parquet"), ADDED, label=4, answers={1: "2"})
    expected = pd.read_parquet("in.parquet").fillna({"kind": 2}).assign(**ADDED)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)
    write_table(read("in.parquet"), Path("out.parquet"), label=4, answers={1: "new"})
    assert pd.read_parquet("out.parquet")["kind"].tolist() == ["1", "new"]
    record = {"id": 2**70, "code": "12", "deep": {"a": [1.0, None]}, "x": 1.0}
    write_table(read("in.jsonl", json.dumps(record)), Path("out.jsonl"), {"predicted": ["a"]})
    assert Path("out.jsonl").read_text() == json.dumps(record | {"predicted": "a"}) + "\n"


@pytest.mark.parametrize(("labels", "kind"), [([True, None], "boolean"), (["1", None], "string")])
def test_predictions_take_the_type_of_the_labels(labels, kind):
    pd.DataFrame({"class": pd.array(labels, kind)}).to_parquet("in.parquet")
    added = {"predicted": [str(labels[0])] * 2}
    write_table(read("in.parquet"), Path("out.parquet"), added, label=0)
    assert pd.read_parquet("out.parquet")["predicted"].tolist() == [labels[0]] * 2


def test_some_rows_to_standard_output(survey, capfdbinary):
    write_table(survey, Path("-"), {"row": [4, 3]}, rows=np.array([1, 0]))
    assert capfdbinary.readouterr().out == b"x,day,class,row\n2,2024-01-03,,4\n0.5,2024-01-02,a,3\n"


@pytest.mark.parametrize(("width", "first_row"), [(3, ["2", "0", "0", "a"]), (5000, ["1", "a"])])
def test_sparse_input(width, first_row):
    sparse.save_npz("X.npz", 2 * sparse.eye_array(2, width, format="csr"))
    np.save("y.npy", ["a", ""])
    write_table(read("X.npz", label="y.npy"), Path("out.csv"))
    assert read_csv("out.csv")[1] == first_row


def test_an_output_is_private_and_goes_through_a_link():
    table = read("in.csv", MESSY)
    Path("in.csv").chmod(0o600)
    Path("real.csv").write_text("old")
    Path("link.csv").symlink_to("real.csv")
    for name in ("new.csv", "link.csv"):
        write_table(table, Path(name))
        assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600
    assert Path("link.csv").is_symlink()
    assert read_csv("real.csv") == read_csv("new.csv")


def test_refusals(monkeypatch):
    table = read("in.csv", MESSY)
    monkeypatch.setattr(writing, "_SHEET_ROWS", 2)
    for name, message in {"a.txt": "must end in", "no/a.csv": "folder", "a.xlsx": "2 rows"}.items():
        with pytest.raises(InputError, match=message):
            check_output(table, Path(name))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    table = read("in.csv", MESSY.replace("=1+1", "x" * 40_000))
    Path("out.xlsx").write_text("old")
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(table, Path("out.xlsx"), ADDED)
    assert Path("out.xlsx").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.xlsx"}
