"""Conversion between documents and a model's passages and labels."""
