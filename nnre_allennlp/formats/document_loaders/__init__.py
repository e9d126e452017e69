"""Readers of input that has text but no annotations."""
