"""Decides whether a corpus can afford to leave its unannotated words unknown in training."""

from collections.abc import Iterable
from dataclasses import replace

from nnre_allennlp.common.document import KNOWN_SPANS_KEY, Document, merge_spans
from nnre_allennlp.formats.parsing.json_fields import omit_keys


def compute_negative_surplus(document: Document) -> int:
    """Return the known characters of `document` outside entities, minus those within entities.

    Where this is negative for a whole corpus, a tagger that ignores unknown words tags most words.
    """
    entity_length = sum(
        end - start for start, end in merge_spans((e.start, e.end) for e in document.entities)
    )
    known_spans = document.get_known_spans()
    if known_spans is None:
        known_spans = [(0, len(document.text))]
    return sum(end - start for start, end in known_spans) - 2 * entity_length


def lacks_negative_words(documents: Iterable[Document]) -> bool:
    """Return whether the unknown words of the corpus `documents` must train as non-entities."""
    return sum(map(compute_negative_surplus, documents)) < 0


def mark_all_words_known(document: Document) -> Document:
    """Return `document` with its unknown words as non-entities."""
    return replace(document, extra=omit_keys(document.extra, {KNOWN_SPANS_KEY}))
