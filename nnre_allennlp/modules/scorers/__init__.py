"""Scorers of entity tags, relation labels and dependency arcs."""
