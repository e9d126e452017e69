"""Configurable model components: embedders, encoders, scorers and their resources."""

from nnre_allennlp.common.errors import require_allennlp

require_allennlp()
