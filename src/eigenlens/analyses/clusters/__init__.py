"""Clusters, if there are any."""
