"""Users' files: each messy form gives the clean file's result, or a message with the cause."""

import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.support import limits
from llgc_repro.support.errors import InputError
from llgc_repro.support.threads import limit_threads
from llgc_repro.tables.reading import delimited, read_table
from llgc_repro.tables.source import Source

FEATURES = np.random.default_rng(0).integers(1, 900, (30, 3)) / 100
CLASSES = [0, 1, -1] * 10
LABELS = ["cat", "dog", "?"] * 10
ROWS = [[*row, label] for row, label in zip(FEATURES.tolist(), LABELS, strict=True)]
HEADER = "length,width,height,kind\n"
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = HEADER + BODY


@pytest.fixture
def load(tmp_path):
    def load(contents=None, name="table.csv", label="kind", **options):
        if contents is not None:
            data = contents.encode() if isinstance(contents, str) else contents
            (tmp_path / name).write_bytes(data)
        return load_dataset(Source(path=tmp_path / name, label=label, **options))

    return load


def assert_clean(dataset):
    np.testing.assert_array_equal(dataset.features, FEATURES)
    assert dataset.classes.tolist() == CLASSES


def with_column(name, values):
    lines = CLEAN.splitlines()
    return "".join(f"{value},{line}\n" for value, line in zip([name, *values], lines, strict=True))


def workbook(**sheets):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "uneven tabs": CLEAN.replace(",", "\t").replace("\tdog", "\t\tdog"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces, labels left out": CLEAN.replace(",", " ").replace("?", ""),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces and a title": "My table of all the cats and dogs\n" + CLEAN.replace(",", " "),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "stray spaces": CLEAN.replace(",", " , "),
    "a name like Parquet's start": CLEAN.replace("length", "PAR1"),
    "name case": HEADER.upper() + BODY,
    "titles": "Survey, 2024\n\nExported:,12,,\n" + CLEAN,
    "pairs above the names": "Site,North,,\nYear,2024,,\n" + CLEAN,
    "blank rows": CLEAN.replace("dog\n", "dog\n\n,,,\n"),
    "margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "units": HEADER + "cm,-,cm,\n" + BODY,
    "total": CLEAN + f"Total,{FEATURES[:, 1].sum():.2f},,\n\n,,,\n",
    "comments": "# made by hand\n" + CLEAN.replace("dog\n", "dog\n# checked\n"),
    "comments among spaces": CLEAN.replace(",", " ").replace("dog\n", "dog\n# batch 2 ends\n"),
    "repeated header": CLEAN.replace("dog\n", "dog\n" + HEADER, 1),
    "survey": HEADER
    + "How long?,How wide?,How high?,What?\n"
    + '"{""ImportId"":""Q""}",' * 3
    + "x\n"
    + BODY,
    "questions and units": HEADER + "How long?,How wide?,How high?,What?\ncm,cm,cm,\n" + BODY,
    "quotes after spaces": CLEAN.replace("cat", ' "cat"'),
    "numpy header": "# " + CLEAN.replace(",", " "),
    "numbers as names": "400,410,420,kind\n" + BODY,
    "row names": HEADER + "".join(f'"r{at}",{line}\n' for at, line in enumerate(BODY.split())),
    "full-width digits": CLEAN.replace("1", "１").replace(".", "．"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("label", ["Kind", -1])
def test_forms_of_one_table(load, form, label):
    if form == "numbers as names" and label == -1:
        with pytest.raises(InputError, match=r"line 1 has '400, 410.*--header 1"):
            load(FORMS[form], label=label)
        assert_clean(load(FORMS[form], label=label, header=1))
    else:
        assert_clean(load(FORMS[form], label=label))


@pytest.mark.parametrize("top", ["", "Animals\n", "0,1,2,3\n"])
def test_no_names(load, top):
    assert_clean(load(top + BODY, label=4))


@pytest.mark.parametrize(
    ("encoding", "names", "options"),
    [
        ("cp1252", ("café", "thé"), {}),
        ("utf-32", ("一", "b"), {}),
        ("gbk", ("良性", "恶性"), {}),
        ("utf-8", ("Doë Sîfö-Fiçrümâ", "b"), {}),
        ("utf-8", ("Łódź", "b"), {}),
        ("utf-8", ("✅", "👨‍🔧"), {}),
        ("cp1251", ("кошка", "собака"), {"encoding": "cp1251"}),
    ],
)
def test_encodings(load, encoding, names, options):
    text = CLEAN.replace("cat", names[0]).replace("dog", names[1])
    assert load(text.encode(encoding), **options).class_names == names


def test_a_guessed_encoding_is_named_with_its_remedy(load):
    summary = load(CLEAN.replace("cat", "café").encode("cp1252")).summary
    assert "Decoded as cp1252; if names look wrong, give `--encoding NAME`" in summary


def test_lines_and_cells_are_the_files_own(load):
    dataset = load('Title\n\na,b,note,kind\n1,2,"two\nlines",x\n\n3,5.50,,y\n')
    assert [dataset.table.where(row) for row in (0, 1)] == ["row 4", "row 6 (line 7)"]
    assert dataset.table.cells([1]) == [["3", "5.50", "", "y"]]


NAMED = with_column("name", [f"p {number}" for number in range(30)])


def summary_row(name, statistic, label=""):
    return ",".join([name, *map(str, statistic(FEATURES, axis=0).round(2)), label]) + "\n"


@pytest.mark.parametrize(
    "footer",
    [
        summary_row("Total", np.sum),
        summary_row("合计", np.sum),
        summary_row("", np.sum),
        summary_row("All", np.sum),
        summary_row("", np.sum, "Total"),
        summary_row("Total", np.sum, "30"),
        "Total,,,,30\n",
        f",{FEATURES[:, 0].sum():.2f},{FEATURES[:, 1].mean():.2f},,30\n",
        summary_row("Total", lambda values, axis: values.sum(axis) + 0.03),  # of unrounded cells
    ],
)
@pytest.mark.parametrize("marks", [{}, {",": ";", ".": ","}])
def test_proven_totals_are_left_out(load, footer, marks):
    dataset = load((NAMED + footer).translate(str.maketrans(marks)))
    assert_clean(dataset)
    assert "Left out of the fit: row 32 (a total)" in dataset.summary


@pytest.mark.parametrize(
    "rows",
    [
        "Total,900,900,900,\n",
        summary_row("Mean", np.mean),
        summary_row("Max", np.max),
        "#,1,8,2,\n#,2,3,4,cat\n",
        "p 30,,,,\np 31,,,,\n",
        "p 30,0,0,0,\n",
        "Re: my parcel is late,,,,\n# checked,,,,\n",
        "Summary\nSource: our survey, 2024\nTotal,999\n",
        ",,,,cat\n",
    ],
)
def test_any_other_last_row_is_a_row(tmp_path, rows):
    (tmp_path / "a.csv").write_text(NAMED + rows)
    assert len(read_table(Source(path=tmp_path / "a.csv"))) == 30 + rows.count("\n")


def test_a_sum_of_a_few_cells_may_be_chance(load):
    assert len(load("x,y,kind\n1,2,a\n2,2,b\n3,4,\n").table) == 3


def test_the_centre_of_a_grid_is_not_its_mean(load):
    points = sorted(((x, y) for x in range(5) for y in range(5)), key=lambda at: at == (2, 2))
    assert len(load("x,y,kind\n" + "".join(f"{x},{y},a\n" for x, y in points)).table) == 25


def test_a_class_with_one_row_is_not_a_header(load):
    assert len(load(BODY.replace("cat", "cow", 1), label=-1).table) == 30


def labelled(labels):
    return "x,kind\n" + "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels))


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (None, {}, "table.csv: No such file"),
        ("", {}, "empty"),
        (HEADER, {}, "no rows"),
        (CLEAN, {"label": "knid"}, "Did you mean 'kind'"),
        (CLEAN, {"label": 9}, "1 to 4"),
        (CLEAN, {"label": "length"}, "does not look like classes"),
        (CLEAN.replace("width", "kind"), {}, "columns 2 and 4"),
        (CLEAN.replace("dog", "dog,1", 1), {}, "row 3 has 5 cells"),
        (CLEAN.replace(",dog", "", 1), {"label": 1, "keep": 1}, "row 3 has 3 cells"),
        (CLEAN.replace("dog", '"dog', 1), {}, "line 3 has a quotation mark"),
        (CLEAN + BODY * 4 + '1,2,3,"dog\n1,2,3,"cat"\n', {}, "line 152 has a quotation mark"),
        ('{"kind": 1}\n[1]', {"name": "a.jsonl"}, "line 2 is not an object"),
        ('{"kind": 1}\n{', {"name": "a.jsonl"}, "JSON on line 2"),
        (CLEAN, {"name": "a.parquet"}, "cannot be read as Parquet"),
        (CLEAN, {"name": "a.arff"}, "no rows under an @data"),
        ("x" + BODY, {"label": 4}, "line 1 .* could be names or data"),
        (CLEAN.encode("utf-16"), {"encoding": "utf-8"}, "not utf-8 text"),
        ("it came late and wet,\nit was all very good,a\n", {"label": 2}, "names or data"),
        (CLEAN.encode("utf-16-le"), {}, "zero byte.*--encoding"),
        (CLEAN, {"drop": [1, 2, 3]}, "no column is left"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cannot be read as gzip"),
        (CLEAN, {"name": "table.xlsx"}, "cannot be read as a workbook"),
        (CLEAN, {"name": "table.mat"}, "cannot be read as a MATLAB"),
        (CLEAN, {"name": "table.pkl"}, "not read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_messages(load, contents, options, message):
    with pytest.raises(InputError, match=message):
        load(contents, **options)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('ab01 .,;"#?\n\t-', max_size=40), st.sampled_from([None, 1, -1, "a"]))
def test_any_text_gives_finite_features_or_a_message(tmp_path_factory, text, label):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        dataset = load_dataset(Source(path=path, label=label, encoding="utf-8"))
    except InputError:
        return
    assert np.isfinite(dataset.features.sum())
    assert dataset.features.shape[0] == len(dataset.classes) == len(dataset.table)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_LINE_CHARACTERS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="limit"):
        load(CLEAN)


def test_decompression_bombs(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    zeros, archive = bytes(10**6), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("X.npy", zeros)
    files = {
        "a.gz": gzip.compress(zeros),
        "a.xlsx": archive.getvalue(),
        "a.npz": archive.getvalue(),
    }
    for name, data in files.items():
        with pytest.raises(InputError, match="unpacks to more than"):
            load(data, name)


def test_workbooks(load):
    table = [["Survey"], [], [None, *HEADER.strip().split(",")], *([None, *row] for row in ROWS)]
    dataset = load(workbook(notes=[["Read me"]], data=table), "a.xlsx")
    assert_clean(dataset)
    assert dataset.table.rows[0] == 4
    with pytest.raises(InputError, match="--sheet"):
        load(workbook(old=table[:9], new=table), "a.xlsx")
    assert_clean(load(name="a.xlsx", sheet="NEW"))


def test_a_formula_needs_a_saved_value(load):
    unsaved = workbook(data=[["x", "y", "kind"], [1.5, 2, "a"], [2.5, "=A3*2", "b"]])
    with pytest.raises(InputError, match="B3 has a formula with no saved value"):
        load(unsaved, "a.xlsx")
    for cell, value in {"><f>A3*2</f><v>5</v>": 5, ' t="str"><f>""</f><v></v>': 2}.items():
        saved = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(unsaved)) as old, zipfile.ZipFile(saved, "w") as new:
            for name in old.namelist():
                text = re.sub('r="B3".*?</c>', f'r="B3"{cell}</c>', old.read(name).decode())
                new.writestr(name, text)
        assert load(saved.getvalue(), "a.xlsx").features[1, 1] == value


def test_arff(load):
    head = "% pets\n@relation r\n@attribute a real\n@attribute 'b c' numeric\n@attribute d real\n"
    head += "@attribute kind {cat,dog}\n@data\n"
    dataset = load(head + BODY, "a.arff")
    assert_clean(dataset)
    assert dataset.table.rows[0] == 8
    assert load(head + "{0 1.5,3 dog}\n{1 2}\n", "a.arff").features.tolist() == [
        [1.5, 0, 0],
        [0, 2, 0],
    ]
    coded = load(head.replace("d real", "d {1,2,3}") + "1,2,1,cat\n4,4,3,dog\n", "a.arff")
    assert coded.encoder.roles == {"a": "numbers", "b c": "numbers", "d": "categories"}
    with pytest.raises(InputError, match="'cow' on row 9"):
        load(head + BODY.replace("dog", "cow"), "a.arff")


def test_dense_arrays(load, tmp_path):
    numbers = np.array([1, 2, np.nan] * 10)
    np.save(tmp_path / "joined.npy", np.column_stack([FEATURES, numbers]))
    np.save(tmp_path / "X.npy", FEATURES.reshape(30, 3, 1))
    np.save(tmp_path / "y.npy", LABELS)
    np.savez(tmp_path / "both.npz", data=FEATURES, y=np.array(LABELS, dtype=bytes))
    savemat(tmp_path / "both.mat", {"fea": FEATURES.T, "gnd": numbers})
    savemat(tmp_path / "cells.mat", {"X": FEATURES, "kind": np.array(LABELS, dtype=object)})
    labels = {"joined.npy": -1, "X.npy": "y.npy", "both.npz": "Y", "both.mat": None}
    for name, label in (labels | {"cells.mat": "kind"}).items():
        dataset = load(name=name, label=label)
        assert_clean(dataset)
        assert dataset.checksum == load(CLEAN).checksum
    assert load(CLEAN.replace("dog", "cat", 1)).checksum != dataset.checksum


def test_sparse_arrays_stay_sparse(load, tmp_path):
    matrix = sparse.random_array((30, 200_000), density=1e-4, rng=0, format="csc")
    sparse.save_npz(tmp_path / "X.npz", matrix)
    np.save(tmp_path / "y.npy", LABELS)
    savemat(tmp_path / "both.mat", {"X": matrix, "y": LABELS})
    for dataset in (load(name="X.npz", label="y.npy"), load(name="both.mat", label="y")):
        assert isinstance(dataset.features, sparse.csr_array)
        assert (dataset.features != matrix).nnz == 0
        assert dataset.classes.tolist() == CLASSES


def test_bad_arrays(load, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}, 1]], dtype=object))
    np.savez(tmp_path / "short.npz", X=FEATURES, y=LABELS[:7])
    np.savez(tmp_path / "two.npz", a=FEATURES, b=FEATURES, y=LABELS)
    savemat(tmp_path / "nan.mat", {"X": sparse.csr_array([[0, 1], [np.nan, 0]]), "y": [1, 2]})
    messages = {"objects.npy": "never unpickled", "short.npz": "7 labels for 30 rows"}
    for name, message in (messages | {"two.npz": "--sheet", "nan.mat": "row 2"}).items():
        with pytest.raises(InputError, match=message):
            load(name=name, label="y")


def test_a_structured_array(load, tmp_path):
    array = np.zeros(30, [("size", float, 3), ("kind", "U3")])
    array["size"], array["kind"] = FEATURES, LABELS
    np.save(tmp_path / "a.npy", array)
    assert_clean(load(name="a.npy"))


def test_a_matlab_object_is_passed_over(load, tmp_path):
    def element(kind, data):
        return np.array([kind, len(data)], "<u4").tobytes() + data + bytes(-len(data) % 8)

    savemat(tmp_path / "a.mat", {"X": FEATURES, "kind": LABELS, "settings": {"k": 3}})
    opaque = element(6, np.array([17, 0], "<u4").tobytes())
    opaque += b"".join(element(1, name) for name in (b"note", b"MCOS", b"string"))
    data = (tmp_path / "a.mat").read_bytes()
    assert_clean(load(data[:128] + element(14, opaque + element(14, b"")) + data[128:], "a.mat"))


def test_arff_as_weka_reads_it(load):
    names = "".join(f"@ATTRIBUTE\t{name} integer % cm\n" for name in "abc")
    head = f"@relation r\n{names}@attribute kind{{'cat', dog}}\n@data\n"
    assert_clean(load(head + BODY.replace(",", "\t").replace("\n", ", {2} % seen\n"), "a.arff"))


def test_a_row_of_gaps_under_the_header_is_data(load):
    assert len(load(HEADER + "-,-,-,\nlow,low,low,cat\n" + BODY).table) == 32


@pytest.mark.parametrize(
    "row", ["pending,refused,pending,", "<5,<1,<2,", "ND,ND,ND,cow", "5 cm,7 cm,2 cm,"]
)
def test_results_in_words_under_the_header_are_no_units(load, row):
    assert len(load(f"{HEADER}{row}\n{BODY}").table) == 31


def test_a_first_row_with_only_its_name_is_asked_about(load):
    with pytest.raises(InputError, match="line 1 has 'birch"):
        load("birch,,,,\n" + NAMED.partition("\n")[2], label=-1)
    assert len(load(label=-1, header=0).table) == 31


def test_names_and_rows_that_start_with_a_hash(load):
    assert load("# of rings," + CLEAN.partition(",")[2]).table.names[0] == "# of rings"
    assert len(load("post,kind\n#win a prize,\n# 1 fan,\nhello,a\nbye,b\n").table) == 4


def test_one_column_of_sentences(load):
    lines = [f"it was {'very ' * at}good, all in all"[: 20 + at] for at in range(30)]
    text = "review\n" + "".join(f'"{line}"\n' for line in lines)
    assert load(text, label=None).table.texts(0) == lines


@given(st.lists(st.lists(st.text('a1 ,"é', max_size=4), min_size=3, max_size=3), max_size=6))
def test_arrow_and_the_csv_module_agree(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "both.csv"
    pd.DataFrame(rows, columns=["x", "y", "class"]).to_csv(path, index=False)
    path.write_bytes(path.read_bytes() + b"1,2,3\n" * 3)
    source = Source(path=path, header=1, separator=",")
    quick = read_table(source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_read_regular", lambda *_: None)
        slow = read_table(source)
    assert quick.rows.tolist() == slow.rows.tolist()
    assert quick.cells(range(len(quick))) == slow.cells(range(len(slow)))


def open_document(rows, merged=""):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value is None:
            return "<table:covered-table-cell/>"
        span = ' table:number-rows-spanned="2"' if value == merged else ""
        start = f'<table:table-cell{span} office:value-type="string">'
        return f"{start}<text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


def test_other_formats_and_standard_input(load, monkeypatch):
    names = HEADER.strip().split(",")
    book, old_excel = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for (row, column), value in np.ndenumerate(np.array([names, *ROWS], dtype=object)):
        sheet.write(row, column, value)
    book.save(old_excel)
    records = "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in ROWS)
    files = {
        "a.csv": CLEAN.encode(),
        "a.parquet": pd.DataFrame(ROWS, columns=names).to_parquet(),
        "a.jsonl": records.encode(),
        "a.xls": old_excel.getvalue(),
        "a.ods": open_document([names, *ROWS]),
        "a.xlsx": workbook(data=[names, *ROWS]),
    }
    for name, data in files.items():
        assert_clean(load(data, name))
        assert_clean(load(data, "misnamed.txt"))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert_clean(load_dataset(Source(path="-", label="kind")))


def test_merged_cells_and_escapes(load):
    book, data = openpyxl.Workbook(), io.BytesIO()
    rows = [["Survey"], ["site", "x", "y", "kind"], ["north", 1.5, 2, "a"], [None, 2.5, None, "b"]]
    for row in [*rows, ["so_x000D_uth", 3, 4, "a"], [], ["Source: our own survey"]]:
        book.active.append(row)
    for cells in ("A1:D1", "A3:A4", "B4:C4", "A7:D7"):
        book.active.merge_cells(cells)
    book.save(data)
    assert load(data.getvalue(), "a.xlsx").table.cells([1, 2]) == [
        ["north", "2.5", "2.5", "b"],
        ["so\ruth", "3", "4", "a"],
    ]
    rows = [["site", "x", "kind"], ["north", 1.5, "a"], [None, 2.5, "b"]]
    assert load(open_document(rows, merged="north"), "a.ods").table.texts(0) == ["north"] * 2


def test_zeros_saved_for_formulas_that_await_calculation(load):
    unsaved = workbook(data=[["x", "y", "kind"], [1.5, 2, "a"], [2.5, "=A3*2", "b"]])
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(unsaved)) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(name)))
    with pytest.raises(InputError, match="B3 has a formula with no saved value"):
        load(saved.getvalue(), "a.xlsx")


def test_a_stray_cell_in_the_far_corner_is_refused(load):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "kind", 1
    book.save(data)
    with pytest.raises(InputError, match="stray cells"):
        load(data.getvalue(), "a.xlsx")


def test_the_centre_point_of_a_design_is_data(load):
    corners = "".join(f"{x},{y},a\n" for x in (10, 20) for y in (100, 200)) * 3
    assert len(load(f"x,y,kind\n{corners}15,150,\n").table) == 13


@pytest.mark.parametrize("last", ["red,big\n", "red,big,old,a,b\n", ",,,,late\n"])
def test_a_last_row_of_another_width_is_no_note(load, last):
    with pytest.raises(InputError, match="row 10 has"):
        load("cap,size,age,kind\n" + "red,big,old,a\ntan,small,new,b\n" * 4 + last)


@pytest.mark.parametrize("below", ["Which cap?,Is it odd?,Your verdict\n", ""])
def test_questions_above_answers_in_words(load, below):
    assert len(load("cap,odd,kind\n" + below + "red,yes,a\ntan,no,b\n" * 5).table) == 10
    pairs = "".join(f"Why {at}?,How {at}?,{at or ''}\n" for at in range(5))
    assert len(load("first,second,kind\n" + pairs).table) == 5


def test_the_types_and_flags_of_orange_are_rows(load):
    dataset = load(HEADER + "continuous,continuous,continuous,discrete\n,,,class\n" + BODY)
    assert dataset.table.rows.tolist() == list(range(2, 34))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (",Size,Size,Name\n" + CLEAN, 2),
        ("Site,North\nYear,2024\n\n" + labelled("ab" * 10), 4),
        ("2019,2020,2021,kind\n" + BODY, 1),
    ],
)
def test_a_header_in_doubt_is_settled_by_its_line_or_the_labels_name(load, text, line):
    with pytest.raises(InputError, match=f"line {line} has .* names or data.*--header {line}"):
        load(text, label=-1)
    for options in ({"label": -1, "header": line}, {"label": "kind"}):
        assert load(text, **options).table.rows[0] == line + 1


def test_a_word_that_is_called_like_the_label_column_is_no_header(load):
    assert len(load("word\nschool\npupil\nclass\nlesson\n", label=None).table) == 4


def test_an_index_beside_one_column_of_text(load):
    frame = pd.DataFrame({"review": [f"it was {'very ' * at}good" for at in range(20)]})
    assert load(frame.to_csv(), label=None).table.header == ["", "review"]
    with pytest.raises(InputError, match="line 1 has 'review'"):  # R's short header, or a title
        load(frame.to_csv(index_label=False), label=None)
    assert load(label=None, header=1).table.header == ["", "review"]


def test_joined_files_have_a_byte_order_mark_each(load):
    assert len(load(CLEAN.encode("utf-8-sig") * 2).table) == 60


def test_threads_read_the_same(load):
    text = HEADER + BODY * 5_000
    with limit_threads(1):
        alone = load(text)
    with limit_threads(2):
        assert load(text).checksum == alone.checksum


def test_words_far_down_a_narrow_table_are_no_header(load):
    text = labelled("ab" * 10)
    assert len(load("Year,2024\n" + text).table) == 20
    with pytest.raises(InputError, match="row 21 has 3 cells"):
        load(text.partition("\n")[2] + "one,too,many\n", label=2)
