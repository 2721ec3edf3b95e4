"""The result of a PCA: its evidence, its tables, its sentences and its model."""
