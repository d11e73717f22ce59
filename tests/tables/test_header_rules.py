"""Ordinary rows that resemble a header, and headers that resemble a row."""

import itertools
import random

import pytest

from llgc_repro import InputError
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source


@pytest.fixture
def read(tmp_path):
    def from_lines(lines, **options):
        (tmp_path / "table.csv").write_text("\n".join(lines))
        return read_table(Source(path=tmp_path / "table.csv", **options))

    return from_lines


@pytest.mark.parametrize("place", [3, 15, 30])
def test_a_stray_comma_in_one_column_of_text_is_no_header(place, read):
    lines = [f"where is parcel {'number ' * (row % 3)}x{row} please" for row in range(30)]
    lines[place:place] = ["hello, where is it", "thanks, all good"]
    with pytest.raises(InputError, match=f"row {place + 2} has 2 cells"):
        read(["text", *lines])


@pytest.mark.parametrize("width", [2, 3])
def test_a_cell_with_a_labels_usual_name_is_a_cell(width, read):
    rows = [["Target" if row == 4 else f"Shop {row % 7}", "ab"[row % 2], row] for row in range(30)]
    lines = [",".join(map(str, row[:width])) for row in [["store", "dept", "sum"], *rows]]
    table = read(lines)
    assert (table.header[0], len(table)) == ("store", 30)


def test_a_label_column_may_be_named_like_its_class(read):
    lines = ["win money now please friend,spam", "lunch at noon with bob,ham"] * 5
    table = read(["text,spam", *lines], label="spam")
    assert (table.header, len(table)) == (["text", "spam"], 10)


def test_a_wordy_first_row_whose_class_comes_again_is_asked_about(read):
    lines = [f"{row},{row % 7},{row % 5},{('oak', 'elm')[row % 2]}" for row in range(30)]
    with pytest.raises(InputError, match="line 1 has"):
        read(["pending,refused,3,oak", *lines], label=-1)


def test_a_header_may_name_only_the_labels(read):
    table = read([",,,class", *(f"x,{'ab'[row % 2]},p,oak" for row in range(30))])
    assert (table.header, len(table)) == (["", "", "", "class"], 30)


def test_numbered_questions_are_not_taken_for_their_answers(read):
    with pytest.raises(InputError, match="line 1 has"):
        read(["name,1,2,3", *(f"P{row},{row % 5},{row % 4},{row % 7}" for row in range(30))])


def test_a_name_may_be_a_value_too(read):
    rows = [f"{row},{row % 4},{('married', 'single')[row % 2]}" for row in range(30)]
    assert read(["age,kids,married", *rows]).header == ["age", "kids", "married"]


def test_the_start_of_a_falling_series_is_data(read):
    assert len(read(["price", *(f"{1.1**row:.2f}" for row in range(60, 0, -1))])) == 60


def test_a_first_row_of_data_may_hold_a_labels_usual_name(read):
    assert not read(["target,no,key,3", *["kmart,no,key,5", "sears,yes,type,3"] * 9]).has_names


def test_a_row_number_beside_a_sentence_about_a_total_is_no_count(read):
    assert len(read([",text", *(f"{row},what is the total of {row}" for row in range(30))])) == 30


@pytest.mark.parametrize("index", ["", "7,"])
def test_a_group_above_one_column_of_text_is_asked_about(index, read):
    lines = [f"{index}{'so very ' * (row % 4)}late {'xyz'[row % 3]}" for row in range(30)]
    with pytest.raises(InputError, match="line 2 has 'review'"):
        read([",Input" if index else "Input", "review", *lines])


def test_a_row_of_groups_may_hold_a_labels_usual_name(read):
    lines = [f"{row}.5,{row % 7},{('oak', 'elm')[row % 2]}" for row in range(30)]
    with pytest.raises(InputError, match="line 2 has 'height"):
        read(["Size,Size,Label", "height,girth,species", *lines])
    assert read(["Size,Size,class", "height,girth,class", *lines]).names[0] == "height"
    assert len(read(["height,girth,class", "pending,refused,oak", *lines])) == 31


def test_a_short_first_text_with_the_only_label_is_a_row(read):
    lines = [f"where is my parcel number {row}," for row in range(30)]
    assert len(read(["text,class", "thank you,praise", *lines])) == 31


# The names of some columns, and how a row's cells are drawn.
KINDS = {
    "a,b,c": lambda draw: ",".join(f"{draw.uniform(1, 9):.3f}" for _ in "abc"),
    "cap,odor": lambda draw: f"{draw.choice('xbf')},{draw.choice('pan')}",
    "review,stars": lambda draw: f"it came {draw.random()} days late,{draw.randint(1, 5)}",
    "country,2019,2020": lambda draw: (
        f"C{draw.random()},{draw.uniform(0, 3000):.1f},{draw.random()}"
    ),
}
ORDINARY_TOPS = [[], ["Our survey", ""], ["# made by hand", "# on Monday"]]
OTHER_TOPS = [["Site,North", "Year,2024", ""], [",Size,Other"]]


@pytest.mark.parametrize("seed", range(3))
def test_a_header_is_found_or_asked_about_and_never_wrong(read, seed):
    draw = random.Random(seed)
    tops = ORDINARY_TOPS + OTHER_TOPS
    for names, top, label in itertools.product(KINDS, tops, ["class", "kind", None]):
        rows = [f"{KINDS[names](draw)},{draw.choice(['oak', 'elm'])}" for _ in range(40)]
        header = [f"{names},{label}"] if label else []
        if not label and top in OTHER_TOPS:
            continue
        try:
            table = read([*top, *header, *rows])
        except InputError as error:
            assert "names or data" in str(error) and ("2019" in names or top in OTHER_TOPS)
        else:
            assert (len(table), table.header[-1]) == (40, label or "")
