"""Imports run one way, and nothing heavy loads before it is needed."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import eigenlens

PACKAGE = Path(eigenlens.__file__).parent
LAYERS = ["table", "methods", "checks", "dataset", "batches", "charts", "report", "result"]
LAYERS += ["live", "analyses", "estimators", "cli"]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path):
    """Our modules that a file imports anywhere: in functions and for types too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


GRAPH = {name: set(imports(path)) for name, path in MODULES.items()}


def layer(name):
    """The root modules are the lowest layer, and the package's own two files the highest."""
    top = [*name.split("."), "__main__"][1]
    if top == "__main__":
        return len(LAYERS)
    return LAYERS.index(top) if (PACKAGE / top).is_dir() else -1


def test_no_files_import_one_another_in_a_circle():
    assert "eigenlens.result.reporting.build" in GRAPH["eigenlens.result.base"]  # a deferred one
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_a_layer_imports_only_from_earlier_ones():
    upward = [(a, b) for a in GRAPH for b in GRAPH[a] if layer(b) > layer(a)]
    assert upward == []


def test_the_numerics_know_nothing_of_tables():
    numerics = [
        name for name in GRAPH if name.startswith(("eigenlens.methods", "eigenlens.checks"))
    ]
    assert [(a, b) for a in numerics for b in GRAPH[a] if b.startswith("eigenlens.table")] == []


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--help", "numpy polars rich"),
        ("pca --example wine", "sklearn numba matplotlib pandas scipy.stats"),
        ("pca --example breast_cancer --report pca.html", "numba"),
        ("explore --example wine", "sklearn numba matplotlib pandas"),
    ],
)
def test_a_command_loads_only_what_it_needs(command, unneeded, tmp_path):
    words = [sys.executable, "-X", "importtime", "-m", "eigenlens", *command.split()]
    log = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "eigenlens.cli.main" in loaded
    assert loaded.isdisjoint(unneeded.split())
