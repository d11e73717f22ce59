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

from llgc_repro.columns.dates import read_date, read_duration
from llgc_repro.columns.encoder import fit_encoder
from llgc_repro.support.arrays import dense
from llgc_repro.support.errors import InputError
from llgc_repro.tables.frames import as_table
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import ColumnOptions, Source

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
    ("others", "code", "is_missing"),
    [
        (SIZES, -999, True),
        (SIZES, 9999, True),
        (SIZES, -32768, True),
        (SIZES * 10_000, -999, True),
        ([1, 2, 3, 4, 5], 99, True),
        (SIZES * 10, 99, False),
        ([0, 500, 41_000], 99_999, False),
        ([0, 1, 2], -1, False),
        (SIZES + 2000, 0, False),
        ([0], 999, False),
    ],
)
def test_a_code_for_no_value(others, code, is_missing):
    encoder, features, notes = fit({"x": [code, code, *others]})
    assert np.isnan(features.groups[0].values[0, 0]) == is_missing
    assert np.isnan(encoder.transform(as_table({"x": [code]})).groups[0].values[0, 0]) == is_missing
    assert (f"Took {code}" in " ".join(notes)) == is_missing
    assert fit({"x": [code, code, *others]}, keep="x")[1].matrix[0, 0] == code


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
    assert len(fit({"x": cells})[1].groups[0].usual) == levels


def test_a_list_of_choices_is_no_decimal():
    uses = ["1", "1,3", "2,4", "4,5"] * 50
    assert fit({"size": SIZES, "uses": uses})[0].roles["uses"] == "categories"
    with pytest.raises(InputError, match="number or two choices"):
        fit({"uses": uses})
    halves = {"size": ["2,25", "7,5"] * 100, "stars": ["1,5", "2", "3,5", "4"] * 50}
    assert fit(halves)[1].matrix[0].tolist() == [2.25, 1.5]


@pytest.mark.parametrize(("bare", "expected"), [("15", 12), ("0.15", 0.12), ("15%", 0.12)])
def test_a_percentage_beside_bare_numbers(bare, expected):
    assert fit({"x": ["12%", bare]})[1].matrix[0, 0] == expected


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%Y", "%A, %B %d, %Y"]),
    st.sampled_from(["", " %H:%M", " %H:%M:%S UTC", " %I:%M %p", " %H:%M:%S+01:00"]),
)
def test_spellings_of_dates(moment, day, clock):
    text = moment.strftime(day + clock)
    expected = datetime.strptime(text, day + clock) - datetime(1970, 1, 1)
    assert read_date(text, "day first") == pytest.approx(expected / timedelta(days=1), abs=1e-7)


@pytest.mark.parametrize("text", ["1:30:00", "01:30", "1h 30m", "PT1H30M", "0 days 01:30:00"])
def test_spellings_of_durations(text):
    assert read_duration(text) == 1.5 / 24


def test_day_and_month_are_never_guessed():
    _, features, notes = fit({"day": ["01/02/2024", "03/04/2023"] * 9})
    assert [group.values[:2, 0].tolist() for group in features.groups] == [[54, 53]]
    assert "'01/02/2024' on row 0 could have its day or its month first" in notes[-1]
    for settled, expected in (("13/01/1970", 31), ("01/13/1970", 1)):
        assert fit({"day": ["01/02/1970", settled]})[1].groups[0].values[0, 0] == expected


@pytest.mark.parametrize("codes", [(-999, -888), (999, 998), (9999, 999)])
def test_two_codes_for_no_value(codes):
    features = fit({"x": [*codes, *codes, *SIZES]})[1]
    assert np.flatnonzero(np.isnan(features.groups[0].values)).tolist() == [0, 1, 2, 3]
