"""Numbers and classes, as files spell them."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.support.errors import InputError
from llgc_repro.tables.classes import read_classes
from llgc_repro.tables.frames import as_table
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


def labelled(labels):
    return "x,kind\n" + "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1.234,5", "2.000", "1 234,5"], [1234.5, 2000, 1234.5]),
        (["$1,200.50", "(3)", "−4"], [1200.5, -3, -4]),
        (["50%", "1e-3", ".5"], [0.5, 0.001, 0.5]),
        (["5.1 cm", "7 cm", "7cm"], [5.1, 7, 7]),
        (["1.5", "2,5", "1.125"], [1.5, 2.5, 1.125]),
    ],
)
def test_spellings_of_numbers(load, cells, expected):
    text = "x\tkind\n" + "".join(f"{cell}\ta\n" for cell in cells)
    assert load(text).features[:, 0].tolist() == expected


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.sampled_from(",. '"))
def test_grouped_numbers(tmp_path_factory, cents, group):
    marks = str.maketrans({",": group, ".": "," if group in ". " else "."})
    path = tmp_path_factory.getbasetemp() / "grouped.csv"
    path.write_text("x;class\n" + "".join(f"{n / 100:,.2f};a\n".translate(marks) for n in cents))
    dataset = load_dataset(Source(path=path, keep="x"))
    assert dataset.features[:, 0].tolist() == [n / 100 for n in cents]


def test_a_doubtful_mark_is_settled_by_other_columns_or_the_user(load):
    assert load("x;y;kind\n1.234;0,5;a\n950;2;b\n").features[0, 0] == 1234
    doubtful = "x;kind\n950;a\n1,234;b\n"
    with pytest.raises(InputError, match=r"'1,234' on row 3.*--decimal"):
        load(doubtful)
    assert load(doubtful, decimal=",").features[1, 0] == 1.234
    assert load(doubtful, decimal=".").features[1, 0] == 1234


@pytest.mark.parametrize("cell", ["", "?", "n/a", "#DIV/0!", "inf", "1e999", "5.l", "1_0"])
def test_a_gap_or_typo_takes_the_median(load, cell):
    dataset = load(with_column("x", [cell, *[1, 2, 9] * 9, 2, 2]))
    assert dataset.features.shape == (30, 4)
    assert dataset.features[0, 0] == 2
    assert "Filled 1 missing cell" in dataset.summary
    assert (f"{cell!r} on row 2" in dataset.summary) == (cell in ("inf", "1e999", "5.l", "1_0"))


def test_many_words_among_numbers_need_a_decision(load):
    text = with_column("x", [cell for at in range(10) for cell in (at + 0.5, at + 0.25, "low")])
    with pytest.raises(InputError, match=r"'low' on row 4"):
        load(text)
    assert load(text, keep="x").features[2, 0] == 4.875
    assert load(text, categorical="x").features.shape == (30, 24)


@pytest.mark.parametrize("typo", ["4 cn", "unknown", "40 mm"])
def test_a_typo_among_units(load, typo):
    dataset = load(with_column("x", [typo, *["1 cm", "2 cm", "9 cm"] * 9, "2 cm", "2cm"]))
    assert dataset.features[:4, 0].tolist() == [2, 1, 2, 9]
    assert f"{typo!r} on row 2" in dataset.summary


@pytest.mark.parametrize(
    "values",
    [
        ["1st"] * 28 + ["2nd", "3rd"],
        ["5 mg", "9 mg", "placebo"] * 10,
        ["AA", "Aa", "aa"] * 10,
        [2, 4, "more"] * 10,
    ],
)
def test_three_categories(load, values):
    assert load(with_column("x", values)).features.shape == (30, 6)


def test_commas_in_a_comma_separated_file_are_mentioned(load):
    assert "decimal mark in dims" in load(with_column("dims", ['"2,25"', '"1,3"'] * 15)).summary


def test_the_summary_lists_what_is_used(load):
    assert load("x,kind\n1.5,a\n").summary == (
        "Read 1 row from table.csv: 1 feature column, 1 label of 1 class in 'kind'.\n"
        "Used as numbers: x."
    )


def test_keep_and_drop(load):
    dataset = load(with_column("id", range(30)), keep="ID", drop=[2, "width"])
    assert list(dataset.encoder.roles) == ["id", "height"]
    dates = with_column("day", ["1970-01-03", "1970-01-05"] * 15)
    assert load(dates, keep="day").features[:2, 0].tolist() == [2, 4]


def test_positions_along_a_path_are_not_row_numbers(load):
    text = "x,y,kind\n" + "".join(f"{at},0,{label}\n" for at, label in enumerate(LABELS))
    assert load(text).features[:, 0].tolist() == list(range(30))


def test_a_table_of_words(load):
    dataset = load("cap,odd,kind\nred,yes,a\nRed,no,b\nblue,no,a\ntan,yes,b\n", label=3)
    assert dataset.features[:2].tolist() == [[0, 1, 0, 1], [0, 1, 0, 0]]


@pytest.mark.parametrize(
    ("labels", "names", "classes"),
    [
        (["NA", "None", "", "?"], ("NA", "None"), [0, 1, -1, -1]),
        (["-1", "-1", "-1", "+1"], ("-1", "+1"), [0, 0, 0, 1]),
        (["-1", "0", "1"], ("-1", "0", "1"), [0, 1, 2]),
        (["1", "2", "1.0", " "], ("1", "2"), [0, 1, 0, -1]),
        (["AA", "Aa", "aa", "Aa"], ("AA", "Aa", "aa"), [0, 1, 2, 1]),
        (["cat", "ｃａｔ", "dog"], ("cat", "dog"), [0, 0, 1]),
        (["cat", "Cat ", "Cat", "dog"], ("Cat", "dog"), [0, 0, 0, 1]),
    ],
)
def test_class_names(load, labels, names, classes):
    dataset = load(labelled(labels))
    assert (dataset.class_names, dataset.classes.tolist()) == (names, classes)


@pytest.mark.parametrize("marker", ["-1", "NA"])
def test_a_label_that_could_be_a_marker(load, marker):
    text = labelled(["a", "b", *[marker] * 8])
    with pytest.raises(InputError, match=f"row 4.*--unlabelled {marker}"):
        load(text)
    assert load(text, unlabelled=marker).class_names == ("a", "b")
    assert load(text, unlabelled="?").class_names == ("a", "b", marker)


def test_notes_on_spellings(load):
    dataset = load(labelled(["setosa", "Setosa", "setossa", "class 1", "class 1", "class 12"]))
    assert len(dataset.class_names) == 4
    assert "--keep kind" in dataset.summary
    assert "'setossa' on row 4 is a class of its own; if it means 'setosa'" in dataset.summary
    assert "class 12" not in dataset.summary


def test_exact_labels_and_no_labels(load):
    assert load(labelled("aAa"), keep="kind").class_names == ("a", "A")
    assert load(CLEAN, label=None, drop="kind").classes.tolist() == [-1] * 30
    assert_clean(load(CLEAN.replace("kind", "Class"), label=None))


def test_a_stored_number_is_never_doubtful(load):
    rows = [["x", "y", "z", "kind"], [1.234, "0,5", "2.000", "a"], [7, "1,5", "3.000", "b"]]
    assert load(workbook(data=rows), "a.xlsx").features[0].tolist() == [1.234, 0.5, 2000]


def test_the_order_of_rows_settles_no_decimal_mark(load):
    cells = ["2,5"] * 40 + ["1.5"] * 50 + ["1.125"]
    for ordered in (cells, cells[::-1]):
        text = "x\tkind\n" + "".join(f"{cell}\ta\n" for cell in ordered)
        assert load(text).features.min() == 1.125


@pytest.mark.parametrize(("marker", "partly"), [("NA", False), ("null", False), ("None", True)])
def test_a_marker_where_no_label_is_blank(marker, partly):
    with pytest.raises(InputError, match=f"--unlabelled {marker}"):
        read_classes(as_table({"kind": ["a", "b", "c", marker]}), 0, partly_labelled=partly)
    table = as_table({"kind": ["a", "b", "", marker]})
    assert marker in read_classes(table, 0, partly_labelled=partly)[1]


def test_thousands_in_text_beside_stored_numbers(load):
    rows = [["x", "y", "kind"], ["2.101", "0,5", "a"], [950, "1,5", "b"]]
    assert load(workbook(data=rows), "a.xlsx").features[:, 0].tolist() == [2101, 950]
