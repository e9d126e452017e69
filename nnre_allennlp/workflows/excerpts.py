"""Splits a stream of documents into short, distinct excerpts that are not annotated yet."""

import heapq
import random
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from nnre_allennlp.common.document import CONTEXT_KEY, AnnotationLevel, Document
from nnre_allennlp.common.text_digests import compute_sentence_digest, compute_text_digest
from nnre_allennlp.data.corpus.overlap import SentenceIndex

if TYPE_CHECKING:
    from nnre_allennlp.data.layout import Layout

SOURCE_KEY = "nnre_source"
"""The key of an excerpt's origin: its document's id and its offsets in that document."""
CONTEXT_LENGTH = 200


def iter_excerpts(
    documents: Iterable[Document],
    layout: Layout,
    excluded: Iterable[Document],
    trained_digests: Iterable[str] = (),
) -> Iterator[Document]:
    """Yield the non-overlapping passages of `documents` under `layout`, each text once.

    A passage is skipped if it, or one of its sentences, is in `excluded` or `trained_digests`, or
    if it overlaps a sentence of `excluded` that its document splits differently.
    """
    excluded_digests, excluded_sentences = set(trained_digests), SentenceIndex()
    for document in excluded:
        excluded_digests.add(compute_text_digest(document.text))
        for passage in layout.split_document(document).passages:
            for sentence in passage.sentences:
                excluded_digests.add(compute_sentence_digest(sentence))
                excluded_sentences.add_sentence(sentence)
    seen_digests = set()
    for ordinal, document in enumerate(documents, start=1):
        if compute_text_digest(document.text) in excluded_digests:
            continue
        split, next_word = layout.split_document(document), 0
        excluded_words = excluded_sentences.find_covered_words(split.words.forms)
        for passage in split.passages:
            if passage.start < next_word and passage is not split.passages[-1]:
                continue
            next_word = passage.start + len(passage.words)
            if not excluded_words.isdisjoint(range(passage.start, next_word)):
                continue
            start, end = split.words.starts[passage.start], split.words.ends[next_word - 1]
            digest = compute_text_digest(text := document.text[start:end])
            digests = {digest, *map(compute_sentence_digest, passage.sentences)}
            if digest not in seen_digests and digests.isdisjoint(excluded_digests):
                seen_digests.add(digest)
                source_id = ordinal if document.id is None else document.id
                source = {"id": source_id, "start": start, "end": end}
                context = document.text[max(start - CONTEXT_LENGTH, 0) : end + CONTEXT_LENGTH]
                excerpt_id = f"{source_id}#{start}-{end}"
                yield Document(
                    text,
                    annotated=AnnotationLevel.NOTHING,
                    id=excerpt_id,
                    extra={SOURCE_KEY: source, CONTEXT_KEY: context},
                )


def sample_stream[Item](items: Iterable[Item], count: int, rng: random.Random) -> list[Item]:
    """Return a uniform sample of up to `count` of `items` by `rng`, in constant memory."""
    return heapq.nlargest(count, items, key=lambda _: rng.random())
