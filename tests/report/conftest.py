import shutil

import numpy as np
import pandas as pd
import pytest
from reader import Reader

import eigenlens as el
from eigenlens.table.examples import read_example

ODD_TEXTS = ["</script><b>x</b>", "%{x}", "$a_b$", "=1+1", "_x &amp; y"]


@pytest.fixture(scope="session")
def wine():
    return el.explore(read_example("wine"), perplexity=[5, 30])


@pytest.fixture(scope="session")
def odd_texts():
    """Names that a careless page or painter would take for markup, templates, TeX or formulas."""
    return ODD_TEXTS


@pytest.fixture(scope="session")
def odd():
    """An analysis with those names as its columns, its groups and some of its rows' labels."""
    random = np.random.default_rng(0)
    groups = np.arange(60) % len(ODD_TEXTS)
    values = random.normal(size=(60, 1)) + groups[:, None] + random.normal(size=(60, 5))
    frame = pd.DataFrame(values, columns=ODD_TEXTS)
    frame["<i>kind</i>"] = np.array(ODD_TEXTS)[groups]
    frame["name"] = [*ODD_TEXTS, *(f"plain {row}" for row in range(55))]
    return el.explore(frame, label="name", color="<i>kind</i>", highlight=ODD_TEXTS)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def read(browser, tmp_path):
    readers = []

    def open_report(result, **context):
        assert result.report(tmp_path / "report.html") == []
        readers.append(Reader(browser, tmp_path / "report.html", **context))
        return readers[-1]

    yield open_report
    for reader in readers:
        reader.close()
