"""The feature set "extended": affixes, word classes, and the other mentions around a pair.

Archives depend on the templates, including their names and order, so these must never change.
"""

import numpy as np

from nnre_allennlp.perceptron import features
from nnre_allennlp.perceptron.compiled import Compiled
from nnre_allennlp.perceptron.hashed_passages import HashedPassages, Spans
from nnre_allennlp.perceptron.hashing import combine_hashes
from nnre_allennlp.perceptron.sparse_features import FeatureBuilder
from nnre_allennlp.perceptron.spelling import Attribute

WORD_TEMPLATES = [
    *([(Attribute.NORMALIZED, offset)] for offset in range(-2, 3)),
    *([(Attribute.CLASS, offset)] for offset in range(-2, 3)),
    *([(Attribute.SHAPE, offset)] for offset in range(-1, 2)),
    [(Attribute.EXACT, 0)],
    [(Attribute.PREFIX_3, 0)],
    [(Attribute.PREFIX_4, 0)],
    [(Attribute.SUFFIX_2, 0)],
    [(Attribute.SUFFIX_3, 0)],
    [(Attribute.SUFFIX_4, 0)],
    [(Attribute.CLASS, -1), (Attribute.CLASS, 0)],
    [(Attribute.CLASS, 0), (Attribute.CLASS, 1)],
    [(Attribute.SHAPE, -1), (Attribute.SHAPE, 0)],
    [(Attribute.SHAPE, 0), (Attribute.SHAPE, 1)],
    [(Attribute.SHAPE, -1), (Attribute.SHAPE, 0), (Attribute.SHAPE, 1)],
    [(Attribute.NORMALIZED, -1), (Attribute.SHAPE, 0)],
    [(Attribute.SHAPE, 0), (Attribute.NORMALIZED, 1)],
]
"""Each template is a conjunction of (attribute, offset from the word)."""
DISTANCE_BINS = (1, 2, 3, 4, 6, 9, 14, 21)
MAX_COUNT = 3
"""Larger counts of mentions, and longer gaps to a neighboring mention, share one feature."""
WIDE_WINDOW = 6
WIDE_CONTEXT_WEIGHT = 0.7
ARGUMENT_WORDS_WEIGHT = 0.5

_TERMS = np.array(
    [(column, *term) for column, template in enumerate(WORD_TEMPLATES) for term in template]
)
_combine_hashes = Compiled(combine_hashes)


def extract_word_features(text: HashedPassages) -> np.ndarray:
    """Return (words, d) for `text`: `WORD_TEMPLATES`, then a bias and the sources' features."""
    source_features = features.extract_word_features(text, with_spelling=False)
    seeds = -np.arange(1, len(WORD_TEMPLATES) + 1)  # unlike those of `source_features`
    hashes = np.empty((len(source_features), len(seeds) + source_features.shape[1]), np.uint64)
    hashes[:, : len(seeds)], hashes[:, len(seeds) :] = seeds.astype(np.uint64), source_features
    _combine_terms(_TERMS, text.spellings, text.bounds, hashes)
    return hashes


def add_pair_features(
    builder: FeatureBuilder,
    text: HashedPassages,
    spans: Spans,
    labels: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
) -> None:
    """Add the templates that the slides' pair features lack.

    Args:
        builder: The builder, with one example per pair.
        text: The passages.
        spans: All mentions in `text`.
        labels: The most probable label of each of `spans`.
        pairs: The indices in `spans` of each pair's first and second mention.
    """
    first, second = map(spans.take, pairs)
    passage_starts, passage_ends = text.bounds[first.passages], text.bounds[first.passages + 1]
    end = np.maximum(first.ends, second.ends)  # the second may lie inside the first
    label_pairs = combine_hashes(*(labels[side].astype(np.uint64) for side in pairs))
    words, classes, stems = np.ascontiguousarray(
        text.spellings.T[[Attribute.NORMALIZED, Attribute.CLASS, Attribute.PREFIX_4]]
    )

    def add_with_labels(name: str, *rows: np.ndarray) -> None:
        builder.add_features(name, combine_hashes(label_pairs, np.array(rows, np.uint64)))

    # The words before and after each mention, (4, pairs), with 0 outside the passage.
    adjacent = np.array([first.starts - 1, first.ends, second.starts - 1, second.ends])
    is_inside = (passage_starts <= adjacent) & (adjacent < passage_ends)
    adjacent_classes = classes.take(adjacent, mode="clip") * is_inside
    add_with_labels("adjacent words", *words.take(adjacent, mode="clip") * is_inside)
    add_with_labels(
        "adjacent classes", *combine_hashes(adjacent_classes[:-1], adjacent_classes[1:])
    )
    head_classes = classes[first.heads], classes[second.heads]
    add_with_labels("head classes", *head_classes, combine_hashes(*head_classes))
    add_with_labels("same head", words[first.heads] == words[second.heads])
    word_distances = np.digitize(second.starts - first.ends, DISTANCE_BINS)
    add_with_labels("distance", word_distances, np.minimum(pairs[1] - pairs[0], MAX_COUNT + 1))
    between_counts, passage_counts = _count_competitors(spans, labels, pairs)
    add_with_labels("competitors between", between_counts)
    add_with_labels("competitors in passage", passage_counts)
    previous, following = _hash_neighbors(spans, labels)
    add_with_labels("neighbors", previous[pairs[0]], following[pairs[1]])

    between = first.ends, second.starts
    builder.add_path("path of classes", classes, between, seeds=label_pairs)
    builder.add_ngrams("stems between", stems[None], between)
    left = np.maximum(first.starts - WIDE_WINDOW, passage_starts), first.starts
    right = end, np.minimum(end + WIDE_WINDOW, passage_ends)
    builder.add_ngrams("stems left", stems[None], left, WIDE_CONTEXT_WEIGHT)
    builder.add_ngrams("stems right", stems[None], right, WIDE_CONTEXT_WEIGHT)
    for name, side in ("first words", first), ("second words", second):
        builder.add_ngrams(name, words[None], (side.starts, side.ends), ARGUMENT_WORDS_WEIGHT)


def _count_competitors(
    spans: Spans, labels: np.ndarray, pairs: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Encode how many mentions have each argument's label: between a pair, and in its passage."""
    first, second = pairs
    one_hot = labels[:, None] == np.arange(labels.max(initial=0) + 1)
    totals = np.zeros((len(labels) + 1, one_hot.shape[1]), np.int64)  # row i counts spans[:i]
    one_hot.cumsum(axis=0, out=totals[1:])
    argument_labels = np.array([labels[first], labels[second]])

    def encode_counts(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        counts = totals[ends, argument_labels] - totals[starts, argument_labels]  # (2, pairs)
        first_counts, second_counts = np.minimum(counts, MAX_COUNT)
        return first_counts * (MAX_COUNT + 1) + second_counts

    passages = spans.passages[first]
    passage_bounds = np.searchsorted(spans.passages, [passages, passages + 1])
    return encode_counts(first + 1, second), encode_counts(*passage_bounds)


def _hash_neighbors(spans: Spans, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hash the label and distance of each span's previous and next span, or 0 if there is none."""
    gaps = np.clip(spans.starts[1:] - spans.ends[:-1], 0, MAX_COUNT).astype(np.uint64)
    is_same_passage = spans.passages[1:] == spans.passages[:-1]
    previous, following = np.zeros((2, len(labels)), np.uint64)
    previous[1:] = combine_hashes(labels[:-1].astype(np.uint64), gaps) * is_same_passage
    following[:-1] = combine_hashes(labels[1:].astype(np.uint64), gaps) * is_same_passage
    return previous, following


@Compiled
def _combine_terms(
    terms: np.ndarray, spellings: np.ndarray, bounds: np.ndarray, hashes: np.ndarray
) -> None:
    """Combine each (column, attribute, offset) of `terms` into that column of `hashes`."""
    for p in range(len(bounds) - 1):
        start, end = bounds[p], bounds[p + 1]
        for term in range(len(terms)):
            column, attribute, offset = terms[term]
            for i in range(start, end):
                is_inside = start <= i + offset < end
                value = spellings[i + offset, attribute] if is_inside else np.uint64(0)
                hashes[i, column] = _combine_hashes(hashes[i, column], value)
