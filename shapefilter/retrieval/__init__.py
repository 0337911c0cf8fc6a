"""Ranking, accepting, saved filters and the index."""
