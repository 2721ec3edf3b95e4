"""Which columns are measures, and which rows observations."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from table_files import HEADER, ROWS, VALUES, measured, measures, read_text, said

import eigenlens as el
from eigenlens.errors import InputError
from eigenlens.table.examples import EXAMPLES, read_example
from eigenlens.table.read import read_table

RNG = np.random.default_rng(0)
COUNT = np.arange(30)
SHUFFLED = RNG.permutation(30)
YEARS = RNG.integers(1995, 2020, 30)


def role(name, values):
    return read_table(pl.DataFrame({name: values, "other": np.sin(COUNT)})).columns[0]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", COUNT + 1, "row numbers"),
        ("anything", COUNT + 1001.0, "row numbers"),
        ("Unnamed: 0", SHUFFLED * 3, "row numbers"),
        ("index", COUNT * 2, "row numbers"),
        ("", COUNT % 15, "row numbers"),
        ("PassengerId", SHUFFLED * 7, "identifiers"),
        ("athlete_id", np.where(COUNT % 3, SHUFFLED * 1e3, np.nan), "identifiers"),
        ("Customer No.", SHUFFLED * 11, "identifiers"),
        ("agent", [f"{number:03}" for number in SHUFFLED], "identifiers"),
        ("card", [f"4{number:018}" for number in SHUFFLED], "identifiers"),
        ("YearSold", YEARS - 150, "calendar years"),
        ("draft", YEARS, "calendar years"),
        ("when", 20240101 + SHUFFLED % 28, "dates or times"),
        ("visit_date", 45000 + SHUFFLED * 3, "dates or times"),
        ("timestamp", 1.7e9 + COUNT / 7, "dates or times"),
        ("when", [f"{day + 1}.03.2024" for day in COUNT], "dates or times"),
        ("when", [f"Mar {day + 1}, 2024" for day in COUNT], "dates or times"),
        ("when", np.datetime64("2024-01-01") + COUNT, "dates or times"),
        ("when", [f"{day + 1}-Jan" for day in COUNT], "dates or times"),
        ("when", [f"{1990 + year}Q1" for year in COUNT], "dates or times"),
        ("when", 202001 + COUNT % 12, "dates or times"),
        ("when", 45000 + SHUFFLED, "dates or times"),
        ("price_date", 45000 + SHUFFLED * 3, "dates or times"),
        ("model year", 70 + COUNT % 13, "calendar years"),
        ("CUSTID", SHUFFLED * 7, "identifiers"),
        ("S.No", SHUFFLED * 7, "identifiers"),
        ("replicate", COUNT % 3, "codes for 3 groups, by its name"),
        ("drug", ["5-FU", "6-FU"] * 15, "text with 2 values"),
        ("no", SHUFFLED + 1, "row numbers"),
        ("firm", COUNT // 10 + 1, "identifiers of 3 groups"),
        ("distid", 1010 + 10 * (COUNT // 2) ** 2, "identifiers of 15 groups"),
        ("Sample Number", COUNT % 17 + 1, "identifiers"),
        ("race", SHUFFLED % 3 + 1, "codes for 3 groups, by its name"),
        ("Mo_Sold", SHUFFLED % 12 + 1, "a part of a date or time"),
        ("same", [4.5] * 30, "constant"),
        ("nothing", [None] * 30, "empty"),
        ("remark", [f"it went well on day {day} of the trial" for day in COUNT], "free text"),
        ("target", COUNT % 3, "codes for 3 groups, by its name"),
        ("form", ["1A", "1B", "2A"] * 10, "text with 3 values"),
        ("deck", ["1st", "2nd", "3rd"] * 10, "text with 3 values"),
    ],
)
def test_never_a_measure(name, values, reason):
    column = role(name, values)
    assert column.role != "measure"
    assert column.reason == reason


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", COUNT + 20),
        ("dose_mg", COUNT + 1),
        ("height", np.sort(RNG.integers(150, 200, 30))),
        ("population", np.sort(RNG.integers(10**6, 10**9, 30))),
        ("rank", SHUFFLED + 1),
        ("game_num", COUNT // 5 + 1),
        ("NO", SHUFFLED * 3),
        ("ID", SHUFFLED / 7),
        ("lipid", SHUFFLED * 3),
        ("index", SHUFFLED + 90),
        ("years_employed", SHUFFLED),
        ("hours per year", YEARS - 200),
        ("mass_g", YEARS),
        ("weight", YEARS),
        ("YearBuilt", YEARS),
        ("year of renovation", YEARS),
        ("dose", COUNT + 1),
        ("lines of code", SHUFFLED * 30),
        ("jobs_created", SHUFFLED * 1000 + 20_000),
        ("sales to date", SHUFFLED * 1000 + 20_000),
        ("target", SHUFFLED * 10),
        ("rain_mm_year", SHUFFLED * 30 + 1100),
        ("built_up_sqft", SHUFFLED * 30 + 1100),
        ("cpu_time", SHUFFLED * 2.1e7 + 2e8),
        ("school", np.sort(SHUFFLED % 9 + 8)),
        ("city", RNG.poisson(22, 30)),
        ("family", RNG.poisson(2, 30) + 1),
        ("cigs_day", SHUFFLED + 1),
        ("day", COUNT % 8),
        ("latitude", SHUFFLED * 1.5),
        ("chloride", COUNT // 3 + 30),
    ],
)
def test_a_sorted_or_whole_numbered_measurement_is_a_measure(name, values):
    assert role(name, values).role == "measure"


def test_a_sorted_first_column_without_a_name_is_a_measure(tmp_path):
    text = "".join(f"{150 + row * row},{np.sin(row):.3f}\n" for row in range(12))
    assert measures(read_text(tmp_path, text)) == ["column_1", "column_2"]


def test_an_array_loses_no_varying_column_and_no_row():
    array = np.column_stack([COUNT, YEARS, 20240101 + COUNT % 28, np.ones(30)]).astype(float)
    array[-1, :3] = array[:-1, :3].sum(axis=0)
    table = read_table(array)
    assert measures(table) == ["x1", "x2", "x3"]
    assert not table.set_aside.size


@pytest.mark.parametrize(
    ("rows", "aside"),
    [
        ([*ROWS, "TOTAL:,18.5,214,7.5\n"], [8]),
        ([*ROWS, "Total,,214,\n", "Mean,2.3,26.8,0.9\n"], [8, 9]),
        ([*ROWS, ",18.5,214,7.5\n"], [8]),
        ([*ROWS, "Mean,2.3,26.8,0.9\n", "SD,1.2,11.2,2.6\n", "n,8,8,8\n"], [8, 9, 10]),
        ([*ROWS, "Gesamtergebnis,2.3,214,0.9\n"], [8]),
        ([*ROWS[:3], "World,18.5,214,7.5\n", *ROWS[3:]], [3]),
        (["Total,18.5,214,7.5\n", *ROWS], [0]),
        ([*ROWS[:2], "North total,3.75,51,1.25\n", *ROWS[2:]], [2]),
    ],
)
def test_totals_are_set_aside_but_stay_in_the_table(tmp_path, rows, aside):
    table = read_text(tmp_path, "".join([HEADER, *rows]))
    assert table.set_aside.tolist() == aside
    assert table.original().height == len(rows)
    assert_array_equal(measured(table), VALUES)
    assert (table.find("b").mean, table.find("b").missing) == (VALUES[:, 1].mean(), 0)
    assert "Set aside as a summary" in said(table)


def test_a_total_under_numbered_rows_is_no_stray_word(tmp_path):
    rows = [f"{number},{row.split(',', 1)[1]}" for number, row in enumerate(ROWS, 1)]
    table = read_text(tmp_path, "".join([HEADER, *rows, "Total,18.5,214,7.5\n"]))
    assert_array_equal(measured(table), VALUES)


def test_rows_only_called_total_or_average_are_kept(tmp_path):
    company = read_text(tmp_path, "".join([HEADER, *ROWS[:3], "Total,2,30,1\n", *ROWS[3:]]))
    assert not company.set_aside.size
    assert "line 5 ('Total')" in said(company)
    rating = pl.DataFrame({"rating": ["Good", "Average"] * 4, "x": VALUES[:, 0]})
    assert not read_table(rating).set_aside.size


@pytest.mark.parametrize("name", ["SD", "Max"])
def test_a_last_row_may_be_a_state_or_a_person(tmp_path, name):
    table = read_text(tmp_path, "".join([HEADER, *ROWS, f"{name},2,30,1\n"]))
    assert not table.set_aside.size
    assert not table.notes


@pytest.mark.parametrize("name", ["Standard 1", "Total", "Mean"])
def test_a_name_alone_drops_no_row(tmp_path, name):
    assert not read_text(tmp_path, "".join([HEADER, *ROWS, f"{name},3.5,14,-2.5\n"])).set_aside.size


def test_a_series_that_doubles_has_no_total():
    sizes = 2 ** np.arange(20)
    assert not read_table(pl.DataFrame({"items": sizes, "bytes": 8 * sizes})).set_aside.size


def test_a_sum_jotted_beside_the_table_is_no_measure(tmp_path):
    beside = [",,\n", ",,18.5\n", ",,214\n", *[",,\n"] * 14]
    lines = [line.strip() + end for line, end in zip([HEADER, *ROWS, *ROWS], beside, strict=True)]
    assert measures(read_text(tmp_path, "".join(lines))) == ["a", "b", "c"]


def test_names_are_forgiving_and_suggest_the_nearest():
    table = read_table(pl.DataFrame({"Body mass": [1, 2], "how": [3, 5], "How": [4, 9]}))
    assert table.find(" body  MASS").name == "Body mass"
    assert table.find("How").mean == 6.5
    with pytest.raises(InputError, match="could be 'how' or 'How'"):
        table.find("HOW")
    with pytest.raises(InputError, match="Did you mean 'Body mass'"):
        table.find("bodymas")


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_scikit_learns(name):
    from sklearn import datasets

    theirs, table = getattr(datasets, f"load_{name}")(), read_example(name)
    assert_array_equal(table.numbers(list(theirs.feature_names)), theirs.data)
    assert table.text("class").to_list() == [str(theirs.target_names[k]) for k in theirs.target]
    assert table.find("class").role == "category"
    assert len(measures(table)) == np.count_nonzero(theirs.data.std(axis=0))


def test_names_of_which_a_few_recur_are_labels_and_keep_their_case():
    names = [f"Name{number}" for number in range(22)] + [f"NAME{number}" for number in range(8)]
    table = read_table(pl.DataFrame({"athlete": names}))
    assert (table.find("athlete").role, table.text("athlete").to_list()) == ("label", names)


def test_coordinates_and_earlier_results_stand_aside_only_for_other_measures():
    a, b, c, d = RNG.normal(size=(4, 30))
    places, scores = {"lat": 50 + c, "lon": d}, {"PC1": c, "PC2": d}
    assert measures(read_table(pl.DataFrame({"a": a, "b": b, **places, **scores}))) == ["a", "b"]
    assert measures(read_table(pl.DataFrame(places))) == list(places)
    assert measures(read_table(pl.DataFrame(scores))) == list(scores)
    metres = {"XC": 6e5 + 1e4 * c, "YC": 6.6e6 + 1e4 * d}
    assert measures(read_table(pl.DataFrame({"a": a, "b": b, **metres}))) == ["a", "b"]
    prices = {"a": a, "b": b, "x1": 2e5 + 1e4 * c, "x2": 3e5 + 1e4 * d}
    assert measures(read_table(pl.DataFrame(prices))) == list(prices)


def test_equal_runs_that_lead_the_table_number_its_units():
    frame = pl.DataFrame({"airline": np.arange(90) // 15 + 1, "cost": np.sin(np.arange(90))})
    assert read_table(frame).find("airline").kind == "identifiers"


def test_dates_that_lead_the_table_name_its_rows():
    frame = pl.DataFrame({"Date": [f"{day + 1:02}/01/2026" for day in COUNT], "a": np.sin(COUNT)})
    assert read_table(frame).find("Date").role == "label"


@pytest.mark.parametrize(
    ("values", "width", "missing"),
    [([0, 1, 2], 60, True), ([1, 2, 3, 4], 4, True), ([0, 1], 60, False), ([0, 1, 2], 5, False)],
)
def test_minus_one_is_missing_among_genotypes_and_ratings(values, width, missing):
    rng = np.random.default_rng(1)
    cells = np.where(rng.random((50, width)) < 0.1, -1, rng.choice(values, (50, width)))
    expected = np.where((cells == -1) & missing, np.nan, cells)
    assert_array_equal(measured(read_table(cells)), expected)


def test_e_mail_addresses_name_the_rows_only_when_asked_to():
    frame = el.example("iris").with_columns(who=pl.format("p{}@example.org", pl.row_index()))
    assert el.pca(frame).dataset.labels is None
    assert el.pca(frame, label="who").dataset.labels[0] == "p0@example.org"
