"""Every analysis. The commands, `explore` and the loading of models all work from this list."""

from eigenlens.analyses.clusters.method import CLUSTER, ClusterSettings
from eigenlens.analyses.kernel_pca.method import KERNEL_PCA
from eigenlens.analyses.maps.method import TSNE, UMAP, MapSettings
from eigenlens.analyses.pca.method import PCA, PCASettings
from eigenlens.keywords import SharedKeywords

METHODS = (PCA, CLUSTER, TSNE, UMAP, KERNEL_PCA)  # in the order of a report

EXPLORE_SETTINGS = list({x.name: x for each in METHODS for x in each.explore_settings}.values())


class ExploreKeywords(PCASettings, ClusterSettings, MapSettings, SharedKeywords):
    """For editors and type checkers."""
