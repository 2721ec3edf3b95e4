"""What the charts say, checked on their descriptions."""

import inspect
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

import eigenlens as el
from eigenlens.charts.marks import Area, Arrows, Bars, Cells, Labels, Line, Points
from eigenlens.charts.placing import place_labels
from eigenlens.charts.row_style import Groups
from eigenlens.charts.shapes import ellipse
from eigenlens.charts.text import short_names, text_width

WINE = load_wine(as_frame=True).data
STANDARD = (WINE - WINE.mean()) / WINE.std()


def marks(plot, kind, panel=0):
    return [mark for mark in plot.chart.panels[panel].marks if isinstance(mark, kind)]


def labelled(plot, label, panel=0):
    return next(
        mark for mark in plot.chart.panels[panel].marks if getattr(mark, "label", "") == label
    )


def names(axis):
    return [name for _, name in axis.ticks]


@pytest.mark.parametrize(("x", "y", "held"), [(1, 2, "55%"), (3, 1, "47%"), (9, 13, "3%")])
def test_a_biplot_speaks_only_of_the_components_that_it_draws(wine, x, y, held):
    plot, fit = wine.plot.biplot(x, y), PCA().fit(STANDARD)
    (panel,), (arrows,), (dots,) = plot.chart.panels, marks(plot, Arrows), marks(plot, Points)
    assert plot.chart.title == f"PC{x} and PC{y} hold {held} of the variance"
    assert_allclose(dots.at, fit.transform(STANDARD)[:, [x - 1, y - 1]], atol=1e-9)
    stretch = float(plot.chart.note.split("× ")[1].split()[0].rstrip("."))
    loadings = pd.DataFrame(fit.components_[[x - 1, y - 1]].T, WINE.columns)
    texts = next(mark.texts for mark in marks(plot, Labels) if mark.at is arrows.at)
    assert_allclose(arrows.at, stretch * loadings.loc[texts], atol=1e-9)
    assert panel.equal
    low, high = np.array([panel.x.limits, panel.y.limits]).T
    assert ((low < arrows.at) & (arrows.at < high)).all()


def test_correlation_scaling_has_unit_scores_and_correlations_for_arrows(wine):
    plot = wine.plot.biplot(scaling="correlation")
    (dots,), (arrows,) = marks(plot, Points), marks(plot, Arrows)
    assert_allclose(dots.at.std(axis=0, ddof=1), 1)
    stretch = float(plot.chart.note.split("× ")[1].split()[0].rstrip("."))
    expected = [np.corrcoef(WINE.color_intensity, scores)[0, 1] for scores in dots.at.T]
    assert np.isclose(arrows.at / stretch, expected).all(axis=1).any()


def test_the_waterfall_of_france_ends_at_its_published_score(reference):
    plot = el.pca(reference("time_countries").path).plot.waterfall("france")
    *steps, total = marks(plot, Bars)
    assert plot.chart.title == "Why France scores 1.395 on PC1"
    assert sum((bars.ends - bars.starts).sum() for bars in steps) == pytest.approx(total.ends[0])


def test_the_lesson_traces_its_row_and_shows_vif_before_and_after(reference):
    plots = el.pca(reference("carpentries_xy").path, ddof=0).plot
    turn = plots.geometry(row=11)
    assert [marks(turn, Labels, at)[0].texts for at in (0, 1)] == [
        ["(1.20, −1.29)"],
        ["(1.76, −0.07)"],
    ]
    assert_allclose(10 ** labelled(plots.vif(), "Before PCA").ends, 45.174497)
    assert_allclose(10 ** labelled(plots.vif(), "After PCA").at[0, 0], 1)


def test_clouds_with_one_regression_line_are_told_apart_by_their_axes():
    random, clouds = np.random.default_rng(0), []
    for name, spread in zip("abc", (0.2, 1, 2.5), strict=True):
        x = random.normal(size=400)
        clouds.append(
            pd.DataFrame({"x": x, "y": 0.5 * x + spread * random.normal(size=400), "cloud": name})
        )
    plot = el.pca(pd.concat(clouds, ignore_index=True), scale=False).plot.geometry(
        by="cloud", regression=True
    )

    def slope(label, panel):
        run, rise = np.diff(labelled(plot, label, panel).at, axis=0)[0]
        return rise / run

    for panel, cloud in enumerate(clouds):
        axis = PCA(1).fit(cloud[["x", "y"]]).components_[0]
        assert slope("Regression line", panel) == pytest.approx(np.polyfit(cloud.x, cloud.y, 1)[0])
        assert slope("PC1", panel) == pytest.approx(axis[1] / axis[0])


def test_heatmaps_hold_the_numbers_that_their_names_say(wine):
    plot = wine.plot.correlations()
    order = names(plot.chart.panels[0].x)
    assert_allclose(marks(plot, Cells)[0].values, WINE.corr().loc[order, order], atol=1e-6)
    assert abs(order.index("flavanoids") - order.index("total_phenols")) == 1
    plot = wine.plot.groups()
    means = STANDARD.groupby(load_wine().target).mean().T
    assert_allclose(marks(plot, Cells)[0].values, means.loc[names(plot.chart.panels[0].y)])


def test_the_scree_marks_what_is_above_chance_and_the_loadings_lie_in_their_intervals(wine):
    shares = PCA().fit(STANDARD).explained_variance_ratio_
    assert_allclose(labelled(wine.plot.scree(), "Above chance").ends, shares[:3])
    assert_allclose(marks(wine.plot.cumulative(), Line)[-1].at[:, 1], shares.cumsum())
    plot, first = wine.plot.loadings(), PCA(1).fit(STANDARD).components_[0]
    expected = pd.Series(first, WINE.columns)[names(plot.chart.panels[0].y)].to_numpy()
    low, high, _ = labelled(plot, "95% interval").at[:, 0].reshape(-1, 3).T
    assert ((low < expected) & (expected < high)).all()
    for bars in marks(plot, Bars):
        assert_allclose(bars.ends, expected[bars.places.astype(int)])


def test_an_ellipse_is_the_gaussian_contour_of_95_percent():
    places = np.random.default_rng(0).normal(size=(50, 2)) @ [[3, 1], [0, 0.5]]
    offsets = ellipse(places) - places.mean(axis=0)
    distances = (offsets @ np.linalg.inv(np.cov(places.T)) * offsets).sum(axis=1)
    assert_allclose(distances, chi2.ppf(0.95, 2))


def test_a_group_of_one_has_no_ellipse():
    frame = WINE.assign(kind=["lone"] + ["a", "b"] * 88 + ["a"])
    plot = el.pca(frame, color="kind").plot.biplot(ellipses=True)
    colours = {level.name: level.colour for level in plot.chart.row_style.colouring.levels}
    assert [area.colour for area in marks(plot, Area)] == [colours["a"], colours["b"]]


def test_many_groups_get_a_colour_each_and_only_the_smallest_of_hundreds_are_grey():
    codes = np.r_[np.repeat(np.arange(230), np.arange(1, 231)), -1]
    groups = Groups.of("kind", [f"g{number}" for number in range(230)], codes)
    expected = [*(f"g{number}" for number in range(30, 230)), "30 smaller groups", "(missing)"]
    assert [level.name for level in groups.levels] == expected
    assert len({level.colour for level in groups.levels}) == 201
    names = [groups.levels[code].name for code in groups.codes[[0, -2, -1]]]
    assert names == [expected[-2], "g229", "(missing)"]


def test_a_close_up_says_how_many_rows_it_leaves_out_and_keeps_the_highlighted():
    values = np.random.default_rng(0).uniform(size=(2000, 3))
    values[:3] = [[90, 90, 90], [-80, -80, -80], [2, 2, 2]]
    plots = el.pca(values).plot
    assert len(marks(plots.biplot(), Points)[0].rows) == 2000
    close = plots.biplot(close_up=True, highlight=3)
    assert marks(close, Points)[0].rows.tolist() == list(range(2, 2000))
    assert "leaves out 2 far rows" in close.chart.note


def test_a_sample_of_many_rows_is_stated_and_keeps_those_that_matter():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300_000, 1)) + random.normal(size=(300_000, 3)))
    frame = frame.set_axis(list("abc"), axis=1).assign(kind="common")
    rare, far, chosen = [*range(1000, 1012)], [*range(299_990, 300_000)], [*range(150_000, 150_010)]
    frame.loc[rare, "kind"] = "rare"
    frame.loc[far, "a"] = 40
    plot = el.pca(frame, color="kind").plot.scores(highlight=[row + 1 for row in chosen])
    (dots,) = marks(plot, Points)
    assert "100,000 of 300,000 rows" in plot.chart.note
    assert set(rare + far + chosen) <= set(dots.rows.tolist())
    assert np.median(dots.rows) == pytest.approx(150_000, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_placed_labels_never_meet_or_leave_the_frame(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.standard_t(3, size=(50, 9))).add_prefix("a long column name ")
    frame["name"] = [f"{'row' * (1 + row % 5)} {row}" for row in range(50)]
    (panel,) = el.pca(frame, label="name").plot.biplot(highlight=list(frame.name[:20])).chart.panels
    size = np.array([width := random.uniform(250, 700), panel.height(width)])
    low, high = np.array([panel.x.limits, panel.y.limits]).T
    placed = place_labels(panel, *size)
    boxes = [
        (
            (each.at - low) / (high - low) * size + each.offset,
            np.array([text_width(each.text), 13]) / 2,
        )
        for each in placed
    ]
    assert len(boxes) >= 10
    assert all(((middle >= half) & (middle + half <= size)).all() for middle, half in boxes)
    assert all(
        (abs(a - b) >= near + far - 0.1).any() for (a, near), (b, far) in combinations(boxes, 2)
    )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda plot: plot.biplot(1, 14), "no component 14: this PCA has 13"),
        (lambda plot: plot.biplot(0, 1), "no component 0"),
        (lambda plot: plot.biplot(2, 2), "same component twice"),
        (lambda plot: plot.biplot(color="prolin"), "Did you mean 'proline'"),
        (lambda plot: plot.biplot(shape="proline"), "too many values"),
        (lambda plot: plot.biplot(scaling="form"), "'distance' or 'correlation'"),
        (lambda plot: plot.biplot(highlight=500), "Row 500"),
        (lambda plot: plot.geometry("class", "hue"), "not one of the analysed columns"),
        (lambda plot: plot.geometry("hue", "hue"), "2 different columns"),
        (lambda plot: plot.map(7), "only at 5 and 30"),
        (lambda plot: plot.kernel(), "no chart 'kernel'"),
    ],
)
def test_an_impossible_chart_is_refused_with_its_cause(wine, draw, message):
    with pytest.raises(el.InputError, match=message):
        draw(wine.plot)


def test_long_names_that_begin_alike_keep_the_words_that_differ():
    asked = "In your own opinion, how {} is the {} of our service?"
    questions = [asked.format(a, b) for a in ("good", "important") for b in ("speed", "low price")]
    assert short_names(questions) == [
        "…good…speed…",
        "…good…low price…",
        "…important…speed…",
        "…important…low price…",
    ]
    assert short_names([*questions, "Would you recommend us to a friend?"])[0] == "…good…speed…"
    fields = [f"meanBloodPressureAtVisit{visit}WhileSeatedAtRest" for visit in (1, 12)]
    assert short_names(["age", *fields]) == ["age", "…1…", "…12…"]


def test_a_long_column_has_one_name_of_its_own_in_every_chart():
    plots = el.pca(WINE.rename(columns="The laboratory's reading of {} in this cask".format)).plot
    ticks = names(plots.loadings().chart.panels[0].y)
    assert len(set(ticks)) == 13
    assert "…proline…" in ticks
    assert set(names(plots.correlations().chart.panels[0].x)) == set(ticks)
    assert set(marks(plots.circle(), Labels)[0].texts) == set(ticks)


def test_rows_components_and_columns_may_come_in_any_kind_of_list(wine):
    for rows in (np.array([3, 5]), pd.Series([5, 3]), range(3, 6, 2), (np.int64(3), 5), {3, 5}):
        assert wine.plot.scores(highlight=rows).chart.row_style.highlighted.tolist() == [2, 4]
    assert wine.plot.waterfall(np.int64(3)).chart.title == wine.plot.waterfall(3).chart.title
    assert [panel.title for panel in wine.plot.loadings(2).chart.panels] == ["PC2 (19%)"]
    assert wine.plot.score_pairs(np.arange(1, 4)).chart.across == 2
    assert wine.plot.scatter_matrix(WINE.columns[:3]).chart.across == 2


@pytest.mark.parametrize("name", ["map", "beside_pca"])
def test_reliability_is_that_of_the_map_that_is_drawn(wine, name):
    for perplexity, quality in zip((5, 30), wine.tsne._evidence.qualities, strict=True):
        chart = getattr(wine.plot, name)(perplexity, color="reliability").chart
        assert_allclose(chart.row_style.colouring.values, quality.kept_by_row)


def test_a_column_called_reliability_colours_the_map():
    plot = el.tsne(WINE.rename(columns={"hue": "reliability"})).plot.map(color="reliability")
    assert_allclose(plot.chart.row_style.colouring.values, WINE.hue)


def test_groups_are_named_on_the_chart_only_where_they_lie_apart():
    random, kinds = np.random.default_rng(0), np.arange(600) % 6
    for gap, expected in ((0, set()), (6, set("abcdef"))):
        frame = pd.DataFrame(random.normal(size=(600, 3)) + gap * kinds[:, None]).add_prefix("m")
        plot = el.pca(frame.assign(kind=np.array(list("abcdef"))[kinds]), color="kind").plot
        assert {text for mark in marks(plot.scores(), Labels) for text in mark.texts} == expected


def test_help_shows_every_option_of_a_chart(wine):
    options = inspect.signature(wine.plot.map).parameters
    assert list(options) == ["perplexity", "n_neighbors", "color", "shape", "highlight", "ax"]


def test_ratings_are_spread_in_a_scatter_matrix_and_measurements_are_not(wine):
    rating = (WINE.alcohol - 10).round()
    plot = el.pca(WINE.assign(rating=rating)).plot.scatter_matrix(["rating", "hue"])
    xs, ys = marks(plot, Points)[0].at.T
    assert len(set(xs)) == len(WINE)
    assert_allclose(xs.round(), rating)
    assert_allclose(ys, WINE.hue)
    assert "spread" in plot.chart.note
    assert not wine.plot.scatter_matrix().chart.note


def test_the_geometry_passes_over_near_copies():
    (before, _) = el.pca(WINE.assign(copy=2 * WINE.hue)).plot.geometry().chart.panels
    assert {before.x.title, before.y.title} == {
        "flavanoids, standardised",
        "total_phenols, standardised",
    }


def test_texts_are_coloured_by_their_clusters_unless_a_column_is_named():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3, 64)).repeat(30, axis=0) + 0.3 * random.normal(size=(90, 64))
    given = {"text": [f"note {n}" for n in range(90)], "join": pd.DataFrame({"via": [*"ab"] * 45})}
    for color, name in (None, "Cluster"), ("via", "via"):
        analysis = el.explore(vectors, color=color, **given)
        assert analysis.plot.map().chart.row_style.colouring.name == name
