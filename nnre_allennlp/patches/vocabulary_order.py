"""Sorts a parser's vocabulary, in which AllenNLP would keep rare words in reading order."""

from typing import Any

from allennlp.data import Vocabulary

from nnre_allennlp.common.namespaces import DEPENDENCIES

_original_extend = Vocabulary._extend


def patch_vocabulary_order() -> None:
    """Order equally frequent tokens alphabetically in a vocabulary built from a treebank."""
    Vocabulary._extend = _extend_sorted  # type: ignore[method-assign, assignment]


def _extend_sorted(vocab: Vocabulary, counter: Any = None, *args: Any, **options: Any) -> None:
    if counter and DEPENDENCIES in counter:
        counter = {namespace: dict(sorted(counts.items())) for namespace, counts in counter.items()}
    _original_extend(vocab, counter, *args, **options)
