"""Kernel PCA: exact while that is affordable, and by Nyström's method beyond."""
