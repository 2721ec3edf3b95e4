import os
from pathlib import Path

import pytest

# Before NumPy loads: BLAS threads spin while they wait, which starves the other test processes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from references import Reference


@pytest.fixture(scope="session")
def test_data():
    """The folder of public tables and R's answers, which is kept outside the project."""
    folder = os.environ.get("EIGENLENS_TEST_DATA")
    if not folder:
        pytest.skip("EIGENLENS_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def reference(test_data):
    """reference("iris") is that table with R's answers."""
    return lambda name: Reference(test_data / "reference" / name)
