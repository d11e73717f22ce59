"""Each column's role: the same for a file and its frames, in any order, and for new rows."""

import pickle
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from llgc_repro.columns.dates import DAY_FIRST, read_date, read_duration
from llgc_repro.columns.encoder import fit_encoder
from llgc_repro.columns.identifiers import id_column
from llgc_repro.support.arrays import dense
from llgc_repro.support.errors import InputError
from llgc_repro.support.features import UNSEEN
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import ColumnOptions, Source
from llgc_repro.tables.table import as_table

ROWS = 200
RANDOM = np.random.default_rng(0)
SIZES = RANDOM.normal(10, 2, ROWS).round(2)
WORDS = ["the", "parcel", "came", "late", "and", "was", "wet", "good", "price", "again"]
DAYS = [datetime(2023, 1, 1) + timedelta(days=3 * at) for at in range(ROWS)]


def phrases(words, length, joint=" "):
    return [joint.join(RANDOM.choice(words, length)) for _ in range(ROWS)]


# Each column's name, values and role; None if it is dropped.
COLUMNS = [
    ("n", RANDOM.permutation(ROWS) + 1, None),
    ("order", range(1001, 1001 + ROWS), None),
    ("PatientID", np.arange(ROWS) // 3 * 17, None),
    ("invoice_id", 10**18 + np.arange(ROWS) % 16, None),
    ("account no", 10**18 + np.arange(ROWS), None),
    ("rownames", np.arange(ROWS) * 3 + 12, None),
    ("Unnamed: 0", np.arange(ROWS) * 3 + 12, None),
    ("...1", np.arange(ROWS) * 3 + 12, None),
    ("remark", [f"it came in box {at}" for at in range(ROWS)], "text"),
    ("tag", [f"P-{at:04}" for at in range(ROWS)], None),
    ("nothing", [None] * ROWS, None),
    ("dose", range(100, 100 + 5 * ROWS, 5), "numbers"),
    ("year", range(1820, 1820 + ROWS), "numbers"),
    ("revenue", RANDOM.integers(10**8, 10**9, ROWS), "numbers"),
    ("has_id", [0, 1] * 100, "numbers"),
    ("confidence", [0.25, None] * 100, "numbers"),
    ("ok", [True, False] * 100, "categories"),
    ("colour", ["red", "Red ", "blue", None] * 50, "categories"),
    ("uses", ["1", "1,3", "2,4,5", "2"] * 50, "categories"),
    ("state", [f"s{at % 50}" for at in range(ROWS)], "categories"),
    ("agent", [f"a{at % 70}" for at in range(ROWS)], "many categories"),
    ("review", phrases(WORDS, 7), "text"),
    ("评论", phrases(list("包裹来晚了价格很好"), 12, ""), "text"),
    ("who", phrases([word.title() for word in WORDS], 4), "names"),
    ("seen", DAYS, "dates"),
    ("us", [f"{day:%m/%d/%Y}" for day in DAYS], "dates"),
    ("start date", [int(f"{day:%Y%m%d}") for day in DAYS], "dates"),
    ("took", [timedelta(minutes=17 * at) for at in range(ROWS)], "durations"),
]
FRAME = pd.DataFrame({"size": SIZES} | {name: values for name, values, _ in COLUMNS})
ROLES = {"size": "numbers"} | {name: role for name, _, role in COLUMNS if role}


def fit(data, **options):
    return fit_encoder(as_table(data), ColumnOptions(**options))


def assert_same(features, others):
    for group, other in zip(features.groups, others.groups, strict=True):
        assert (group.name, group.kind, group.optional) == (other.name, other.kind, other.optional)
        np.testing.assert_allclose(dense(group.values), dense(other.values), atol=1e-6)


def test_a_file_and_its_frames_get_the_same_features(tmp_path):
    encoder, features, _ = fit(FRAME)
    assert encoder.roles == ROLES
    optional = {ROLES[group.name] for group in features.groups if group.optional}
    assert optional == {"many categories", "names", "dates", "durations"}
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    FRAME.to_parquet(tmp_path / "a.parquet")
    files = [read_table(Source(path=path)) for path in tmp_path.iterdir()]
    for data in (*files, pl.from_pandas(FRAME), pd.read_csv(tmp_path / "a.csv")):
        assert_same(fit(data)[1], features)
        assert_same(encoder.transform(as_table(data)), features)


@pytest.mark.parametrize("by", ["size", "n", "revenue"])
def test_order_decides_no_role(by):
    shuffled = FRAME.sort_values(by).sample(frac=1, axis=1, random_state=len(by))
    assert fit(shuffled)[0].roles == ROLES


def test_new_rows_are_matched_by_name():
    encoder, features, _ = fit(FRAME)
    encoder = pickle.loads(pickle.dumps(encoder))
    new = FRAME.iloc[[7], ::-1].rename(columns=str.upper).assign(extra=1)
    assert_same(encoder.transform(as_table(new)), features[7:8])
    with pytest.raises(InputError, match="no column 'dose'"):
        encoder.transform(as_table(FRAME.drop(columns="dose")))
    with pytest.raises(InputError, match="'size' must hold numbers"):
        encoder.transform(as_table(FRAME[:1].assign(size="big")))


def test_gaps_and_unseen_categories():
    frame = pd.DataFrame(
        {
            "size": pd.array([1, None, 3, 10], dtype="Int64"),
            "colour": ["red", "Red ", "blue", None],
            "code": pd.Categorical([7, 8, 8, 8]),
            "price": [Decimal("1.5"), None, "2", 4],
        }
    )
    encoder, features, _ = fit(frame)
    assert features.matrix[:2].tolist() == [[1, 0, 0, 1, 0, 1.5], [3, 0, 0, 1, 1, 2]]
    new = frame[:1].assign(size=np.nan, colour="green", code=8.0)
    assert encoder.transform(as_table(new)).matrix.tolist() == [[3, 0.25, 0.25, 0.5, 1, 1.5]]


def test_options_overrule_the_rules():
    encoder, features, _ = fit(FRAME, keep=["n", "agent"], text="who", categorical="has_id")
    changed = {"n": "numbers", "agent": "categories", "who": "text", "has_id": "categories"}
    assert encoder.roles == ROLES | changed
    assert not any(group.optional for group in features.groups if group.name in changed)
    with pytest.raises(InputError, match="--text COLUMN"):
        fit({"size": SIZES}, text_model="any")
    with pytest.raises(InputError, match="paths of pictures"):
        fit({"size": SIZES}, image_model="any")


def test_a_bare_matrix_is_one_group():
    matrix = np.array([[1.0, 5], [2, 6], [3, 10]])
    encoder, features, _ = fit(matrix)
    assert np.shares_memory(features.groups[0].values, matrix)
    for new in ([[np.nan, 0]], pd.DataFrame({"a": [None], "b": [0]})):
        assert encoder.transform(as_table(new)).matrix.tolist() == [[2, 0]]
    assert sparse.issparse(fit(sparse.coo_array(matrix))[1].matrix)
    assert fit(matrix, drop=1)[1].matrix.tolist() == [[5], [6], [10]]
    for bad, message in [([[1, 2, 3]], "3 columns"), ([[np.inf, 0]], "infinity"), ([], "shape")]:
        with pytest.raises(InputError, match=message):
            encoder.transform(as_table(bad))


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["CM7", "Cm7"] * 9, 2),
        (["CM7", "Cm7", "DM7", "Dm7"] * 9, 4),
        (["red"] * 30 + ["Red", "blue"], 2),
        (["yes", "Yes", "no", "NO"] * 9, 2),
    ],
)
def test_letter_case_counts_where_both_spellings_are_common(cells, levels):
    assert len(fit({"x": cells})[1].groups[0].imputed) == levels


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%Y", "%A, %B %d, %Y"]),
    st.sampled_from(["", " %H:%M", " %H:%M:%S UTC", " %I:%M %p", " %H:%M:%S+01:00"]),
)
def test_spellings_of_dates(moment, day, clock):
    text = moment.strftime(day + clock)
    expected = datetime.strptime(text, day + clock) - datetime(1970, 1, 1)
    assert read_date(text, DAY_FIRST) == pytest.approx(expected / timedelta(days=1), abs=1e-7)


def test_a_year_may_follow_the_time_of_day():
    assert read_date("Fri Jan  2 12:00:00 1970") == 1.5


@pytest.mark.parametrize("text", ["1:30:00", "01:30", "1h 30m", "PT1H30M", "0 days 01:30:00"])
def test_spellings_of_durations(text):
    assert read_duration(text) == 1.5 / 24


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [(["1:02:30", "59:30", "9:30"], [62.5, 59.5, 9.5]), (["1:02:30", "9:30"], [62.5, 570])],
)
def test_a_short_clock_beside_a_long_one(cells, minutes):
    assert fit({"took": cells})[1].matrix.ravel() * 24 * 60 == pytest.approx(minutes)


def test_day_and_month_are_never_guessed():
    _, features, notes = fit({"day": ["01/02/2024", "03/04/2023"] * 9})
    assert [group.values[:2, 0].tolist() for group in features.groups] == [[54, 53]]
    assert "'01/02/2024' on row 0 could have its day or its month first" in notes[-1]
    for settled, expected in (("13/01/1970", 31), ("01/13/1970", 1)):
        assert fit({"day": ["01/02/1970", settled]})[1].groups[0].values[0, 0] == expected


@pytest.mark.parametrize("order", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"])
def test_dates_that_a_spreadsheet_half_converted(order):
    texts = [day.strftime(order) for day in DAYS]
    swapped = [datetime(day.year, day.day, day.month) if day.day <= 12 else None for day in DAYS]
    half = [date or text for date, text in zip(swapped, texts, strict=True)]
    for cells in (half, list(map(str, half))):  # in a workbook, and saved from it
        with pytest.raises(InputError, match=r"day and month swapped.*--drop seen"):
            fit({"seen": cells})
    assert fit({"seen": half}, keep="seen")[0].roles == {"seen": "dates"}
    two_spellings = [*DAYS[:100], *texts[100:]]
    assert_same(fit({"seen": two_spellings})[1], fit({"seen": DAYS})[1])


@pytest.mark.parametrize("cell", ["soon", "01/02/2024"])
def test_a_new_date_that_is_not_understood_is_mentioned(cell):
    encoder = fit({"seen": DAYS})[0]
    with pytest.warns(UserWarning, match=f"'{cell}', which is not understood"):
        encoder.transform(as_table({"seen": ["2024-01-31", cell]}))


FLAGS = [(False, True), (0, 1), ("0.0", "1.0"), ("FALSE", "TRUE"), ("no", "Yes"), ("N", "Y")]


@pytest.mark.parametrize("old", FLAGS)
@pytest.mark.parametrize("new", FLAGS)
def test_spellings_of_yes_and_no(old, new):
    encoder = fit({"flag": old * 9})[0]
    assert encoder.transform(as_table({"flag": new})).matrix.tolist() == [[0], [1]]
    assert fit({"flag": [*old, *new]})[1].matrix.ravel().tolist() == [0, 1, 0, 1]


def test_letters_that_are_no_pair_of_flags():
    assert len(fit({"x": ["n", "f", "y"] * 9})[1].groups[0].imputed) == 3


def test_new_rows_with_other_codes_are_mentioned():
    encoder = fit({"sex": ["male", "female"] * 9})[0]
    with pytest.warns(UserWarning, match="'sex' has none of its earlier values"):
        encoder.transform(as_table({"sex": ["M", "F"]}))


def test_use_names_the_only_columns():
    encoder, features, _ = fit(FRAME, use=["Colour", "size", "n"])
    assert encoder.roles == {"size": "numbers", "n": "numbers", "colour": "categories"}
    assert_same(encoder.transform(as_table(FRAME[["size", "n", "colour"]])), features)
    assert fit(np.eye(3), use=2)[1].matrix.tolist() == [[0], [1], [0]]
    with pytest.raises(InputError, match="'size' is under both `use` and `drop`"):
        fit(FRAME, use="size", drop="size")


def test_a_table_with_links_needs_no_features():
    table = as_table({"id": range(30)})
    encoder, features, _ = fit_encoder(table, may_be_empty=True)
    assert (features.groups, len(features), len(features[5:9])) == ((), 30, 4)
    assert encoder.transform(table).matrix.shape == (30, 0)
    assert not features.blank_rows.any()


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        (["size", "n", "tag"], {}, "n"),
        (["n", "id"], {}, "id"),
        (["PatientID", "tag"], {}, "tag"),
        (["size", "PatientID", "revenue", "nothing", "who"], {}, None),
        (["n", "tag"], {"keep": "n"}, "tag"),
        (["id"], {"drop": "id"}, "id"),
    ],
)
def test_the_column_that_identifies_rows(columns, options, expected):
    table = as_table(FRAME.assign(id=10**18 + np.arange(ROWS))[columns])
    found = id_column(table, ColumnOptions(**options))
    assert (None if found is None else columns[found]) == expected


def test_vectors_are_as_if_they_were_columns(tmp_path):
    matrix = RANDOM.normal(size=(ROWS, 5)).round(3)
    frame = pd.DataFrame({"embedding": [None, *matrix[1:]], "size": SIZES})
    matrix[0] = np.median(matrix[1:], axis=0)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    files = [read_table(Source(path=path)) for path in tmp_path.iterdir()]
    for data in (frame, pl.read_parquet(tmp_path / "a.parquet"), *files):
        encoder, features, _ = fit(data)
        assert encoder.roles == {"embedding": "vectors", "size": "numbers"}
        np.testing.assert_allclose(features.matrix, np.column_stack([matrix, SIZES]))
        for rows in (slice(1), slice(3)):
            assert_same(encoder.transform(as_table(frame[rows])), features[rows])
    for bad in ([[1.0, 2.0]], ["text"]):
        with pytest.raises(InputError, match="vectors of 5 numbers"):
            encoder.transform(as_table({"embedding": bad, "size": [1]}))


@pytest.mark.parametrize("form", ["({}, 2)", "{{{},2}}", "c({}, 2)", "[[{}], [2]]"])
def test_vectors_as_other_programs_write_them(form):
    assert fit({"x": [form.format(0.5), form.format(3)]})[1].matrix.tolist() == [[0.5, 2], [3, 2]]


def test_lists_that_differ_in_length():
    with pytest.raises(InputError, match=r"vectors of 2 numbers, but 1 in '\[0.5\]' on row 2"):
        fit({"x": [[0.5, 1.5], [2.5, 1.0], [0.5]]})
    assert fit({"x": [[1, 3], [2], [1, 2, 3]] * 9})[0].roles == {"x": "categories"}


def test_short_text_that_repeats_is_a_category_and_words():
    jobs = [f"{kind} {job}" for kind in WORDS for job in ("actor", "singer", "writer")]
    encoder, features, _ = fit({"job": jobs * 9})
    assert [(group.kind, group.optional) for group in features.groups] == [
        ("category", False),
        ("text", True),
    ]
    level, words = encoder.transform(as_table({"job": ["stage actor"]})).groups
    assert level.values.tolist() == [UNSEEN]
    assert jobs[(features.groups[1].values @ words.values.T).argmax()].endswith("actor")
    long = [f"{job} of the {place}" for job in jobs for place in ("north", "south", "east")]
    groups = fit({"job": long * 3})[1].groups
    assert [(group.kind, group.optional) for group in groups] == [
        ("category", True),
        ("text", False),
    ]
    stores = [f"store {number}" for number in range(30)]
    assert fit({"shop": stores * 9})[0].roles == {"shop": "categories"}


def test_numbered_pictures_are_not_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1.jpg").touch()
    with pytest.raises(InputError, match=r"image model|`images` extra"):  # the folder is no model
        fit({"path": ["1.jpg", "2.jpg", "7.jpg"]}, image_model=str(tmp_path))


def test_a_table_of_words():
    words = {"cap": ["red", "Red", "blue", "tan"], "odd": ["yes", "no", "no", "yes"]}
    assert fit(words)[1].matrix[:2].tolist() == [[0, 1, 0, 1], [0, 1, 0, 0]]


def test_positions_along_a_path_are_not_row_numbers():
    assert fit({"x": range(30), "y": [0] * 30})[1].matrix[:, 0].tolist() == list(range(30))


def test_dates_that_are_kept_are_days():
    assert fit({"day": ["1970-01-03", "1970-01-05"]}, keep="day")[1].matrix.tolist() == [[2], [4]]
