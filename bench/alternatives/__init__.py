"""Mycelium beside DataHub's own agent tools, and beside search-and-dump."""

from bench.alternatives.comparison import measure

__all__ = ["measure"]
