"""Whole processes from a CSV file, beside a script of pandas and the peer."""

import functools

from benchmarks.features.peers import name_of
from benchmarks.features.sweep import heading, row
from benchmarks.features.tables import SHAPES, file_of
from benchmarks.harness import CACHE, measure_command

READ = "import sys, pandas; table = pandas.read_csv(sys.argv[1]); "
WRITE = "; table.join(pandas.DataFrame(results)).to_csv(sys.argv[2], index=False)"
FIT = READ + "from benchmarks.features.peers import run_method; results = run_method({!r}, table)"
SAVE = READ + (
    "import joblib; from benchmarks.features.peers import pipeline; "
    "joblib.dump(pipeline('pca', len(table)).fit(table.iloc[:, :-1]), sys.argv[3])"
)
APPLY = READ + "import joblib; results = joblib.load(sys.argv[3]).transform(table.iloc[:, :-1])"
OUTPUT = CACHE / "features-out.csv"


def _model(shape, ending):
    return CACHE / "features-model-{}x{}.{}".format(*shape, ending)


def _sweep(arguments):
    return [measure_command(*arguments(each), repeats=3, within=2) for each in SHAPES]


def ours(command, *options):
    return _sweep(lambda shape: ("-m", "eigenlens", command, file_of(shape, "csv"), *options))


@functools.cache
def script(code):
    return _sweep(lambda shape: ("-c", code, file_of(shape, "csv"), OUTPUT, _model(shape, "pkl")))


def commands():
    heading("Peer")
    row(
        "`columns`", ours("columns"), "pandas' `describe`", script(READ + "print(table.describe())")
    )
    for command, method, options in (
        ("pca", "pca", ("-k", 3)),
        ("cluster", "cluster", ("--clusters", 3)),
        ("cluster", "graph_cluster", ()),
        ("kernel-pca", "kernel_pca", ("-k", 3)),
        ("tsne", "tsne", ()),
        ("umap", "umap", ()),
    ):
        own = ours(command, *options, "-o", OUTPUT)
        title = " ".join(map(str, (command, *options)))
        row(f"`{title}`", own, name_of(method), script(FIT.format(method) + WRITE))
    own = ours("explore", "-o", OUTPUT.with_suffix(".html"))
    row("`explore`", own, "The t-SNE script alone", script(FIT.format("tsne") + WRITE))

    for shape in SHAPES:
        source = file_of(shape, "csv")
        measure_command("-m", "eigenlens", "pca", source, "-k", 3, "--save", _model(shape, "zip"))
        measure_command("-c", SAVE, source, OUTPUT, _model(shape, "pkl"))
    apply = "-m", "eigenlens", "apply"
    own = _sweep(lambda shape: (*apply, _model(shape, "zip"), file_of(shape, "csv"), "-o", OUTPUT))
    row("`apply`", own, "scikit-learn, joblib", script(APPLY + WRITE))
