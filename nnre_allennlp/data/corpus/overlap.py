"""Decides whether a document repeats text that is annotated, or that a model was trained on."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.text_digests import (
    compute_sentence_digest,
    compute_text_digest,
    normalize_text,
)

MAX_TRAINED_FRACTION = 0.1
"""Of a document's entities. Without a tolerance, a shared footer would exclude every document."""
PREFIX_LENGTH = 20
"""A sentence with fewer characters may occur within another one by chance."""


def is_trained_on(document: Document, digests: Collection[str]) -> bool:
    """Return whether `digests` has the text of `document`, or sentences with its entities."""
    if compute_text_digest(document.text) in digests:
        return True
    if not (digests and document.entities):
        return False
    from nnre_allennlp.data.tokenization.tokenizer import Tokenizer  # spaCy is slow to import

    words = Tokenizer()(document)
    sentences = list(pairwise(words.sentence_starts))
    is_trained = [compute_sentence_digest(words.forms[a:b]) in digests for a, b in sentences]
    later_starts = [words.starts[start] for start, _ in sentences[1:]]
    count = sum(is_trained[bisect_right(later_starts, e.start)] for e in document.entities)
    return count > MAX_TRAINED_FRACTION * len(document.entities)


class SentenceIndex:
    """Finds known sentences in a text, however that text is split into words and sentences."""

    def __init__(self) -> None:
        self._by_prefix: dict[str, set[str]] = {}

    def add_sentence(self, words: Sequence[str]) -> None:
        """Add the sentence of `words`, unless it is shorter than `PREFIX_LENGTH`."""
        if len(text := "".join(map(normalize_text, words))) >= PREFIX_LENGTH:
            self._by_prefix.setdefault(text[:PREFIX_LENGTH], set()).add(text)

    def find_covered_words(self, words: Sequence[str]) -> set[int]:
        """Return the indices of the `words` that overlap an occurrence of a known sentence."""
        parts = list(map(normalize_text, words)) if self._by_prefix else []
        text, ends = "".join(parts), list(accumulate(map(len, parts)))
        covered: set[int] = set()
        for start in range(len(text)):
            for sentence in self._by_prefix.get(text[start : start + PREFIX_LENGTH], ()):
                if text.startswith(sentence, start):
                    last = bisect_left(ends, start + len(sentence))
                    covered.update(range(bisect_right(ends, start), last + 1))
        return covered
