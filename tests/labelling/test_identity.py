"""A label belongs to one record, whatever happens to the table and to the sheet."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from llgc_repro.labelling.identity import NO_MATCH, Records
from llgc_repro.labelling.other_tables import with_paths_from
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import ColumnOptions, Source
from llgc_repro.tables.table import as_table

SIZE = 30
IDS = {
    "none": None,
    "codes": [f"INV-{row:03}" for row in range(SIZE)],
    "19 digits": [str(1234567890123456700 + row) for row in range(SIZE)],
    "zeros": [f"{row // 2 + 2:0{row % 2 + 3}}" for row in range(SIZE)],
    "repeated": [str(500 + row // 2) for row in range(SIZE)],
    "row numbers": [str(row + 1) for row in range(SIZE)],
    "from 1001": [str(row + 1001) for row in range(SIZE)],
}
NUMBERED = ("row numbers", "from 1001")
TRUE_IDS = ("codes", "19 digits", "zeros")


def invoices(ids, seed=0):
    """Sorted, and in pairs that differ only in their amounts. The index says which each is."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": np.sort(random.random(SIZE) * 1000),
            "weight": random.random(SIZE // 2).repeat(2),
            "region": random.choice(["North", "South"], SIZE // 2).repeat(2),
            "day": (pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(SIZE) // 2, "D")),
        }
    )
    return frame if IDS[ids] is None else frame.assign(id=IDS[ids])


def records(frame, match=()):
    saved = pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str, keep_default_na=False)
    table = replace(as_table(saved), rows=np.arange(len(frame)) + 2)
    return Records(table, "label", ColumnOptions(), match)


def sheet_of(frame, rows):
    rows = np.array(rows)
    return frame.iloc[rows].assign(row_key=records(frame).keys(rows), suggested_row=rows + 2)


def respelt(sheet):
    """As a spreadsheet may save it."""
    sheet = sheet.sort_values("weight").round({"amount": 0, "weight": 1})
    sheet["day"] = sheet["day"].dt.strftime("%m/%d/%y")
    if "id" in sheet and sheet["id"].str.isdecimal().all():
        sheet["id"] = sheet["id"].astype(float).map("{:.6G}".format)
    return sheet


def found(frame, sheet, match=()):
    """For each record of the sheet that was found, the record that it was taken for."""
    rows = records(frame, match).find(as_table(sheet))
    pairs = zip(sheet.index, rows, strict=True)
    return {record: frame.index[row] for record, row in pairs if row != NO_MATCH}


ROWS = st.integers(0, SIZE - 1)


@settings(max_examples=300)
@example(
    ids="row numbers",
    answered=[24],
    deleted=set(),
    edited=set(),
    steps={"sort", "renumber", "rescale"},
    sorts_first=True,
)
@example(
    ids="row numbers",
    answered=[1, 2, 24],
    deleted={24},
    edited=set(),
    steps={"sort", "renumber"},
    sorts_first=False,
)
@given(
    ids=st.sampled_from(list(IDS)),
    answered=st.lists(ROWS, min_size=1, max_size=8, unique=True),
    deleted=st.sets(ROWS, max_size=8),
    edited=st.sets(ROWS, max_size=3),
    steps=st.sets(st.sampled_from(["sort", "renumber", "rescale", "widen", "respell"])),
    sorts_first=st.booleans(),
)
def test_a_label_is_never_placed_on_another_record(
    ids, answered, deleted, edited, steps, sorts_first
):
    frame = invoices(ids)
    sheet = sheet_of(frame, answered)
    frame.loc[list(edited), "amount"] += 0.01
    frame = frame.drop(index=list(deleted))
    for step in sorted(steps, reverse=sorts_first):
        if step == "sort":
            frame = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
        if step == "renumber" and ids in NUMBERED:
            frame = frame.assign(id=IDS[ids][: len(frame)])
    if "rescale" in steps:
        frame = frame.assign(amount=frame["amount"] / 1000)
    if "widen" in steps:
        frame = frame.assign(remark="checked")

    matches = found(frame, respelt(sheet) if "respell" in steps else sheet)
    assert all(record == taken_for for record, taken_for in matches.items())
    left = set(answered) - deleted
    if "rescale" not in steps:
        assert matches.keys() >= left - edited
    if ids in TRUE_IDS and "respell" not in steps:
        assert matches.keys() == left


@pytest.mark.parametrize("ids", IDS)
def test_next_months_records_are_others_though_their_ids_are_used_again(ids):
    sheet = sheet_of(invoices(ids), range(0, SIZE, 4))
    later = invoices(ids, seed=1)
    later["day"] += pd.Timedelta(31, "D")
    assert not found(later, sheet)
    assert not found(later, sheet.drop(columns="row_key"))
    assert not found(later, invoices(ids))


@pytest.mark.parametrize("ids", [*TRUE_IDS, *NUMBERED])
def test_equal_cells_under_other_ids_are_other_records(ids):
    frame = invoices(ids)
    for first in (900, 3, 1003):
        assert not found(frame.assign(id=np.arange(SIZE) + first), sheet_of(frame, [3, 8]))


ANSWERED = [2, 9, 14, 20]
CHANGES = {
    "edited": lambda frame: frame.assign(amount=frame["amount"].mask(frame.index == 20, 0)),
    "rescaled": lambda frame: frame.assign(amount=(frame["amount"] / 3 + 1).round(1)),
    "logarithms": lambda frame: frame.assign(amount=np.log(frame["amount"])),
    "narrowed": lambda frame: frame.drop(columns="amount"),
}


@pytest.mark.parametrize("ids", NUMBERED)
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("order", ["id", "weight"])
@pytest.mark.parametrize("deleted", [[], [0], [9]])
def test_numbers_that_stay_with_their_rows_are_ids(ids, change, order, deleted):
    frame = invoices(ids).astype({"id": int})
    later = CHANGES[change](frame).drop(index=deleted).sort_values(order)
    left = {row: row for row in ANSWERED if row not in deleted}
    assert found(later, sheet_of(frame, ANSWERED)) == left
    assert found(later, frame) == dict(zip(later.index, later.index, strict=True))


@pytest.mark.parametrize("ids", NUMBERED)
@pytest.mark.parametrize("deleted", [[9], [20], [20, 21]])
@pytest.mark.parametrize("added", [0, 1])
@pytest.mark.parametrize("order", ["id", "weight"])
def test_a_neighbour_that_takes_a_number_does_not_take_its_label(ids, deleted, added, order):
    frame = invoices(ids).astype({"id": int})
    later = pd.concat([frame.drop(index=deleted), invoices(ids, 1)[:added].set_axis([99] * added)])
    later = later.assign(id=frame["id"].to_numpy()[: len(later)]).sort_values(order)
    left = {row: row for row in ANSWERED if row not in deleted}
    assert found(later, sheet_of(frame, ANSWERED)) == left


def test_a_sort_may_leave_the_next_row_in_its_place_by_chance():
    frame = invoices("row numbers")
    later = frame.iloc[[*range(SIZE - 10, SIZE), 10, *range(10), *range(11, SIZE - 10)]]
    matches = found(later.assign(id=IDS["row numbers"]), sheet_of(frame, ANSWERED))
    assert list(matches.values()) == ANSWERED


def test_rows_that_were_counted_from_0_may_be_counted_from_1():
    frame = invoices("none").assign(id=range(SIZE))
    sheet = sheet_of(frame, ANSWERED)
    assert list(found(frame.assign(id=frame["id"] + 1), sheet).values()) == ANSWERED


def test_a_row_is_edited_while_the_table_grows():
    frame = pd.DataFrame({"id": range(1, 41), "text": [f"note {row}" for row in range(40)]})
    earlier, sheet = frame[:30].copy(), sheet_of(frame[:30], ANSWERED)
    frame.loc[9, "text"] = "corrected"
    assert list(found(frame, sheet).values()) == ANSWERED
    assert found(frame, earlier)[9] == 9


def test_a_rescaled_row_keeps_its_label_though_another_now_has_its_cells():
    frame = pd.DataFrame({"id": range(1, 31), "dose": np.arange(30) // 2, "arm": [*"ab"] * 15})
    later = frame.assign(dose=frame["dose"] + 1)
    assert list(found(later, sheet_of(frame, ANSWERED)).values()) == ANSWERED


def test_new_readings_under_the_same_numbers_are_other_records():
    frame = invoices("row numbers")[["id", "day", "weight"]]
    later = frame.assign(weight=invoices("none", seed=1)["weight"])
    assert not found(later, sheet_of(frame, ANSWERED))


def test_a_sheet_without_keys_trusts_row_numbers_only_if_a_column_was_rescaled():
    frame = invoices("row numbers")
    sheet = sheet_of(frame, ANSWERED).drop(columns="row_key")
    assert list(found(CHANGES["rescaled"](frame), sheet).values()) == ANSWERED
    assert list(found(frame.drop(index=20).assign(id=range(1, SIZE)), sheet)) == ANSWERED[:3]


def test_some_of_the_cells_name_a_row_only_if_no_other_has_them():
    frame = invoices("none")
    frame.loc[5, "amount"] = frame.loc[4, "amount"]
    frame.loc[5, "weight"] = 7
    assert found(frame, frame.loc[[5, 9], ["amount"]]) == {9: 9}


def test_a_sheet_without_keys_goes_by_its_cells():
    frame = invoices("none")
    sheet = sheet_of(frame, [2, 9, 20]).drop(columns="row_key")
    assert found(frame.drop(index=20)[::-1], sheet) == {2: 2, 9: 9}
    assert not found(frame, sheet.assign(day="1/2/24"))
    assert not found(frame.drop(index=[2, 9, 20]).assign(region="x"), sheet[["region"]])


def test_each_copy_of_a_row_takes_one_label():
    frame = invoices("none").iloc[[0, 1, 1, 1, 2]].reset_index(drop=True)
    assert found(frame, sheet_of(frame, [3, 1])) == {3: 3, 1: 1}
    assert found(frame[1:], sheet_of(frame, [1, 2, 3])).keys() == {1, 2, 3}
    assert list(found(frame.drop(index=[1, 2]), sheet_of(frame, [1, 2])).values()) == [3]


def test_a_label_outlasts_a_copy_that_makes_its_id_repeat():
    frame = invoices("codes")
    doubled = pd.concat([frame, frame[5:6]])
    assert found(doubled, respelt(sheet_of(frame, [4, 5, 6]))) == {4: 4, 5: 5, 6: 6}


def test_match_names_the_columns_that_still_identify_a_row():
    frame = invoices("none")
    sheet = sheet_of(frame, [4, 7])
    frame = frame.assign(weight=0.5, day="soon")[::-1]
    assert not found(frame, sheet)
    assert found(frame, sheet, ["amount"]) == {4: 4, 7: 7}
    assert not found(frame.drop(index=[4, 7]), sheet, ["amount"])
    assert not found(frame, sheet, ["region"])


def test_a_picture_is_known_by_its_content_and_not_by_its_name(tmp_path):
    for size, name in enumerate(["jan", "feb"], 1):
        (tmp_path / name).mkdir()
        (tmp_path / name / "IMG_1.jpg").write_bytes(b"x" * size)
    (tmp_path / "jan-labelled.csv").write_text("path,class\nIMG_1.jpg,cat\n")
    jan, feb, output = (
        read_table(Source(path=tmp_path / name)) for name in ("jan", "feb", "jan-labelled.csv")
    )
    of_jan, of_feb = (Records(folder, "class", ColumnOptions()) for folder in (jan, feb))
    sheet = as_table({"path": ["IMG_1.jpg"], "row_key": of_jan.keys(np.arange(1))})
    assert of_jan.find(sheet) == of_jan.find(with_paths_from(jan, output)) == [0]
    assert of_feb.find(sheet) == of_feb.find(with_paths_from(feb, output)) == [NO_MATCH]
    assert with_paths_from(feb, output).texts(0) == ["../jan/IMG_1.jpg"]
    (tmp_path / "feb/cat").mkdir()
    (tmp_path / "jan/IMG_1.jpg").rename(tmp_path / "feb/cat/IMG_1.jpg")
    moved = Records(read_table(Source(path=tmp_path / "feb")), "class", ColumnOptions())
    assert moved.table.cells(moved.find(sheet))[0][0] == "cat/IMG_1.jpg"


def test_a_key_is_the_same_in_every_format():
    typed = {"x": np.float32([0.1, 2]), "flag": [True, None], "v": [[1.5, 2.0], [0.0, 1.0]]}
    spelt = {"V": ["[1.5, 2]", "[0, 1]"], "X": ["0,10", " 2.0"], "flag": ["TRUE", ""]}
    first, second = (
        Records(as_table(each), "label", ColumnOptions()).keys(np.arange(2))
        for each in (typed, spelt)
    )
    assert first == second and first[0] != first[1]
