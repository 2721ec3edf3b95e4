"""Four published analyses, and every block of R's answers, through the public function."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from references import assert_same_up_to_sign, values

import eigenlens as el

DRILLS = ["40 Yard", "Shuttle", "3Cone"]
SETUP = {
    "carpentries_xy": {},
    "decathlon": {},
    "iris": {},
    "nfl_combine_2021": {"where": "POS NOT IN ('QB', 'K', 'P', 'LS')", "missing": "drop"},
    "nfl_combine_raw": {"feet_inches": "Ht", "missing": "drop"},
    "time_countries": {},
    "usarrests": {},
    "villanova": {},
    "wine_famd": {},
}
STANDARD = [name for name in SETUP if name != "wine_famd"]


@pytest.fixture
def fit(reference):
    def fit(name, *arguments, **options):
        answers = reference(name)
        columns = answers.get("columns") or list(answers["prcomp_scaled"]["center"])
        return el.pca(answers.path, *arguments, **{"columns": columns, **SETUP[name], **options})

    return fit


def numbers(frame):
    return frame.drop("column", "component", strict=False).to_numpy()


def assert_prcomp(result, block):
    rank = len(result.variance)
    assert_allclose(result.variance["sd"], block["sdev"][:rank], rtol=1e-9)
    assert_allclose(result.variance["proportion"], block["proportion"][:rank], rtol=1e-9)
    assert_allclose(block["sdev"][rank:], 0, atol=1e-12)
    assert_same_up_to_sign(numbers(result.loadings), values(block["rotation"])[:, :rank], 1e-9)
    scores = values(block["scores"])[:, :rank]
    assert_same_up_to_sign(result.scores.head(len(scores)), scores, 1e-9)


def assert_factominer(result, block):
    k, rows = result.n_components, len(block["ind"]["coord"]["values"])
    eigenvalues = values(block["eig"])[:, 0]
    assert_allclose(result.variance["eigenvalue"][: len(eigenvalues)], eigenvalues, rtol=1e-8)
    assert_same_up_to_sign(result.scores.head(rows), values(block["ind"]["coord"])[:, :k], 1e-8)
    assert_allclose(result.row_cos2.head(rows), values(block["ind"]["cos2"]), atol=1e-8)
    assert_allclose(result.row_contributions.head(rows), values(block["ind"]["contrib"]), atol=1e-8)


def assert_columns(result, block):
    assert_same_up_to_sign(numbers(result.correlations), values(block["var"]["cor"]), 1e-8)
    assert_allclose(numbers(result.cos2), values(block["var"]["cos2"]), atol=1e-8)
    assert_allclose(numbers(result.contributions), values(block["var"]["contrib"]), atol=1e-8)


def assert_categories(result, block, columns):
    ours = result.categories.to_pandas()
    ours = ours[ours["column"].isin(columns)].set_index("level").loc[block["coord"]["rows"]]
    assert_same_up_to_sign(ours.filter(like="PC"), values(block["coord"]), 1e-8)
    assert_same_up_to_sign(ours.filter(like="v_test"), values(block["v.test"]), 1e-8)
    assert_allclose(ours.filter(like="cos2"), values(block["cos2"]), atol=1e-8)


def test_ten_countries(fit):
    result = fit("time_countries")
    assert result.variance["cumulative"][:2].round(2).to_list() == [0.46, 0.78]
    assert_allclose(result.loadings["PC1"], [-0.346, 0.445, -0.07, 0.585, -0.578], atol=5e-3)
    assert result.explain("France")["PC1"].sum() == pytest.approx(1.395, abs=5e-4)
    assert result.scores["PC1"][0] == pytest.approx(1.395, abs=5e-4)
    assert result.above_chance == 0
    described = next(each.text for each in result.findings if each.text.startswith("PC1"))
    assert "contrasts life_expectancy and wine with heart_disease" in described
    assert "not distinguishable from chance" in described


def test_villanova_shots(fit, reference):
    result = fit("villanova", 0.75, ddof=0)
    shares = [0.27601497, 0.21025838, 0.1555703, 0.14444459]
    assert_allclose(result.variance["proportion"][:4], shares, atol=5e-9)
    assert result.n_components == 4
    published = pd.read_csv(reference("villanova").path.with_name("author_scores.csv"))
    assert_same_up_to_sign(result.scores, published.iloc[:, :4], 1e-8)


def test_unscaled_villanova_shots_are_two_columns(fit):
    first = fit("villanova", scale=False).findings[0].text
    assert "score_diff and game_num hold 99% of the variance" in first


def test_nfl_combine(fit, reference):
    answers, result = reference("nfl_combine_2021"), fit("nfl_combine_2021", 2, negate=DRILLS)
    assert round(result.variance["cumulative"][1], 2) == 0.80
    for component in ("PC1", "PC2"):
        published = np.array(answers["published"][f"{component.lower()}_loadings"], dtype=float)
        ours = result.loadings[component].to_numpy()
        assert_allclose(ours * np.sign(ours @ published), published, atol=0.02)


@pytest.mark.parametrize("name", ["nfl_combine_2021", "nfl_combine_raw"])
def test_three_measures_of_the_complete_rows(fit, reference, name):
    columns = reference(name)["columns"]
    complete = [f'"{column}" IS NOT NULL' for column in columns]
    where = " AND ".join([*complete, SETUP[name].get("where", "TRUE")])
    result = fit(name, 3, columns=columns[:3], where=where)
    assert_prcomp(result, reference(name)["three_measures"])
    assert result.variance["cumulative"][1] > 0.9


def test_one_year_of_the_raw_combine(fit, reference):
    result = fit("nfl_combine_raw", 8, where="Year = 2021")
    assert_prcomp(result, reference("nfl_combine_raw")["year_2021"])


def test_two_column_lesson(fit):
    result = fit("carpentries_xy", ddof=0)
    assert_allclose(result.explain(11)["value"], [1.20, -1.29], atol=5e-3)
    assert_allclose(result.scores.row(10), [1.76, -0.07], atol=5e-3)
    assert_allclose(result.vif["vif"], 45.174497, atol=5e-7)
    assert_allclose(result.vif_after["vif"], 1)
    assert any("VIF 45" in each.text for each in result.findings)


@pytest.mark.parametrize(
    ("name", "scale"), [(name, True) for name in SETUP] + [(name, False) for name in STANDARD]
)
def test_prcomp(fit, reference, name, scale):
    block = reference(name)["prcomp_scaled" if scale else "prcomp_unscaled"]
    assert_prcomp(fit(name, 1.0, scale=scale), block)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("name", STANDARD)
def test_factominer(fit, reference, name, scale):
    block = reference(name)["factominer_scaled" if scale else "factominer_unscaled"]
    result = fit(name, len(block["var"]["cor"]["columns"]), scale=scale, ddof=0)
    assert_factominer(result, block)
    assert_columns(result, block)


@pytest.mark.parametrize("name", STANDARD)
def test_vif_kmo_and_bartlett(fit, reference, name):
    answers, result = reference(name), fit(name, 2)
    assert_allclose(result.vif["vif"], list(answers["vif"]["values"].values()), rtol=1e-8)
    assert result.kmo == pytest.approx(answers["kmo"]["overall"], rel=1e-8)
    assert result.bartlett.chi2 == pytest.approx(answers["bartlett"]["chisq"], rel=1e-8)


def test_varimax(fit, reference):
    rotated = fit("decathlon", 4).rotate("varimax")
    theirs = values(reference("decathlon")["varimax_converged"]["loadings"])
    theirs = theirs[:, np.argsort(-(theirs**2).sum(axis=0))]
    assert_same_up_to_sign(numbers(rotated.loadings), theirs, 1e-5)
    assert_allclose(np.cov(rotated.scores.to_numpy().T), np.eye(4), atol=1e-9)


@pytest.mark.parametrize("name", ["factominer_supplementary_columns", "factominer_row_weights"])
def test_supplementary_columns_and_weights(reference, name):
    answers = reference("decathlon")
    frame, block = answers.frame.assign(w=np.arange(41) % 3 + 1), answers[name]
    weighting = {"weights": "w"} if "weights" in name else {"exclude": "w"}
    result = el.pca(frame, 10, supplementary=["Rank", "Points"], ddof=0, **weighting)
    assert_factominer(result, block)
    assert_same_up_to_sign(result.correlations, values(block["var"]["cor"]), 1e-8)
    assert_same_up_to_sign(result.supplementary_columns, values(block["quanti.sup"]["cor"]), 1e-8)
    theirs, ours = block["quali.sup"], result.categories
    assert_allclose(result.eta2, values(theirs["eta2"]), atol=1e-8)
    assert_same_up_to_sign(ours.filter(like="PC"), values(theirs["coord"]), 1e-8)
    assert_same_up_to_sign(ours.filter(like="v_test"), values(theirs["v.test"]), 1e-8)
    assert_allclose(ours.filter(like="cos2"), values(theirs["cos2"]), atol=1e-8)


def test_supplementary_rows(reference):
    answers = reference("decathlon")
    frame, block = answers.frame.assign(n=range(41)), answers["factominer_supplementary_rows"]
    result = el.pca(frame, 10, columns=answers["columns"], supplementary_rows="n >= 36", ddof=0)
    assert_factominer(result, block)
    placed = result.supplementary_scores
    assert_same_up_to_sign(placed.filter(like="PC"), values(block["ind.sup"]["coord"]), 1e-8)
    assert_allclose(placed.filter(like="cos2"), values(block["ind.sup"]["cos2"]), atol=1e-8)
    assert_allclose(result.to_frame()["PC1"], [*result.scores["PC1"], *placed["PC1"]])


@pytest.mark.parametrize(
    ("name", "block"), [("iris", "famd"), ("wine_famd", "famd"), ("wine_famd", "famd_small")]
)
def test_mixed_data(reference, name, block):
    answers = reference(name)
    small = block == "famd_small"
    columns = answers.frame.columns[[1, 2, 16, 22, 29, 28, 30, 31]] if small else ()
    block = answers[block]
    k = len(block["ind"]["coord"]["columns"])
    result = el.pca(answers.path, k, columns=columns, mixed=True, ddof=0)
    assert_factominer(result, block)
    measures = values(block["quanti.var"]["coord"])
    assert_same_up_to_sign(numbers(result.correlations)[: len(measures)], measures, 1e-8)
    assert_allclose(numbers(result.eta2), values(block["var"]["coord"])[len(measures) :], atol=1e-8)
    assert_categories(result, block["quali.var"], result.eta2["column"].to_list())


def test_a_table_of_categories_gets_mca(reference):
    answers = reference("tea")
    block, names = answers["mca"], list(answers.frame.columns)
    result = el.pca(answers.path, 5, exclude=names[19:], supplementary="age", ddof=0)
    assert_factominer(result, block)
    assert_allclose(numbers(result.eta2), values(block["var"]["eta2"]), atol=1e-8)
    assert_categories(result, block["var"], names[:18])
    age = values(block["quanti.sup"]["coord"])
    assert_same_up_to_sign(numbers(result.supplementary_columns), age, 1e-8)
    assert "MCA" in " ".join(map(str, result.findings))

    beside = el.pca(answers.path, 5, columns=names[:18], ddof=0)
    assert_categories(beside, block["quali.sup"], names[19:])


@pytest.mark.parametrize("name", ["orange", "nfl_combine_2021"])
def test_imputation(reference, name):
    answers = reference(name)
    block = answers["impute_pca"]["regularized_converged"]
    result = el.pca(answers.path, 2, columns=block["completeObs"]["columns"])
    assert result.to_dict()["filled_cells"] == answers["impute_pca"]["missing_cells"]
    assert_allclose(result.reconstruct(8), values(block["completeObs"]), rtol=1e-5)
    eigenvalues = block["eigenvalues_of_completed_correlation"]
    assert_allclose(result.variance["eigenvalue"], eigenvalues, atol=1e-5)


def test_mean_filling(reference):
    answers = reference("orange")
    result = el.pca(answers.path, 8, missing="mean", ddof=0)
    assert_factominer(result, answers["factominer_mean_filled"])
