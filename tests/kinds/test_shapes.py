"""Tables that are reshaped or added to before they are analysed, and models that repeat that."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import eigenlens as el

RNG = np.random.default_rng(0)
SAMPLES = [f"S{number}" for number in range(1, 9)]
LEVELS = np.exp(RNG.normal(4, 1.5, (120, 1)) + RNG.normal(0, 0.7, (120, 1)) * (np.arange(8) > 3))
COUNTS = RNG.poisson(LEVELS * RNG.uniform(0.5, 2, 8))
GENES = pl.DataFrame(COUNTS, SAMPLES).insert_column(
    0, pl.Series("gene_id", [f"G{number}" for number in range(120)])
)
SHEET = pl.DataFrame({"id": SAMPLES, "condition": ["control"] * 4 + ["treated"] * 4})[::-1]
WIDE = RNG.normal(size=(30, 2)) @ RNG.normal(size=(2, 5)) + 0.5 * RNG.normal(size=(30, 5))
FRAME = pl.DataFrame(WIDE, list("abcde")).with_columns(area=pl.format("r{}", pl.int_range(30)))
LONG = FRAME.unpivot(index="area", variable_name="indicator")


def scores(result):
    return np.asarray(result.scores)[:, :2]


def assert_scores(result, values, scale=True):
    expected = PCA(2).fit_transform(values / values.std(axis=0, ddof=1) if scale else values)
    assert_allclose(np.abs(scores(result)), np.abs(expected), atol=1e-6)


def saved(result, folder):
    result.save(folder / "model.zip")
    return el.load(folder / "model.zip")


def test_genes_in_rows_are_turned_normalised_and_joined_by_name():
    facts = GENES.with_columns(Chr=pl.lit("4"), Length=pl.int_range(500, 620) * 7)
    result = el.pca(facts, 2, join=SHEET, color="condition")
    assert result.dataset.labels == SAMPLES
    assert_scores(result, np.log1p(COUNTS / COUNTS.sum(axis=0) * 1e6).T, scale=False)
    assert result.to_frame()["condition"].to_list() == ["control"] * 4 + ["treated"] * 4


def test_a_model_turns_new_samples_and_takes_a_single_one(tmp_path):
    result = el.pca(GENES, 2)
    model = saved(result, tmp_path)
    assert_allclose(model.transform(GENES[::-1]), scores(result))
    assert_allclose(model.transform(GENES.select("gene_id", "S3")), scores(result)[2:3])


@pytest.mark.parametrize(
    "options", [{"transpose": False}, {"plain": True}, {"columns": SAMPLES}, {"where": "S1 >= 0"}]
)
def test_options_that_mean_the_table_as_it_lies_keep_it_so(options):
    assert el.pca(GENES, 2, **options).dataset.values.shape == (120, 8)


def test_an_empty_cell_or_names_at_the_end_do_not_hide_counts_in_rows():
    frame = GENES.select(GENES["S1"].clone().scatter(0, None), *SAMPLES[1:], "gene_id")
    dataset = el.pca(frame, 2).dataset
    assert (dataset.columns[0], dataset.labels, dataset.options.normalize) == (
        "G0",
        SAMPLES,
        "counts",
    )


def test_a_row_of_totals_does_not_become_a_gene():
    total = GENES.sum().with_columns(gene_id=pl.lit("Total"))
    assert_allclose(el.pca(pl.concat([GENES, total]), 2).scores, el.pca(GENES, 2).scores)


def test_a_sample_can_be_excluded():
    assert el.pca(GENES, 2, exclude="S3").dataset.labels == SAMPLES[:2] + SAMPLES[3:]


def test_a_table_of_facts_about_genes_is_not_turned():
    facts = {
        "exons": RNG.poisson(8, 120),
        "mass": RNG.gamma(3, 2e4, 120),
        "pI": RNG.normal(7, 1, 120),
    }
    assert not el.pca(GENES[:, :1].with_columns(**facts), 2).dataset.kinds


@pytest.mark.parametrize("name", ["target", "gene"])
def test_a_column_of_groups_does_not_name_variables(name):
    frame = FRAME.select(pl.Series(name, ["x", "y"] * 15), *"abcde")
    assert el.pca(frame, 2).dataset.values.shape == (30, 5)


def test_conditions_and_labels_work_on_a_long_table():
    dataset = el.pca(LONG, 2, where="indicator <> 'a'", label="area").dataset
    assert_allclose(dataset.values, WIDE[:, 1:])
    assert_allclose(el.pca(LONG, 2, where="area <> 'r0'").dataset.values, WIDE[1:])


def test_proteins_use_their_lfq_columns_without_contaminants_or_zeros():
    lfq = COUNTS * 1e4 + 1e3
    lfq[5, 2] = 0
    frame = pl.DataFrame(lfq, [f"LFQ intensity {name}" for name in SAMPLES]).select(
        GENES["gene_id"].alias("Protein IDs"),
        pl.Series("Peptides", RNG.poisson(5, 120)),
        pl.all(),
        pl.Series("Reverse", ["+"] * 3 + [None] * 117),
    )
    dataset = el.pca(frame, 2, join=SHEET).dataset
    assert_allclose(dataset.values, np.log(np.where(lfq, lfq, np.nan))[3:].T)
    assert "condition" in dataset.groups


def test_indicators_are_named_by_the_column_that_tells_them_apart():
    years = pl.DataFrame((WIDE * 10.0 ** np.arange(5)).T, [str(y) for y in range(1990, 2020)])
    frame = years.select(
        pl.lit("Utopia").alias("Country"), pl.Series("Indicator Name", list("abcde")), pl.all()
    )
    result = el.pca(frame, 2)
    assert (result.dataset.columns, result.dataset.labels[0]) == (tuple("abcde"), "1990")
    assert_scores(result, WIDE)


def test_a_long_table_is_spread_and_so_is_a_new_one(tmp_path):
    result = el.pca(LONG.with_columns(unit=pl.col("indicator") + "/kg"), 2)
    assert_scores(result, WIDE)
    model = saved(result, tmp_path)
    assert_allclose(model.transform(LONG.filter(area="r4")), scores(result)[4:5])
    assert_allclose(model.transform(FRAME), scores(result))


def test_pivot_keeps_what_describes_the_rows_and_refuses_repeats():
    frame = LONG.select(who=pl.col("area").str.slice(1).cast(int) * 3, what="indicator", x="value")
    frame = frame.with_columns(
        side=pl.when(pl.col("who") < 40).then(pl.lit("l")).otherwise(pl.lit("r"))
    )
    result = el.pca(frame.to_pandas(), 2, pivot=("what", "x"))
    assert_scores(result, WIDE)
    assert isinstance(result.scores, pd.DataFrame)
    assert list(result.dataset.groups) == ["side"]
    with pytest.raises(el.InputError, match="Average the repeats"):
        el.pca(pl.concat([frame, frame]), pivot=("what", "x"))


def test_distances_give_the_scores_of_the_points_behind_them(tmp_path):
    lower = np.where(np.tri(20, dtype=bool), cdist(WIDE[:20], WIDE[:20]), np.nan)
    full = el.pca(cdist(WIDE[:20], WIDE[:20]), 2)
    assert_scores(full, WIDE[:20], scale=False)
    assert_scores(el.pca(lower, 2), WIDE[:20], scale=False)
    placed = saved(full, tmp_path).transform(cdist(WIDE[20:], WIDE[:20]))
    assert_allclose(np.abs(placed), np.abs(PCA(2).fit(WIDE[:20]).transform(WIDE[20:])), atol=1e-6)


def test_links_are_not_distances():
    links = np.triu(RNG.random((20, 20)) < 0.3, 1)
    assert not el.pca((links | links.T).astype(float), 2).dataset.kinds


def test_rounding_in_precomputed_distances_is_forgiven():
    distances = cdist(WIDE, WIDE, "cosine")
    distances[0, 1] = distances[1, 0] = -1.2e-7
    assert len(el.tsne(distances, metric="precomputed").coordinates) == 30


def test_a_correlation_matrix_is_named_with_its_eigenvalues():
    matrix = np.corrcoef(WIDE.T)
    with pytest.raises(
        el.InputError, match=f"correlation matrix.*{np.linalg.eigvalsh(matrix)[-1]:.3f}"
    ):
        el.pca(matrix)


def test_arrays_name_and_colour_the_rows():
    names, groups = [f"w{number}" for number in range(30)], np.arange(30) % 3
    dataset = el.pca(WIDE, 2, label=names, color=groups, text=np.array(names)).dataset
    assert (dataset.labels, dataset.texts, dataset.values.shape) == (names, names, (30, 5))
    assert dataset.groups[dataset.color][1].tolist() == groups.tolist()
    with pytest.raises(el.InputError, match="each of the 30 rows"):
        el.pca(WIDE, color=groups[1:])


def test_a_pandas_series_is_matched_by_its_index():
    groups = pd.Series(["a"] * 10 + ["b"] * 20, name="group")
    dataset = el.pca(pd.DataFrame(WIDE), 2, color=groups[::-1]).dataset
    assert dataset.groups["group"][1].tolist() == [0] * 10 + [1] * 20


def test_a_bare_list_of_names_is_joined_by_position_and_never_overwritten(tmp_path):
    (names := tmp_path / "names.tsv").write_text("".join(f"w{n}\n" for n in range(30)))
    result = el.pca(WIDE, 2, join=[names, pl.DataFrame({"score": WIDE[:, 0]})])
    assert (result.dataset.labels[0], result.dataset.values.shape) == ("w0", (30, 5))
    with pytest.raises(el.InputError, match="never overwritten"):
        result.write(names)


@pytest.mark.parametrize(
    "words", [["in"] + ["out"] * 29, ["a", "b", "b"] + [None] * 27, ["Total"] + ["other"] * 29]
)
def test_a_few_joined_words_are_groups(words, tmp_path):
    frame = pl.DataFrame({"chosen": words})
    frame.write_csv(tmp_path / "chosen.csv")
    for source in [frame] + [tmp_path / "chosen.csv"] * (None not in words):
        assert len(el.pca(WIDE, 2, join=source).dataset.groups["chosen"][0].levels) == 2


def test_rows_whose_names_do_not_match_are_not_joined_by_position():
    other = pl.DataFrame({"place": [f"x{n}" for n in range(30)], "size": np.arange(30.0) ** 2})
    with pytest.raises(el.InputError, match=r"'r0'.*'x0'"):
        el.pca(FRAME, join=other)


def test_a_joined_column_can_be_declared_a_category():
    sheet = SHEET.with_columns(dose=pl.Series([0.5, 2.5] * 4))
    assert "dose" in el.pca(GENES, join=sheet).dataset.variables.extra_measures
    assert "dose" in el.pca(GENES, join=sheet, categories="dose").dataset.variables.extra_categories
    with pytest.raises(el.InputError, match="no column 'dosage'"):
        el.pca(GENES, join=sheet, categories="dosage")


def test_a_laboratory_s_results_are_spread_beside_their_detection_limits():
    lines = LONG.rename({"indicator": "Parameter", "value": "Result"})
    assert_scores(el.pca(lines.with_columns(limit=pl.col("Parameter").rank("dense") / 10), 2), WIDE)
