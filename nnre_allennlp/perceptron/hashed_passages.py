"""Passages with the analyses of their words, hashed for the learners."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from nnre_allennlp.common.annotations import Mention
from nnre_allennlp.perceptron.hashing import (
    CACHE_SIZE,
    combine_hashes,
    compute_digest,
    from_digests,
    hash_strings,
)
from nnre_allennlp.perceptron.spelling import get_word_shape, hash_spellings


class Analysis(NamedTuple):
    """One passage. A field that no source provides is empty."""

    words: Sequence[str]
    tags: Sequence[str] = ()
    lemmas: Sequence[str] = ()
    chunks: Sequence[tuple[int, str]] = ()
    """Each chunk's head word and label, in order."""
    classes: Sequence[Sequence[Mention]] = ()
    """The phrases that each lexicon or entity recognizer matches, with their classes."""


class Spans(NamedTuple):
    """Word ranges in order, with the index of each one's passage."""

    starts: np.ndarray
    ends: np.ndarray
    passages: np.ndarray

    def take(self, indices: np.ndarray) -> Spans:
        """Return the spans at `indices`."""
        return Spans(self.starts[indices], self.ends[indices], self.passages[indices])

    @property
    def heads(self) -> np.ndarray:
        """The last word of each span."""
        return self.ends - 1


@dataclass(frozen=True)
class HashedPassages:
    """Concatenated passages. A row of a matrix is one hashed attribute of every word."""

    words: Sequence[Sequence[str]]  # by passage
    bounds: np.ndarray  # (passages + 1,)
    windowed: np.ndarray  # word, shape, and any tag and its initial
    tokens: np.ndarray  # word, tag or else shape, and any lemma
    classes: np.ndarray  # (sources, words)
    positional_classes: np.ndarray  # with the word's position in its phrase
    chunk_heads: np.ndarray  # (chunks,) word indices
    chunk_labels: np.ndarray  # (chunks,)

    @classmethod
    def from_analyses(cls, passages: Sequence[Analysis]) -> HashedPassages:
        """Concatenate and hash `passages`."""
        words, tags, lemmas, chunks, classes = zip(*passages, strict=True)
        bounds = np.cumsum([0, *map(len, words)])
        forms, shapes = from_digests(map(_digest_word, chain(*words))).reshape(-1, 2).T
        windowed, tokens = [forms, shapes], [forms, shapes]
        if any(tags):
            windowed += list(from_digests(map(_digest_tag, chain(*tags))).reshape(-1, 2).T)
            tokens[1] = windowed[2]
        if any(lemmas):
            tokens.append(hash_strings(map(str.lower, chain(*lemmas))))
        starts = bounds[:-1].tolist()
        heads = [
            start + head for start, items in zip(starts, chunks, strict=True) for head, _ in items
        ]
        return cls(
            words,
            bounds,
            np.array(windowed),
            np.array(tokens),
            *_hash_classes(classes, starts, len(forms)),
            np.array(heads, np.int64),
            hash_strings(label for _, label in chain(*chunks)),
        )

    @cached_property
    def spellings(self) -> np.ndarray:
        """The hash of each word's `Attribute`s, (words, attributes)."""
        return hash_spellings(chain(*self.words))

    def to_spans(self, by_passage: Sequence[Sequence[Mention]]) -> Spans:
        """Return the spans of the mentions `by_passage`, in offsets of the concatenation."""
        rows = [(m.start, m.end, index) for index, items in enumerate(by_passage) for m in items]
        starts, ends, passages = np.array(rows, np.int64).reshape(-1, 3).T
        return Spans(starts + self.bounds[passages], ends + self.bounds[passages], passages)


@lru_cache(CACHE_SIZE)
def _digest_word(word: str) -> bytes:
    return compute_digest(word.lower()) + compute_digest(get_word_shape(word))


@lru_cache(CACHE_SIZE)
def _digest_tag(tag: str) -> bytes:
    return compute_digest(tag) + compute_digest(tag[:1])


def _hash_classes(
    by_passage: Sequence[Sequence[Sequence[Mention]]], offsets: list[int], word_count: int
) -> tuple[np.ndarray, np.ndarray]:
    classes = np.zeros((len(by_passage[0]), word_count), np.uint64)
    positions = np.zeros_like(classes)  # 1 for a phrase's first word, plus 2 for its last
    for source, phrases in enumerate(zip(*by_passage, strict=True)):
        labels, starts, lasts = [""] * word_count, [], []
        for offset, items in zip(offsets, phrases, strict=True):
            for start, end, label in items:
                labels[offset + start : offset + end] = [label] * (end - start)
                starts.append(offset + start)
                lasts.append(offset + end - 1)
        classes[source] = hash_strings(labels)
        positions[source, starts] += 1
        positions[source, lasts] += 2
    return classes, combine_hashes(classes, positions)
