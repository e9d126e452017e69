"""The registered predictors."""

from nnre_allennlp.common.errors import require_allennlp

require_allennlp()
