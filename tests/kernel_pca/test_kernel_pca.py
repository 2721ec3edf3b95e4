import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import assert_same_up_to_sign, values
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import KernelCenterer

from eigenlens import InputError
from eigenlens.analyses.kernel_pca.run import kernel_pca

WINE = load_wine(as_frame=True).data
STANDARD = ((WINE - WINE.mean()) / WINE.std()).to_numpy()


def rings(count=400):
    points, ring = make_circles(count, factor=0.3, noise=0.05, random_state=0)
    return pd.DataFrame(points, columns=["x", "y"]).assign(ring=np.where(ring, "inner", "outer"))


@pytest.mark.parametrize(
    "name",
    ["carpentries_xy", "decathlon", "iris", "nfl_combine_2021", "time_countries", "usarrests"],
)
def test_agrees_with_kernlab(reference, name):
    table = reference(name)
    frame, theirs = table.frame, table["kpca"]
    if name == "nfl_combine_2021":
        frame = frame[~frame.POS.isin(["QB", "K", "P", "LS"])]
    rows = frame[table["columns"]].dropna()
    result = kernel_pca(rows, len(theirs["eig"]), gamma=theirs["sigma"], columns=table["columns"])
    assert_allclose(result._evidence.fit.eigenvalues / len(rows), theirs["eig"], rtol=1e-9)
    assert_same_up_to_sign(result.scores * np.sqrt(len(rows)), values(theirs["rotated"]), 1e-9)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "cosine", "linear"])
def test_shares_are_of_the_centred_kernels_trace(kernel):
    result = kernel_pca(WINE, 3, kernel=kernel)
    matrix = pairwise_kernels(
        STANDARD, metric=kernel, filter_params=True, gamma=result.kernel.gamma
    )
    centred = KernelCenterer().fit_transform(matrix)
    expected = np.linalg.eigvalsh(centred)[:-4:-1] / centred.trace()
    assert_allclose(result.variance["proportion"], expected)
    assert_allclose(result.variance["eigenvalue"], result.scores.var())
    assert_allclose(result.transform(WINE.iloc[::-1, ::-1]), result.scores[::-1], atol=1e-10)


def test_many_tiles_give_the_exact_answer_at_any_offset_and_thread_count():
    rows = rings(1500)[["x", "y"]].to_numpy()
    theirs = KernelPCA(4, kernel="rbf", gamma=2, random_state=0).fit_transform(rows)
    one, three = (kernel_pca(rows + 1e6, 4, gamma=2, scale=False, threads=n) for n in (1, 3))
    assert_allclose(one._evidence.scores, theirs, atol=1e-7)
    assert_array_equal(one._evidence.scores, three._evidence.scores)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "cosine", "linear"])
def test_landmarks_come_close_to_the_exact_answer_and_say_so(kernel):
    frame = rings(5000 if kernel == "linear" else 1000)
    exact, rough = (kernel_pca(frame, 2, kernel=kernel, landmarks=n) for n in (None, 150))
    assert_allclose(rough._evidence.shares[:2], exact._evidence.shares[:2], rtol=1e-4)
    assert_allclose(rough.scores, exact.scores, atol=1e-3)
    assert_allclose(rough.transform(frame), rough.scores, atol=1e-8)
    assert "exact" in exact.notes[-1].text
    assert "150 random ones" in rough.notes[-1].text


def test_landmarks_that_add_nothing_are_dropped():
    # Cubics in two columns span ten dimensions, however far out some rows lie.
    rows = np.random.default_rng(0).standard_t(2, size=(600, 2))
    exact, rough = (kernel_pca(rows, kernel="polynomial", landmarks=n) for n in (None, 200))
    assert len(rough.model.expansion.references) == 10
    assert_allclose(rough.scores, exact.scores, atol=1e-7)


def test_too_few_landmarks_are_a_finding():
    noise = np.random.default_rng(0).normal(size=(500, 30))
    result = kernel_pca(noise, landmarks=10)
    assert result._evidence.fit.captured < 0.5
    assert any("approximate" in finding.text for finding in result.findings)


def test_the_default_width_separates_two_rings_in_any_units():
    result = kernel_pca(rings())
    first = result.scores["KPC1"].groupby(rings().ring)
    assert first.min().max() > first.max().min()
    said = " ".join(map(str, result.findings))
    assert "KPC1 is curved" in said
    assert "distance from the centre" in said
    assert "KPC1 separates " in said
    large = kernel_pca(rings()[["x", "y"]] * 1000, scale=False)
    small = kernel_pca(rings()[["x", "y"]], scale=False)
    assert_allclose(large.scores, small.scores, atol=1e-8)
    assert json.loads(json.dumps(result.to_dict()))["kernel"] == "rbf"


def test_an_unscaled_column_that_decides_the_result_is_named():
    def said(**options):
        return [each.text for each in kernel_pca(WINE, **options).findings]

    expected = [each.text for each in kernel_pca(WINE, scale=False)._unit_findings()]
    assert "proline" in expected[0]
    assert expected[0] in said(scale=False)
    assert expected[0] not in said()


def test_a_linear_kernel_inverts_to_the_original_units():
    whole = kernel_pca(WINE, 13, kernel="linear")
    assert_allclose(whole.inverse_transform(whole.scores), WINE, rtol=1e-9)
    two, theirs = kernel_pca(WINE, 2, kernel="linear", scale=False), PCA(2).fit(WINE)
    expected = theirs.inverse_transform(theirs.transform(WINE))
    assert_allclose(two.inverse_transform(two.scores), expected, rtol=1e-8)


def test_preimages_of_new_rows_lie_near_them():
    frame = rings(600)[["x", "y"]] + 100
    result = kernel_pca(frame[:400], 6)
    back = result.inverse_transform(result.transform(frame[400:]))
    assert np.abs(back.to_numpy() - frame[400:].to_numpy()).mean() < 0.02


def test_a_precomputed_kernel_is_the_kernel_it_came_from():
    matrix = pairwise_kernels(STANDARD, metric="rbf", gamma=0.1)
    given, own = kernel_pca(matrix, 3, kernel="precomputed"), kernel_pca(WINE, 3, gamma=0.1)
    assert_allclose(given._evidence.scores, own._evidence.scores, atol=1e-10)
    assert_allclose(given.transform(matrix[:5]), own._evidence.scores[:5], atol=1e-10)


def test_a_share_keeps_just_enough_components():
    shares = kernel_pca(WINE, 0.5).variance["cumulative"]
    assert shares.iloc[-2] < 0.5 <= shares.iloc[-1]


def test_a_kernel_of_low_rank_gives_what_it_has():
    result = kernel_pca(rings(), 5, kernel="linear")
    assert result.n_components == 2
    assert "only 2 components" in " ".join(map(str, result.notes))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "rfb"}, "Did you mean 'rbf'"),
        ({"gamma": 0}, "above 0"),
        ({"gamma": float("nan")}, "above 0"),
        ({"degree": 2}, "no use for degree=2"),
        ({"kernel": "poly", "degree": 1.5}, "whole number"),
        ({"kernel": "poly", "degree": 900}, "not finite"),
        ({"kernel": "precomputed"}, "must be square"),
        ({"n_components": 0}, "give a count, a share"),
        ({"n_components": 1001}, "limit of 1,000"),
        ({"n_components": 0.999, "gamma": 5}, "hold only"),
        ({"gamma": 1e-30}, "looks the same"),
        ({"landmarks": 1}, "from 2"),
        ({"kernel": "precomputed", "log": "ash"}, "cannot use log"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        kernel_pca(WINE, **options)


def test_a_lopsided_kernel_is_refused():
    with pytest.raises(InputError, match="symmetric"):
        kernel_pca(STANDARD[:13], kernel="precomputed")
