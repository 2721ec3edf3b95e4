"""The charts of a kernel PCA."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence
from eigenlens.analyses.pca.charts import variance
from eigenlens.arrays import Array
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.charts.row_style import Gradient
from eigenlens.result.plots import Catalogue, Plots, chart, component_plane
from eigenlens.result.styles import Style


class KernelPlots(Plots[KernelEvidence]):
    def _main(self) -> Plot:
        return self.kernel()

    @chart
    def kernel(self, **style: Unpack[Style]) -> Chart:
        """The rows on the first two kernel components, beside plain PCA."""
        found = self._evidence
        name = f"Kernel PCA ({found.kernel.name})"
        plane = component_plane("KPC", self._scores, found.shares, name)
        row_style = self._styles.row_style(**style).within(self._styles.rows_of(found))
        if style.get("color") is None and row_style.colouring is None:  # to match the panels by eye
            row_style = replace(row_style, colouring=self._first_component)
        if found.kernel.name == "precomputed":
            return scores.scatter("Kernel PCA", plane, row_style)
        return scores.side_by_side("PCA beside kernel PCA", [self._pca_plane(2), plane], row_style)

    @chart
    def kernel_scree(self) -> Chart:
        """Each kernel component's share of the variance in the kernel's space."""
        return variance.scree(self._evidence.shares)

    @property
    def _first_component(self) -> Gradient:
        return Gradient.of("KPC1", self._scores[:, 0])

    @property
    def _scores(self) -> Array:
        """For every row, with NaN for those outside kernel PCA's sample."""
        rows = self._styles.rows_of(self._evidence)
        return np.asarray(self._styles.for_every_row(rows, self._evidence.scores))

    def _catalogue(self) -> Catalogue:
        return {"kernel": self.kernel, "kernel_scree": self.kernel_scree}
