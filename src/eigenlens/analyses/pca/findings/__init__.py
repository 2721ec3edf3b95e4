"""The sentences about a PCA."""
