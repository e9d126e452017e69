"""Linguistic annotations for the perceptron pipeline: tags, lemmas, chunks and classes."""
