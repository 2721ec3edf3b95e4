"""The methods that one result holds, whether it is a whole analysis or only one of them."""

from dataclasses import dataclass
from typing import Self

from eigenlens.analyses.analysis import Analysis
from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.analyses.kernel_pca.result import KernelPCAResult
from eigenlens.analyses.maps.result import TSNEResult
from eigenlens.analyses.pca.result import PCAResult
from eigenlens.result.base import Result


@dataclass(frozen=True)
class ResultParts:
    whole: Result
    pca: PCAResult | None
    cluster: ClusterResult | None
    tsne: TSNEResult | None
    kernel: KernelPCAResult | None

    @classmethod
    def of(cls, result: Result) -> Self:
        if isinstance(result, Analysis):
            return cls(result, result.pca, result.cluster, result.tsne, result.kernel_pca)
        return cls(
            result,
            result if isinstance(result, PCAResult) else None,
            result if isinstance(result, ClusterResult) else None,
            result if isinstance(result, TSNEResult) else None,
            result if isinstance(result, KernelPCAResult) else None,
        )
