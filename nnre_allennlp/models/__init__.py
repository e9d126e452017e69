"""The registered models."""

from nnre_allennlp.errors import require_allennlp

require_allennlp()
