"""Kernel PCA's command and options."""

from eigenlens.analyses.pca.method import FLIP
from eigenlens.result.method import Method, amount, setting

KERNEL_PCA = Method(
    name="kernel_pca",
    title="Kernel PCA",
    summary="find components that can follow curves",
    package=__package__,
    result="KernelPCAResult",
    settings=[
        setting(
            "n_components",
            "components to keep: a count, a share of variance, or auto for two",
            type=amount,
            metavar="K",
        ),
        setting(
            "kernel",
            "rbf, polynomial, cosine, linear, or precomputed for a square table of similarities",
            type=str.lower,
            metavar="NAME",
        ),
        setting("gamma", "the kernel's sharpness (taken from the data)", type=float, metavar="X"),
        setting("degree", "the polynomial's degree (3)", type=int, metavar="N"),
        setting("coef0", "the polynomial's constant (1)", type=float, metavar="X"),
        FLIP,
        setting("landmarks", "approximate, through this many rows", type=int, metavar="N"),
    ],
)
