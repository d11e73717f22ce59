"""Ordinary rows that resemble a header, and headers that resemble a row."""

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
