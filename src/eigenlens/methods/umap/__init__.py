"""UMAP (McInnes, Healy and Melville, 2018): a map of the rows' fuzzy sets of neighbours.

Neighbours attract, and rows drawn at random repel, down the gradient of the cross-entropy between
the memberships and the kernel 1 / (1 + a · distance²ᵇ) between places.
"""
