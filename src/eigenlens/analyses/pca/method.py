"""PCA's command and options."""

from collections.abc import Sequence
from typing import TypedDict

from eigenlens.result.method import Method, amount, setting

# The tables that `pca --show` can print, each an attribute of the result.
TABLES = (
    "variance", "loadings", "correlations", "contributions", "cos2", "scores", "row_contributions",
    "row_cos2", "covariance_matrix", "correlation_matrix", "categories", "eta2",
    "supplementary_columns", "supplementary_scores", "vif", "vif_after", "rules", "chance",
    "variance_intervals", "loading_intervals", "outliers", "target", "communalities", "gradient",
)  # fmt: skip


class PCASettings(TypedDict, total=False):
    rotate: str | None
    flip: str | Sequence[str]
    robust: bool
    threshold: float


FLIP = setting(
    "flip", "turn axes round, such as PC2", nargs="+", action="extend", metavar="COMPONENT"
)
_EXPLORED = (
    setting(
        "n_components",
        "components to keep: a count, a share of variance such as 0.75, or auto",
        type=amount,
        metavar="K",
    ),
    setting(
        "rotate",
        "turn the components onto few columns each",
        choices=("varimax", "promax"),
        type=str.lower,
    ),
    FLIP,
    setting("robust", "fit without the gross outliers, then score them too", action="store_true"),
    setting("threshold", "the share for the variance rule (0.8)", type=amount, metavar="SHARE"),
)

PCA = Method(
    name="pca",
    title="PCA",
    summary="find the principal components",
    package=__package__,
    result="PCAResult",
    settings=[
        *_EXPLORED,
        setting("whiten", "give the scores a variance of one", action="store_true"),
    ],
    explore_settings=_EXPLORED,
    stage=0,
    command_settings=[
        setting(
            "explain", "take apart a row's scores, by label or number", nargs="+", metavar="ROW"
        ),
        setting(
            "show",
            "print these tables: " + ", ".join(TABLES),
            nargs="+",
            action="extend",
            choices=TABLES,
            type=lambda name: name.lower().replace("-", "_"),
            metavar="NAME",
        ),
        setting("prepared", "write the table as the PCA saw it", metavar="FILE"),
        setting("reconstruction", "write the rows as the kept components see them", metavar="FILE"),
    ],
)
