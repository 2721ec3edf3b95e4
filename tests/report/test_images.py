"""Charts as Matplotlib paints them."""

import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import eigenlens as el


def svg_texts(plot, folder):
    tree = ElementTree.parse(plot.save(folder / "chart.svg"))
    return {"".join(each.itertext()) for each in tree.iterfind(".//{*}text")}


def test_every_chart_is_saved(wine, tmp_path):
    paths = wine.plot.save_all(tmp_path / "new" / "figures", "svg")
    assert {path.stem for path in paths} == {
        *("correlations", "scatter_matrix", "vif", "groups", "geometry", "cloud", "scree"),
        *("cumulative", "biplot", "scores", "score_pairs", "circle", "loadings", "contributions"),
        *(
            "waterfall",
            "outliers",
            "clusters",
            "profiles",
            "gap",
            "borders",
            "markers",
            "map",
            "perplexities",
        ),
        "beside_pca",
    }
    for path in paths:
        assert getattr(wine.plot, path.stem)().chart.title[:30] in path.read_text("utf-8")


def test_the_ending_picks_the_format_and_nothing_global_changes(wine, tmp_path):
    before, plot = dict(matplotlib.rcParams), wine.plot.main()
    assert plot.save(tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    pixels = np.asarray(Image.open(plot.save(tmp_path / "a.png")).convert("RGB"))
    assert (pixels.std(axis=2) > 30).mean() > 0.003  # coloured dots
    assert plot.save(tmp_path / "a.svg").read_bytes() == plot.save(tmp_path / "b.svg").read_bytes()
    assert plot._repr_png_()[0].startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == before
    with pytest.raises(el.InputError, match=r"\.png, \.svg or \.pdf"):
        plot.save(tmp_path / "a.bmp")


@pytest.mark.parametrize("name", ["biplot", "loadings", "correlations", "groups", "map"])
def test_odd_names_appear_literally(odd, odd_texts, tmp_path, name):
    assert set(odd_texts) <= svg_texts(getattr(odd.plot, name)(), tmp_path)


def test_a_chart_is_drawn_on_the_callers_axes(wine):
    figure = Figure()
    left, middle, right = figure.subplots(1, 3)
    wine.plot.biplot().draw(left)
    assert any("Distance scaling" in each.get_text() for each in left.texts)
    assert sum(len(dots.get_offsets()) for dots in left.collections) == 178
    assert (left.get_aspect(), left.get_xlabel()) == (1, "PC1 (36%)")
    assert not middle.has_data()
    wine.plot.beside_pca(color="cluster", ax=[middle, right])
    assert right.has_data()
    with pytest.raises(el.InputError, match="2 panels"):
        wine.plot.beside_pca().draw(left)
    with pytest.raises(el.InputError, match="projection='3d'"):
        wine.plot.cloud().draw(left)


def test_bars_keep_their_names_and_lengths_on_axes_that_share_y(wine):
    left, right = wine.plot.contributions([1, 2], ax=Figure().subplots(1, 2, sharey=True))
    assert "flavanoids" in [each.get_text() for each in left.get_yticklabels()]
    lengths = [bar.vertices[:, 0].max() for bar in right.collections[0].get_paths()]
    assert sum(lengths) == pytest.approx(1)


def test_painted_labels_stay_apart_and_inside(reference):
    figure = el.pca(reference("usarrests").path).plot.biplot().figure()
    figure.draw_without_rendering()
    (axes,) = figure.axes
    boxes = [Text.get_window_extent(each) for each in axes.texts if each.get_text()]
    assert len(boxes) == 54
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_report_needs_no_matplotlib(tmp_path):
    script = (
        "import sys; from eigenlens.cli.main import main; main(['explore', '--example', 'iris']);"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "iris-report.html").exists()


def test_rounding_is_not_drawn_as_a_residual():
    rows = np.random.default_rng(0).normal(size=(80, 3))
    assert el.pca(rows, 2).plot.outliers(ax=Figure().subplots()).get_ylabel().startswith("Q")
    flat = rows[:, :2] @ [[1, 0, 1], [0, 1, 1]]
    assert el.pca(flat, 2).plot.outliers(ax=Figure().subplots()).get_ylim()[1] > 80
