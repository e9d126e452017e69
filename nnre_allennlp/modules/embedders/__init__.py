"""Embedders, which map each word of a passage to a vector."""
