"""Sentences about a PCA."""
