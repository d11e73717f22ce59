"""From the cells of a column of labels to classes."""

import shlex

import pandas as pd
import pytest
import yaml

from llgc_repro.support.errors import InputError
from llgc_repro.tables.classes import class_key, read_classes
from llgc_repro.tables.source import option
from llgc_repro.tables.table import as_table


def read(labels, **options):
    return read_classes(as_table({"kind": labels}), 0, **options)


@pytest.mark.parametrize(
    ("labels", "names", "classes"),
    [
        (["NA", "None", "", "?"], ("NA", "None"), [0, 1, -1, -1]),
        (["-1", "-1", "-1", "+1"], ("-1", "+1"), [0, 0, 0, 1]),
        (["-1", "0", "1"], ("-1", "0", "1"), [0, 1, 2]),
        (["1", "2", "1.0", " "], ("1", "2"), [0, 1, 0, -1]),
        (["2.1", "2.10", "2,1", "2.100"], ("2.1", "2.10", "2.100"), [0, 1, 0, 2]),
        (["01", "1", "02", "01"], ("01", "1", "02"), [0, 1, 2, 0]),
        (["True", "1", "FALSE", "True"], ("True", "FALSE"), [0, 0, 1, 0]),
        (["AA", "Aa", "aa", "Aa"], ("AA", "Aa", "aa"), [0, 1, 2, 1]),
        (["cat", "ｃａｔ", "dog"], ("cat", "dog"), [0, 0, 1]),
        (["cat", "Cat ", "Cat", "dog"], ("Cat", "dog"), [0, 0, 0, 1]),
        (["#Н/Д", "#N/B", "#yes!", "#¿NOMBRE?"], ("#yes!",), [-1, -1, 0, -1]),
        (["#N/A", "#1", "#REF!", "Err:502", "b"], ("#1", "b"), [-1, 0, -1, -1, 1]),
    ],
)
def test_class_names(labels, names, classes):
    found, found_names, _ = read(labels)
    assert (found_names, found.tolist()) == (names, classes)


def test_spellings_across_files():
    assert class_key("01") == class_key("1.0") == class_key("TRUE")
    assert class_key("2.1") != class_key("2.10")


def test_a_note_under_the_labels_is_no_class():
    table = as_table({"kind": ["a", "b", "a", "Source: us"], "x": ["1", "2", "", ""]})
    classes, _, notes = read_classes(table, 0)
    assert classes.tolist() == [0, 1, 0, -1]
    assert notes == ["Alone in its row, so no label: 'Source: us' on row 3."]


def test_exact_labels():
    assert read(["a", "A", "1", "1.0"], exact=True)[1] == ("a", "A", "1", "1.0")


def test_an_error_is_no_label_even_where_labels_are_exact():
    _, names, notes = read(["a", "b", "#DIV/0!"], exact=True)
    assert names == ("a", "b")
    assert notes == ["A formula's error is no label: '#DIV/0!' on row 2."]


@pytest.mark.parametrize("marker", ["-1", "NA"])
def test_a_label_that_could_be_a_marker(marker):
    labels = ["a", "b", *[marker] * 8]
    with pytest.raises(InputError, match=f"row 2.*--unlabelled {marker}"):
        read(labels)
    assert read(labels, unlabelled=(marker,))[1] == ("a", "b")
    assert read(labels, unlabelled=("?",))[1] == ("a", "b", marker)
    assert read(pd.Series(labels, dtype="category"))[1] == ("a", "b", marker)


@pytest.mark.parametrize(("marker", "partly"), [("NA", False), ("null", False), ("None", True)])
def test_a_marker_where_no_label_is_blank(marker, partly):
    with pytest.raises(InputError, match=f"--unlabelled {marker}"):
        read(["a", "b", "c", marker], partly_labelled=partly)
    assert marker in read(["a", "b", "", marker], partly_labelled=partly)[1]


def test_notes_on_spellings():
    _, names, notes = read(["setosa", "Setosa", "setossa", "class 1", "class 1", "class 12"])
    assert len(names) == 4
    assert "--keep kind" in notes[0]
    assert notes[1:] == [
        "'setossa' on row 2 is a class of its own; if it means 'setosa', correct it."
    ]


@pytest.mark.parametrize("pair", [("online_agent", "offline_agent"), ("cat", "car")])
def test_another_word_is_no_slip(pair):
    assert read([pair[0]] * 9 + [pair[1]])[2] == []


@pytest.mark.parametrize(
    "value", ["\\N", "<NA>", "#x", "?", "my class", "it's", "null", "a: b", "010"]
)
def test_advice_can_be_typed_into_a_shell_or_a_config(value):
    _, for_shell, _, for_config, _ = option("unlabelled", value).split("`")
    assert shlex.split(for_shell, comments=True) == ["--unlabelled", value]
    assert yaml.safe_load(for_config) == {"unlabelled": value}
