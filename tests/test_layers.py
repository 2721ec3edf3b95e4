"""Data flows one way, and nothing heavy loads before it is needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import eigenlens

PACKAGE = Path(eigenlens.__file__).parent
LAYERS = ["table", "methods", "checks"]
LAYERS += ["estimators", "cli"]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                if name.startswith("eigenlens.") and name.split(".")[1] in LAYERS:
                    yield name.split(".")[1]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_earlier_ones(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    if layer in ("methods", "checks"):
        allowed.remove("table")
    paths = list((PACKAGE / layer).rglob("*.py"))
    assert paths
    assert {path: set(imported_layers(path)) - allowed for path in paths} == {
        path: set() for path in paths
    }


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--help", "numpy polars rich"),
        ("pca --example wine", "sklearn numba matplotlib pandas scipy.stats"),
        ("explore --example wine", "sklearn numba matplotlib pandas"),
    ],
)
def test_a_command_loads_only_what_it_needs(command, unneeded, tmp_path):
    words = [sys.executable, "-X", "importtime", "-m", "eigenlens", *command.split()]
    log = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "eigenlens.cli.main" in loaded
    assert loaded.isdisjoint(unneeded.split())
