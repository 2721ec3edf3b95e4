"""Nearest neighbours, by a search that measures its own recall."""

from eigenlens.methods.neighbours.record import Neighbours
from eigenlens.methods.neighbours.search import nearest_neighbours
from eigenlens.methods.neighbours.space import METRICS

__all__ = ["METRICS", "Neighbours", "nearest_neighbours"]
