"""Removes predictions that the text does not assert, unless the training data labels their kind."""
