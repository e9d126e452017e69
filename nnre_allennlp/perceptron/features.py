"""The slides' features of words, mentions and pairs of mentions."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from nnre_allennlp.perceptron.compiled import Compiled
from nnre_allennlp.perceptron.hashed_passages import HashedPassages, Spans
from nnre_allennlp.perceptron.hashing import combine_hashes
from nnre_allennlp.perceptron.inference import Beam
from nnre_allennlp.perceptron.sparse_features import FeatureBuilder, Ranges, SparseFeatures

WINDOW = 2
"""The number of words on each side of a word, and of items around a mention or pair."""
PAIR_CONTEXT_WEIGHT = 0.5

_combine_hashes = Compiled(combine_hashes)


def extract_word_features(text: HashedPassages, with_spelling: bool = True) -> np.ndarray:
    """Return (words, d) for `text`: a bias, each class alone and with the word, and windows.

    The windows of words and shapes are omitted unless `with_spelling` is true.
    """
    windowed = text.windowed if with_spelling else text.windowed[2:]
    with_word = combine_hashes(text.classes, text.windowed[0])
    local_features = np.concatenate(
        [np.zeros_like(text.windowed[:1]), text.positional_classes, with_word]
    )
    count = len(local_features) + (2 * WINDOW + 1) * len(windowed)
    features = np.empty((text.bounds[-1], count), np.uint64)
    _write_word_features(local_features, windowed, text.bounds, features)
    return features


def extract_mention_features(text: HashedPassages, spans: Spans) -> SparseFeatures:
    """Return the features of the mentions at `spans` in `text`."""
    builder = FeatureBuilder(len(spans.starts))
    builder.add_features("head", text.tokens[:, spans.heads])
    builder.add_features("head's class", text.classes[:, spans.heads])
    # These two together tell whether the mention is a known phrase, and of which class.
    boundary_classes = (
        text.positional_classes[:, spans.starts],
        text.positional_classes[:, spans.heads],
    )
    builder.add_features("known", combine_hashes(*boundary_classes))
    builder.add_ngrams("inside", text.tokens, (spans.starts, spans.ends))
    left, right = _get_context_ranges(text.bounds, spans.passages, spans.starts, spans.ends)
    builder.add_ngrams("left", text.tokens, left)
    builder.add_ngrams("right", text.tokens, right)
    return builder.build()


def add_pair_features(
    builder: FeatureBuilder,
    text: HashedPassages,
    first: Spans,
    second: Spans,
    labels: tuple[Beam, Beam] | None,
) -> None:
    """Add to `builder` the features of the pairs of `first` and `second` spans in `text`.

    `labels` are the candidate labels of both mentions, or None if relations do not read them.
    """
    builder.add_features("first head", text.tokens[:, first.heads])
    builder.add_features("second head", text.tokens[:, second.heads])
    if labels is not None:
        first_labels, second_labels = labels
        for i, j in product(range(first_labels.labels.shape[1]), repeat=2):
            label_pair = combine_hashes(
                first_labels.labels[:, i].astype(np.uint64),
                second_labels.labels[:, j].astype(np.uint64),
            )
            builder.add_features(
                "entities",
                label_pair,
                where=first_labels.is_active[:, i] & second_labels.is_active[:, j],
            )

    def add_context(unit: str, tokens: np.ndarray, offsets: Sequence[np.ndarray]) -> None:
        bounds, start, after_first, before_second, end = offsets
        left, right = _get_context_ranges(bounds, first.passages, start, end)
        builder.add_ngrams(f"{unit} between", tokens, (after_first, before_second))
        builder.add_ngrams(f"{unit} left", tokens, left, PAIR_CONTEXT_WEIGHT)
        builder.add_ngrams(f"{unit} right", tokens, right, PAIR_CONTEXT_WEIGHT)

    end = np.maximum(first.ends, second.ends)  # the second may lie inside the first
    words = text.bounds, first.starts, first.ends, second.starts, end
    add_context("words", text.tokens, words)
    chunks = [np.searchsorted(text.chunk_heads, offsets) for offsets in words]
    heads, between = text.tokens[:, text.chunk_heads], (chunks[2], chunks[3])
    add_context("chunks", heads, chunks)
    builder.add_path("path of labels", text.chunk_labels, between)
    builder.add_path("path of heads", heads[0], between)


def _get_context_ranges(
    bounds: np.ndarray, passages: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[Ranges, Ranges]:
    left = np.maximum(starts - WINDOW, bounds[passages]), starts
    return left, (ends, np.minimum(ends + WINDOW, bounds[passages + 1]))


@Compiled
def _write_word_features(
    local_features: np.ndarray, windowed: np.ndarray, bounds: np.ndarray, features: np.ndarray
) -> None:
    for p in range(len(bounds) - 1):
        for i in range(bounds[p], bounds[p + 1]):
            for column in range(len(local_features)):
                features[i, column] = _combine_hashes(
                    np.uint64(column + 1), local_features[column, i]
                )
            column = len(local_features)
            for row in windowed:
                for j in range(i - WINDOW, i + WINDOW + 1):
                    value = row[j] if bounds[p] <= j < bounds[p + 1] else np.uint64(0)
                    features[i, column] = _combine_hashes(np.uint64(column + 1), value)
                    column += 1
