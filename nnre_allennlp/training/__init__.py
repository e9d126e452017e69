"""The trainers, data loader, checkpointer and callbacks that `allennlp train` uses."""

from nnre_allennlp.common.errors import require_allennlp

require_allennlp()
