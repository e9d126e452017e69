"""Tensor code that registers no class with AllenNLP."""
