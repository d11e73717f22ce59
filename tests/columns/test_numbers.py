"""Numbers, and the text around them: a cell is never silently read as something else."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llgc_repro.columns.encoder import fit_encoder
from llgc_repro.support.errors import InputError
from llgc_repro.tables.numerals import is_number, read_numeral
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import ColumnOptions, Source
from llgc_repro.tables.table import as_table

SIZES = np.random.default_rng(0).normal(10, 2, 200).round(2)
SEEDED = settings(derandomize=True, deadline=None, max_examples=150)


def fit(cells, **options):
    return fit_encoder(as_table({"x": cells}), ColumnOptions(**options))


def numbers(cells, **options):
    return fit(cells, **options)[1].groups[0].values[:, 0].tolist()


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "a.csv").write_text(text)
        source = Source(path=tmp_path / "a.csv", **options)
        return fit_encoder(read_table(source), source)

    return load


# How a cell is written; what it says besides a number; and that number's size, if it has one.
FORMS = [
    ("{}", "", 1),
    ("{:,}", "", 1),
    ("({})", "", -1),
    ("−{}", "", -1),
    ("{}k", "thousands", 1000),
    ("<{}", "below", 1),
    ("< {}", "below", 1),
    (">= {}", "from", 1),
    ("at least {}", "at least", 1),
    ("unter {}", "unter", 1),
    ("≤{}", "up to", 1),
    ("about {}", "about", 1),
    ("{}+", "or more", 1),
    ("{} ± 0.5", "margin", 1),
    ("{}*", "footnote", 1),
    ("{} g", "mass", 1),
    ("{}kg", "mass", 1000),
    ("{} lbs", "mass", 453.59237),
    ("{} cm", "length", 1),
    ("${:,}", "dollars", 1),
    ("{} €", "euros", 1),
    ("{} (est.)", "estimate", 1),
    ("{} bags", "bags", 1),
    ("refused", "refused", None),
    ("ND", "not detected", None),
    ("see row {}", "remark", None),
    ("{0}-{0}", "range", None),
]
HAS_OTHER_UNITS = {"thousands", "mass", "length", "dollars", "euros"}


@SEEDED
@given(st.lists(st.sampled_from(FORMS), min_size=1, max_size=4), st.integers(0, 2**32))
def test_a_cell_is_never_silently_read_as_something_else(forms, seed):
    """Cells that say different things get different features, and a number keeps its size."""
    random = np.random.default_rng(seed)
    forms = [FORMS[0], *forms]
    picks = np.append(0, random.choice(len(forms), 79, p=random.dirichlet(np.ones(len(forms)))))
    amounts = random.choice([5000.5, *random.uniform(1, 3000, 40).round(2)], 80).tolist()
    written, meanings, sizes = zip(*(forms[pick] for pick in picks), strict=True)
    cells = [form.format(amount) for form, amount in zip(written, amounts, strict=True)]
    try:
        encoder, features, _ = fit(cells)
    except InputError as error:
        assert len(HAS_OTHER_UNITS.intersection(meanings)) > 1
        assert "cannot be converted" in str(error)
        return
    if encoder.roles["x"] != "numbers":  # the summary says so, and no cell is taken for a number
        assert 2 * sizes.count(None) >= len(cells) or len(set(cells)) <= 12
        assert "numbers" not in [group.kind for group in features.groups]
        return
    values, *texts = (group.values.ravel() for group in features.groups)
    levels = texts[0] if texts else np.zeros(len(cells))
    said = [meaning.replace("thousands", "") for meaning in meanings]  # that is in the number
    assert len(set(zip(levels, said, strict=True))) == len(set(levels))
    for meaning in set(meanings):
        rows = [row for row in range(len(cells)) if meanings[row] == meaning]
        if sizes[rows[0]] is None:
            assert np.isnan(values[rows]).all()
        elif "bags" not in meanings:  # among unknown units, none may be converted
            ratios = [values[row] / (sizes[row] * amounts[row]) for row in rows]
            np.testing.assert_allclose(ratios, ratios[0] if meaning == "mass" else 1)
    again = encoder.transform(as_table({"x": cells}))
    for group, other in zip(features.groups, again.groups, strict=True):
        np.testing.assert_array_equal(group.values, other.values)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1.234,5", "2.000", "1 234,5", "5,-"], [1234.5, 2000, 1234.5, 5]),
        (["$1,200.50", "(3)", "−4", "-$5", "$1.5M"], [1200.5, -3, -4, -5, 1.5e6]),
        (["1.234.567", "950.000", "12"], [1234567, 950000, 12]),
        (["50%", "1e-3", ".5"], [0.5, 0.001, 0.5]),
        (["12%", "15"], [12, 15]),
        (["5.1 cm", "7 cm", "7cm", "40 mm", "1 in"], [5.1, 7, 7, 4, 2.54]),
        (["2 mg/L", "3 mg/l", "500 µg/L", "1 mg/dL"], [2, 3, 0.5, 10]),
        (["500 ML", "250 ml", "20 mL", "1 L", "5 Ml", "7 ml"], [500, 250, 20, 1000, 5, 7]),
        (["700 grams", "5 grams", "9 G", "2 kilograms"], [700, 5, 9, 2000]),
        (["5'6\"", "6' 0\"", "5 ft 3 in", "7 ft"], [5.5, 6, 5.25, 7]),
        (["25 years old", "31 years old"], [25, 31]),
        (["Rs. 1,200.5", "less than Rs 90"], [1200.5, 90]),
        (["6 months", "9 months", "2 years"], [6, 9, 24]),
        (["40 m²", "55 m2", "１２．５ m²"], [40, 55, 12.5]),
        (["1.5", "2,5", "1.125"], [1.5, 2.5, 1.125]),
    ],
)
def test_spellings_of_numbers(cells, expected):
    assert numbers(cells) == pytest.approx(expected)


@pytest.mark.parametrize(
    "cell", ["10²", "1½", "P-12", "5-10", "1/2", "1.2.3", "1_0", "--5", "(5", "(9 rows)"]
)
def test_what_is_no_numeral(cell):
    assert read_numeral(cell) is None


def test_only_a_plain_amount_is_a_number_to_the_reader():
    assert all(map(is_number, ["5", "-1,5", "$3", "12%", "inf"]))
    assert not any(map(is_number, ["5 cm", "<5", "Q1", ""]))


@SEEDED
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.sampled_from(",. '"))
def test_grouped_numbers(cents, group):
    marks = str.maketrans({",": group, ".": "," if group in ". " else "."})
    cells = [f"{each / 100:,.2f}".translate(marks) for each in cents]
    assert numbers(cells, keep="x") == [each / 100 for each in cents]


@pytest.mark.parametrize("limits", [1, 15, 150, 600])
def test_a_limit_is_a_number_and_a_sign(limits):
    _, features, notes = fit(["<0.2", ">17"] * limits + list(map(str, SIZES)))
    assert features.matrix[[0, 1, -1]].tolist() == [
        [0.2, 0, 1, 0],
        [17, 0, 0, 1],
        [SIZES[-1], 1, 0, 0],
    ]
    assert "'<0.2' on row 0, '>17' on row 1" in notes[-1]


@pytest.mark.parametrize("cell", ["", "?", "n/a", "#DIV/0!", "inf", "1e999", "refused", "1_0"])
def test_a_gap_or_a_word_takes_the_median_and_a_word_is_a_category_too(cell):
    _, features, notes = fit([cell, *"129" * 9, "2", "2"])
    is_word = cell in ("inf", "1e999", "refused", "1_0")
    assert (features.matrix[0, 0], len(features.groups)) == (2, 1 + is_word)
    assert "Filled 1 missing cell with the median." in notes
    assert (f"{cell!r} on row 0" in " ".join(notes)) == is_word


@pytest.mark.parametrize(
    "cells", [["5 mg", "9 mg", "placebo"], [2, 4, "more"], ["1st", "2nd", "3rd"]]
)
def test_a_few_mixed_values_are_categories(cells):
    assert fit(cells * 10)[0].roles == {"x": "categories"}


@pytest.mark.parametrize("letters", ["ABC", "ABCDEF", "ABCDEFGHJK", "CDHS"])
def test_letters_that_are_no_units_are_not_converted(letters):
    seats = [f"{row}{letter}" for row in range(1, 30) for letter in letters]
    assert numbers(seats) == np.repeat(range(1, 30), len(letters)).tolist()


def test_phrases_that_start_with_a_number_are_no_numbers():
    streets = [f"{number * 7} {letter}wood Road" for number, letter in enumerate("ABCDEFGHIJKLMNO")]
    assert fit(streets)[0].roles == {"x": "names"}


def test_numbers_among_many_kinds_of_text_are_optional():
    tickets = [*map(str, SIZES), *(f"PC {number}" for number in range(50))]
    assert [group.optional for group in fit(tickets)[1].groups] == [True, True]


@pytest.mark.parametrize("forms", [("${}", "€{}"), ("{} °C", "{} °F"), ("{} mg/dL", "{} mmol/L")])
def test_units_that_cannot_be_converted_need_a_decision(forms):
    cells = [form.format(size) for size in SIZES for form in forms]
    with pytest.raises(InputError, match=r"on row \d, whose unit cannot be converted.*--keep x"):
        fit(cells)
    amounts, units = fit(cells, keep="x")[0].transform(as_table({"x": cells})).groups
    assert amounts.values[:2, 0].tolist() == [SIZES[0]] * 2
    assert set(units.values[:2]) == {0, 1}


def test_m_beside_k_may_be_millions():
    with pytest.raises(InputError, match="'950k' on row 1, whose unit cannot be converted"):
        fit(["1.2m", "950k", "3m"])
    with pytest.raises(InputError, match="whose unit cannot be converted"):
        fit(["1.2m", "950k", "300k"])


@pytest.mark.parametrize("others", [[], ["<1"]])
def test_new_rows_may_have_multiples_of_bare_numbers(others):
    encoder = fit([*others, *map(str, SIZES)])[0]
    new = encoder.transform(as_table({"x": ["12%", "1.5k"]}))
    assert new.matrix[:, 0].tolist() == [0.12, 1500]


def test_new_rows_are_converted_or_refused_or_mentioned():
    encoder = fit([f"{size} kg" for size in SIZES])[0]
    assert encoder.transform(as_table({"x": ["500 g", "2"]})).matrix.tolist() == [[0.5], [2]]
    for cell in ("5 cm", "heavy"):
        with pytest.raises(InputError, match=f"same unit as before, not '{cell}'"):
            encoder.transform(as_table({"x": [cell]}))
    with pytest.warns(UserWarning, match="nothing like '<1 kg'"):
        assert encoder.transform(as_table({"x": ["<1 kg"]})).matrix.tolist() == [[1]]


@pytest.mark.parametrize(
    ("others", "code", "is_missing"),
    [
        (SIZES, -999, True),
        (SIZES, 9999, True),
        (SIZES, -99.9, True),
        (SIZES * 10_000, -999, True),
        ([1, 2, 3, 4, 5], 99, True),
        (SIZES, 5000, False),
        (SIZES, -32768, False),
        (SIZES, -1, False),
        (SIZES * 10, 99, False),
        ([0, 500, 41_000], 99_999, False),
        (SIZES + 2000, 0, False),
        ([0], 999, False),
    ],
)
def test_only_a_code_of_nines_can_mean_no_value(others, code, is_missing):
    encoder, features, notes = fit([code, code, *others])
    assert np.isnan(features.groups[0].values[0, 0]) == is_missing
    assert np.isnan(encoder.transform(as_table({"x": [code]})).groups[0].values[0, 0]) == is_missing
    assert (f"Took {code}" in " ".join(notes)) == is_missing
    assert numbers([code, code, *others], keep="x")[0] == code


@pytest.mark.parametrize("codes", [(-999, -99), (9999, 999), (-999, 999)])
def test_two_codes_for_no_value(codes):
    assert np.flatnonzero(np.isnan(numbers([*codes, *codes, *SIZES]))).tolist() == [0, 1, 2, 3]


def test_a_doubtful_mark_is_settled_by_other_columns_or_the_user(load):
    assert load("x;y\n1.234;0,5\n950;2\n")[1].matrix[0, 0] == 1234
    doubtful = "x;y\n950;a\n1,234;b\n"
    with pytest.raises(InputError, match=r"'1,234' on row 3.*--decimal"):
        load(doubtful)
    assert load(doubtful, decimal=",")[1].matrix[1, 0] == 1.234
    assert load(doubtful, decimal=".")[1].matrix[1, 0] == 1234


def test_the_order_of_rows_settles_no_decimal_mark():
    cells = ["2,5"] * 40 + ["1.5"] * 50 + ["1.125"]
    assert min(numbers(cells)) == min(numbers(cells[::-1])) == 1.125


def test_commas_in_a_comma_separated_file_are_mentioned(load):
    assert "Read a comma as the decimal mark in x." in load('x,y\n"2,25",a\n"1,3",b\n')[2]


def test_a_number_that_a_workbook_stores_is_never_doubtful(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y", "z"], [1.234, "0,5", "2.000"], [7, "1,5", 950]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    features = fit_encoder(read_table(Source(path=tmp_path / "a.xlsx")))[1]
    assert features.matrix[0].tolist() == [1.234, 0.5, 2000]


def test_a_list_of_choices_is_no_decimal():
    uses = ["1", "1,3", "2,4", "4,5"] * 50
    assert fit_encoder(as_table({"size": SIZES, "uses": uses}))[0].roles["uses"] == "categories"
    with pytest.raises(InputError, match="number or two choices"):
        fit(uses)
    halves = {"size": ["2,25", "7,5"] * 100, "stars": ["1,5", "2", "3,5", "4"] * 50}
    assert fit_encoder(as_table(halves))[1].matrix[0].tolist() == [2.25, 1.5]
