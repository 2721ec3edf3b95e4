"""Saved models: a ZIP of JSON and NPY, checked field by field as it loads."""
