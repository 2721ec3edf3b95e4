"""What the sections of one report are written from."""

from typing import TypeAlias

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.report.page import Exhibit, Listing
from eigenlens.result.finding import Finding
from eigenlens.results.plots import AnalysisPlots
from eigenlens.results.plots.parts import ResultParts

Blocks: TypeAlias = list[Exhibit | Listing]

_MOST_COMPONENTS = 6


class Source:
    def __init__(self, parts: ResultParts, most_rows: int) -> None:
        self.parts, self.dataset = parts, parts.whole.dataset
        self.plots = AnalysisPlots(parts, most_rows)
        self.evidence = parts.pca.evidence if parts.pca else None

    @property
    def components(self) -> Indices:
        """Those that the page can show: the kept ones, and a third to compare with."""
        if not self.evidence:
            return np.arange(0)
        wanted = min(max(self.evidence.drawn, 3), _MOST_COMPONENTS)
        return np.arange(min(wanted, len(self.evidence.fit.axes)))

    def findings(self, *topics: str) -> list[Finding]:
        return [each for each in self.parts.whole.all_findings if each.topic in topics]
