"""Tasks of several steps: training, cross-validation and the selection of texts to annotate."""
