"""What findings claim, against independent answers, their own tables and their own advice."""

import ast
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sentences
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import spearmanr

import eigenlens as el
from eigenlens.charts.marks import Bars, Line
from eigenlens.cli.main import main


@pytest.fixture
def random():
    return np.random.default_rng(3)


def said(result):
    return "\n".join(each.text for each in result.all_findings)


def named(values, prefix="m"):
    return pd.DataFrame(
        values, columns=[f"{prefix}_{chr(97 + at)}" for at in range(values.shape[1])]
    )


def questionnaire(random, count=900):
    """Five traits of five items each. The first item is reversed, and one trait differs by sex."""
    sex = random.choice(["f", "m"], count)
    traits = random.normal(size=(count, 5))
    traits[:, 0] += 0.6 * (sex == "f") + 0.3 * traits[:, 1]
    items = np.repeat(traits, 5, axis=1) + 0.9 * random.normal(size=(count, 25))
    items[:, ::5] *= -1
    columns = [f"{trait}{number}" for trait in "ACENO" for number in range(1, 6)]
    return pd.DataFrame(items, columns=columns).assign(sex=sex)


def crabs(random):
    """Size varies far more than the shapes of the two species differ."""
    species = random.choice(["blue", "orange"], 200)
    shape = np.outer(species == "blue", [0.08, 0, 0, -0.06, 0.03])
    logs = 0.3 * random.normal(size=(200, 1)) + shape + 0.015 * random.normal(size=(200, 5))
    return named(np.exp(logs) * [15, 12, 32, 36, 14]).assign(species=species)


def skewed(random, width=4):
    return named(np.exp(random.normal(size=(800, 1)) + 0.6 * random.normal(size=(800, width))))


def gradient(random):
    slope = random.permutation(np.linspace(0, 1, 80))
    peaks = 40 * np.exp(-(((slope[:, None] - np.linspace(0, 1, 25)) / 0.15) ** 2) / 2)
    return named(peaks + random.normal(size=peaks.shape)).assign(slope=slope)


def steered(random):
    values = random.normal(size=(200, 1)) + 0.5 * random.normal(size=(200, 6))
    values[:2] = [[30, -30, 30, -30, 30, 30], [31, -29, 28, -30, 33, 29]]
    return named(values)


def gappy(random):
    values = random.normal(size=(400, 1)) + random.normal(size=(400, 8))
    return named(np.where(random.random(values.shape) < 0.3, np.nan, values))


def with_zeros(random):
    return skewed(random, 9).mask(lambda frame: frame < 0.1, 0)


CASES = {
    "rotated": (questionnaire, {"n_components": 5, "rotate": "promax"}),
    "supplementary": (questionnaire, {"supplementary": "A2", "target": "C2"}),
    "size": (crabs, {}),
    "skewed": (skewed, {}),
    "zeros": (with_zeros, {}),
    "partly logged": (skewed, {"log": ["m_a"]}),
    "arch": (gradient, {"supplementary": "slope"}),
    "steered": (steered, {}),
    "gappy": (gappy, {}),
    "unscaled": (lambda random: crabs(random).assign(m_a=lambda x: 99 * x.m_a), {"scale": False}),
    "long names": (
        lambda random: questionnaire(random).add_prefix("How far do you agree, " * 4),
        {},
    ),
    "mixed": (crabs, {"mixed": True}),
}


@pytest.mark.parametrize("case", CASES)
def test_sentences_agree_with_their_tables_views_and_advice(case, random):
    make, options = CASES[case]
    frame = make(random)
    result = el.pca(frame, **options)
    assert not result._report().failures
    assert not list(sentences.faults(result, frame, **options))


def test_the_reader_of_sentences_catches_a_wrong_figure(random):
    result = el.pca(crabs(random))
    assert len(sentences.wrong_figures("PC1 holds 12% of it. 9 rows are unlike them.", result)) == 2


def test_kernel_findings_have_their_views(random):
    angle, ring = random.uniform(0, 2 * np.pi, 300), random.choice([1, 3], 300)
    frame = named(ring[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))
    result = el.kernel_pca(frame.assign(ring=np.where(ring == 1, "inner", "outer")), 3)
    exhibits = sentences.exhibits_of(result)
    assert len(result.findings) == 5
    assert not any(sentences.unshown(each, exhibits, result.dataset) for each in result.findings)


@pytest.mark.parametrize(("make", "option"), [(skewed, ["m_a"]), (with_zeros, "auto")])
def test_advice_on_long_tails_quotes_what_it_gives(make, option, random):
    frame = make(random)
    result = el.pca(frame)
    (finding,) = (each for each in result.findings if "long tails:" in each.text)
    log = ast.literal_eval(re.search(r"log=(.*?):", finding.advice)[1])
    assert set(option) <= set(log)
    assert f"hold {el.pca(frame, log=log).variance.cumulative.iloc[1]:.0%} of" in finding.advice
    assert len(result.outliers) <= 4


def test_no_logarithm_is_advised_for_a_tail_of_low_values(random):
    assert "log=" not in said(el.pca(100 - skewed(random)))


def test_the_share_is_of_the_components_that_are_named_though_fewer_were_asked_for(random):
    groups = np.kron(np.eye(12), np.ones(100))[random.integers(12, size=700)]
    values = (random.random(groups.shape) < 0.01 + 0.4 * groups).astype(float)
    result = el.pca(sparse.csr_array(values), 3, plain=True)
    spectrum = np.linalg.eigvalsh(np.corrcoef(values.T))[::-1] / 1200
    assert (result.above_chance, len(result.variance)) == (11, 3)
    assert f"PC1 to PC11 hold {spectrum[:11].sum():.0%} of" in said(result)
    assert f"PC1, PC2 and PC3 hold {spectrum[:3].sum():.0%} of" in said(result)


def test_exact_relations_make_one_finding_and_long_labels_are_cut(random):
    values = random.normal(size=(60, 6))
    frame = named(np.column_stack([values, values @ random.normal(size=(6, 3))]))
    frame.index = [";".join(f"P{row}x{part}" for part in range(80)) for row in range(60)]
    findings = el.pca(frame).findings
    assert sum("exactly related" in each.text for each in findings) == 1
    assert "3 columns add nothing new" in " ".join(map(str, findings))
    assert max(len(each.text) for each in findings) < 400


def test_the_one_row_off_a_line_is_said_to_be_off_it(random):
    x = random.normal(size=50)
    frame = pd.DataFrame({"x": x, "y": 0.06 * random.normal(size=50) - x})
    frame.loc[24] = [1.0, 0.2]
    for count in ("auto", 2):
        assert re.search(r"row 25 \(.*only one off the line", said(el.pca(frame, count)))


def test_each_of_two_close_components_is_described_by_its_own_columns(random):
    frame = named(
        np.repeat(random.normal(size=(90, 2)), [3, 3], 1) + 0.3 * random.normal(size=(90, 6))
    )
    result = el.pca(frame)
    (pair,) = (each.text for each in result.findings if "as a pair" in each.text)
    for clause, name in zip(pair.split(". ")[0].split("; "), ("PC1", "PC2"), strict=True):
        columns = frame.columns if "all 6" in clause else re.findall(r"m_\w", clause)
        assert result.contributions[name][columns].sum() > 60


def test_rotation_reaches_the_sentences_groups_and_charts(random):
    frame = questionnaire(random)
    result = el.pca(frame, 5, rotate="promax")
    described = [each.text for each in result.opening if each.text.startswith("RC")]
    items = sorted(sorted(re.findall(r"\b[ACENO]\d", text)) for text in described)
    assert items == [[f"{trait}{number}" for number in range(1, 6)] for trait in "ACENO"]
    scores = result.scores[result.rotate("promax").loadings.loc["A2"].abs().idxmax()]
    gap = abs(scores.groupby(frame.sex).mean().diff().iloc[1]) / scores.std(ddof=0)
    assert any(
        f"{gap:.2f} standard dev" in each.text and "A2" in each.text for each in result.opening
    )
    assert result.eta2.loc["sex"].idxmax() == scores.name
    panel = result.plot.scores(2, 3).chart.panels[0]
    assert panel.x.title.startswith("RC2")
    assert_allclose(panel.marks[-1].at, result.scores[["RC2", "RC3"]], atol=1e-9)
    loadings = result.plot.loadings().chart
    assert (len(loadings.panels), len(loadings.panels[0].y.ticks)) == (5, 25)
    varimax = result.rotate("varimax").loadings
    assert_allclose(result.communalities.communality, (varimax**2).sum(axis=1))


@pytest.mark.parametrize("flip", ["PC2", "RC2", "pc1"])
def test_a_flipped_axis_is_turned_in_scores_loadings_and_the_saved_model(flip, random, tmp_path):
    frame = questionnaire(random, 200)
    plain, turned = (el.pca(frame, 3, rotate="promax", flip=each) for each in ((), flip))
    signs = np.where(plain.scores.columns == flip.upper(), -1, 1)
    assert_allclose(turned.scores, plain.scores * signs, atol=1e-9)
    assert_allclose(turned.loadings, plain.loadings * signs[:3])
    assert_allclose(turned.rotate("promax").loadings, plain.rotate("promax").loadings * signs[3:])
    turned.save(tmp_path / "model.zip")
    assert_allclose(el.load(tmp_path / "model.zip").transform(frame), turned.scores, atol=1e-9)


def test_flipping_changes_the_sentence_and_works_for_kernels_and_commands(random, tmp_path, capsys):
    frame = crabs(random)
    assert "PC1 (" in (text := said(el.explore(frame, flip="PC1")))
    assert "falls with all 5 columns" in text
    turned = el.kernel_pca(frame, flip="KPC2")
    assert_allclose(turned.scores, el.kernel_pca(frame).scores * [1, -1])
    assert_allclose(turned.transform(frame), turned.scores, atol=1e-8)
    frame.to_csv(tmp_path / "crabs.csv", index=False)
    assert main(["pca", str(tmp_path / "crabs.csv"), "--flip", "PC9"])
    assert "--flip PC9 names no component: there are PC1 to PC5" in capsys.readouterr().err


def test_a_size_factor_is_named_and_the_way_past_it_finds_the_species(random):
    frame = crabs(random)
    (finding,) = (each for each in el.pca(frame).opening if "size factor" in each.text)
    assert "normalize='clr'" in finding.advice
    assert re.search("PC1 separates (blue|orange)", finding.advice)
    assert "size factor" not in said(el.pca(frame.iloc[:, :5] - 20))  # not amounts


def test_an_arch_is_named_and_its_gradient_given(random):
    frame = gradient(random)
    result = el.pca(frame, exclude="slope")
    assert "is an arch of PC1" in result.opening[1].text
    order = abs(spearmanr(result.gradient.gradient, frame.slope)[0])
    assert order > 0.99 > abs(spearmanr(result.scores.PC1, frame.slope)[0])
    with pytest.raises(el.InputError, match="arch"):
        el.pca(crabs(random)).gradient  # noqa: B018


def test_the_loadings_of_spectra_are_curves_over_their_wavelengths(random):
    waves = np.arange(900, 1100, 4)
    peaks = np.exp(-(((waves - np.array([[950], [1040]])) / 15) ** 2))
    values = random.normal(size=(60, 2)) * [3, 1] @ peaks + 0.05 * random.normal(size=(60, 1))
    result = el.pca(pd.DataFrame(values, columns=[f"nm{each}" for each in waves]))
    curve = [
        mark for mark in result.plot.loadings().chart.panels[0].marks if isinstance(mark, Line)
    ]
    assert_allclose(curve[-1].at, np.column_stack([waves, result.loadings.PC1]))
    assert re.search(r"PC1 \(.*? rises with nm94\d to nm96\d\.", said(result))


def test_weaker_structure_has_its_own_bars(random):
    factors = random.normal(size=(600, 2)) @ [[2] * 12, [0.6, -0.6] * 2 + [0] * 8]
    result = el.pca(factors + random.normal(size=(600, 12)))
    bars = {
        x.label: x.places.tolist() for x in result.plot.scree().chart.marks if isinstance(x, Bars)
    }
    assert "Weaker structure lies in PC2." in said(result)
    assert (bars["Above chance"], bars["Weaker structure"]) == ([1], [2])


def test_reading_a_table_does_not_change_the_notes(random):
    result = el.pca(gappy(random))
    before = result.notes
    result.vif, result.rules, result.variance_intervals, result.findings  # noqa: B018
    assert result.notes == before
    assert any("VIF" in note.text for note in before)


def test_a_table_of_frequencies_is_tested_as_its_cases():
    colours = ("dark", "fair", "red")
    lines = [(*each, 90 if each[0] == each[1] else 25) for each in product(colours, colours, "fm")]
    result = el.pca(pd.DataFrame(lines, columns=["hair", "beard", "sex", "Freq"]))
    assert result.above_chance == 2


def test_series_whose_changes_share_a_driver_are_said_to(random):
    steps = 0.5 * random.normal(size=(300, 1)) + random.normal(size=(300, 8))
    frame = named(steps.cumsum(axis=0)).assign(date=pd.date_range("2020-01-01", periods=300))
    result = el.pca(frame)
    assert "changes from row to row" in said(result)
    assert not list(sentences.faults(result, frame))


def test_a_group_that_the_robust_fit_ignores_has_a_place_but_no_say(random):
    frame = steered(random).assign(batch=["bad"] * 2 + ["early", "late"] * 99)
    result, without = el.pca(frame, robust=True), el.pca(frame.iloc[2:], robust=True)
    assert result.categories.PC1.notna().all()
    assert_allclose(result.eta2.PC1, without.eta2.PC1, atol=0.01)


def test_outliers_that_are_one_group_are_said_to_be(random):
    frame = named(random.normal(size=(600, 1)) + random.normal(size=(600, 5)))
    frame["site"] = random.permutation(
        np.repeat([f"site {each}" for each in "ABCDEFGHIJKLMNOPQRST"], 30)
    )
    frame.loc[frame.index[frame.site == "site K"][:12], "m_c"] += 25
    assert "All are of site K (site)." in said(el.pca(frame))
