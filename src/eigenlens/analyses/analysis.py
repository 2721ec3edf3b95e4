"""Everything that `explore` found in one table."""

from typing import TYPE_CHECKING, cast

from eigenlens.analyses.clusters.method import Names
from eigenlens.errors import InputError
from eigenlens.result.call import spell
from eigenlens.result.combined import Combined

if TYPE_CHECKING:
    from eigenlens.analyses.clusters.result import ClusterResult
    from eigenlens.analyses.kernel_pca.result import KernelPCAResult
    from eigenlens.analyses.maps.result import TSNEResult, UMAPResult
    from eigenlens.analyses.pca.result import PCAResult
    from eigenlens.live.widget import Widget


class Analysis(Combined):
    """What `explore` gives: a full result for each method, or None for one that was not made.

    `kernel_pca` is there only when the cloud of rows is curved. `failures` has a message for each
    part that broke, as against one that this table does not allow.
    """

    pca: "PCAResult"
    cluster: "ClusterResult | None"
    tsne: "TSNEResult | None"
    umap: "UMAPResult | None"
    kernel_pca: "KernelPCAResult | None"

    def rename(self, names: Names) -> "Analysis":
        """The same analysis with your names for the clusters, as in `rename({1: "Barolo"})`."""
        if self.cluster is None:
            raise InputError("This analysis has no clusters to name.")
        made, own = self._exploration, self.cluster.rename(names)._evidence.own_names
        settings = {**made.settings, "names": {part + 1: name for part, name in own.items()}}
        renamed = cast(Analysis, made.explorer.run(made.dataset, settings, self))
        renamed._again = self._again
        renamed.command = self._command_then(f"rename({spell(names, 'names')})")
        return renamed

    def widget(self) -> "Widget":
        """The live page, for a notebook: change any choice, or drill into a selection."""
        from eigenlens.live.widget import Widget

        return Widget(self)
