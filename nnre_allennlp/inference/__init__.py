"""Loads a trained model and predicts with it."""
