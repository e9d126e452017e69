"""Mention detection: a BIO tagger, trained as an averaged hidden Markov perceptron.

Tag 0 is O. Entity label k has the tags 2k + 1 (B) and 2k + 2 (I). The tag before a passage is O.
"""

from collections.abc import Iterable

import numpy as np

from nnre_allennlp.perceptron.compiled import Compiled
from nnre_allennlp.perceptron.weights import AveragedWeights, Weights

PREVIOUS_TAG = np.uint64(0xD1B54A32D192ED03)
"""The hash of the feature y[i-1]. It and its products have a weight for each pair of tags."""
UNKNOWN_TAG = -1
"""The gold tag of a word that was not annotated."""


class Tagger:
    """`features` is (words, d) odd hashes, and passage p has the words bounds[p]:bounds[p + 1].

    The second-order map adds each product of two features. Its hash is the product of theirs.
    """

    def __init__(
        self, label_count: int, second_order: bool, hash_bits: int, added_count: int = 0
    ) -> None:
        """The last `added_count` of the `label_count` labels were added by warm starts."""
        self.tag_count = 1 + 2 * label_count
        self.pairs = _index_tag_pairs(self.tag_count, self.tag_count - 2 * added_count)
        self.second_order = second_order
        self.weights = Weights(hash_bits, self.tag_count**2)

    def __call__(self, features: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Return the best valid tags, (words,), for `features` of passages with `bounds`."""
        tags = np.empty(len(features), np.int64)
        model = self.weights.values, self.weights.shift, self.pairs, self.second_order
        _tag(model, features, bounds, tags)
        return tags


class TaggerLearner:
    """Trains `tagger` on `features` with passage `bounds` and `gold` tags.

    In training, each incorrect tag scores `margin` more per emission feature, so updates continue
    until the gold tags win by that much. A word whose gold is `UNKNOWN_TAG` causes no update.
    """

    def __init__(
        self,
        tagger: Tagger,
        features: np.ndarray,
        bounds: np.ndarray,
        gold: np.ndarray,
        margin: float = 0.0,
    ):
        self._weights = weights = AveragedWeights(tagger.weights)
        self._model = weights.current, weights.shift, tagger.pairs, tagger.second_order
        self._corpus = features, bounds, gold
        count = features.shape[1]
        self._cost = float(margin * (count * (count + 1) // 2 if tagger.second_order else count))

    def learn(self, order: np.ndarray) -> None:
        """Take one step for each passage index in `order`."""
        _learn(
            self._model,
            self._weights.weighted_update_sum,
            self._weights.steps,
            *self._corpus,
            self._cost,
            order,
        )
        self._weights.advance(len(order))


def encode_tags(mentions: Iterable[tuple[int, int, int]], word_count: int) -> np.ndarray:
    """Return `word_count` tags for non-overlapping `mentions`, as (start, end, label index)."""
    tags = np.zeros(word_count, np.int64)
    for start, end, label in mentions:
        tags[start:end] = 2 * label + 2
        tags[start] = 2 * label + 1
    return tags


def decode_tags(tags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the starts, ends and label indices of the mentions in `tags`."""
    is_inside = (tags > 0) & (tags % 2 == 0)
    continues = np.append(is_inside[1:], False)
    starts = np.flatnonzero(tags % 2)
    return starts, np.flatnonzero((tags > 0) & ~continues) + 1, tags[starts] // 2


def _index_tag_pairs(tag_count: int, first_count: int) -> np.ndarray:
    """Return the index of each (previous tag, tag), which is stable when tags are added.

    The pairs of the first `first_count` tags are in row order, followed by each later tag's.
    """
    before, tag = np.indices((tag_count, tag_count), np.uint64)
    later = np.maximum(before, tag)
    later_indices = later * later + np.where(before == later, tag, later + before + np.uint64(1))
    return np.where(later < first_count, before * np.uint64(first_count) + tag, later_indices)


Model = tuple[np.ndarray, np.uint64, np.ndarray, bool]
"""Weights, their shift, the indices of tag pairs, and whether features are second-order."""


@Compiled
def _find_slots(model: Model, word: np.ndarray, slots: np.ndarray) -> tuple[int, int]:
    """Write a word's emission slots, then its transition slots, and return where each kind ends."""
    _, shift, _, second_order = model
    if not second_order:
        for i in range(len(word)):
            slots[i] = (word[i] * word[i]) >> shift
        slots[len(word)] = PREVIOUS_TAG >> shift
        return len(word), len(word) + 1
    count = 0
    for i in range(len(word)):
        partners, products = word[i:], slots[count:]
        for j in range(len(partners)):
            products[j] = (word[i] * partners[j]) >> shift
        count += len(partners)
    slots[count] = PREVIOUS_TAG >> shift
    for i in range(len(word)):
        slots[count + 1 + i] = (word[i] * PREVIOUS_TAG) >> shift
    return count, count + 1 + len(word)


@Compiled
def _sum_weights(weights: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    """Four slots at a time, so that their cache misses overlap. Unsigned indices need no checks."""
    sums[:] = 0
    width, rest = np.uint64(len(sums)), len(slots) % 4
    for j in range(rest, len(slots), 4):
        a, b, c, d = slots[j], slots[j + 1], slots[j + 2], slots[j + 3]
        for k in range(width):
            sums[k] += (weights[a + k] + weights[b + k]) + (weights[c + k] + weights[d + k])
    for slot in slots[:rest]:
        for k in range(width):
            sums[k] += weights[slot + k]


@Compiled
def _viterbi(
    model: Model, words: np.ndarray, tags: np.ndarray, gold: np.ndarray, cost: float
) -> None:
    """Write the best `tags`. Each word's `gold` tag scores `cost` less, unless that is 0."""
    weights, _, pairs, second_order = model
    tag_count = len(pairs)
    slots = np.empty((words.shape[1] + 2) ** 2, np.uint64)
    emissions = np.empty(tag_count, np.float32)
    transitions = np.empty(tag_count * tag_count, np.float32)
    best = np.empty((len(words) + 1, tag_count), np.float32)
    previous = np.empty((len(words), tag_count), np.int64)
    best[0] = -np.inf
    best[0, 0] = 0
    for i in range(len(words)):
        middle, end = _find_slots(model, words[i], slots)
        _sum_weights(weights, slots[:middle], emissions)
        if cost and gold[i] != UNKNOWN_TAG:
            emissions[gold[i]] -= cost
        if second_order or i == 0:  # first-order transitions are the same at every word
            _sum_weights(weights, slots[middle:end], transitions)
        for tag in range(tag_count):
            is_inside = tag > 0 and tag % 2 == 0
            top, source = np.float32(-np.inf), 0
            for before in range(tag - 1 if is_inside else 0, tag + 1 if is_inside else tag_count):
                score = best[i, before] + transitions[pairs[before, tag]]
                if score > top:
                    top, source = score, before
            best[i + 1, tag], previous[i, tag] = top + emissions[tag], source
    last = 0
    for tag in range(tag_count):
        if best[-1, tag] > best[-1, last]:
            last = tag
    for i in range(len(words) - 1, -1, -1):
        tags[i], last = last, previous[i, last]


@Compiled
def _tag(model: Model, features: np.ndarray, bounds: np.ndarray, tags: np.ndarray) -> None:
    for p in range(len(bounds) - 1):
        start, stop = bounds[p], bounds[p + 1]
        _viterbi(model, features[start:stop], tags[start:stop], tags[:0], 0.0)


@Compiled
def _learn(
    model: Model,
    update_sum: np.ndarray,
    steps: int,
    features: np.ndarray,
    bounds: np.ndarray,
    gold: np.ndarray,
    cost: float,
    order: np.ndarray,
) -> None:
    weights, _, pairs, _ = model
    slots = np.empty((features.shape[1] + 2) ** 2, np.uint64)
    predicted, target = np.empty_like(gold), np.empty_like(gold)
    for p in order:
        start, stop = bounds[p], bounds[p + 1]
        _viterbi(model, features[start:stop], predicted[start:stop], gold[start:stop], cost)
        for i in range(start, stop):
            if gold[i] == UNKNOWN_TAG:
                target[i] = predicted[i]
                continue
            target[i] = gold[i]
            if predicted[i] == target[i] and (i == start or predicted[i - 1] == target[i - 1]):
                continue  # here Φ(x, y) - Φ(x, ŷ) is 0
            middle, end = _find_slots(model, features[i], slots)
            for tags, change in ((target, 1), (predicted, -1)):
                pair = np.int64(pairs[tags[i - 1] if i > start else 0, tags[i]])
                for j in range(end):
                    index = np.int64(slots[j]) + (tags[i] if j < middle else pair)
                    weights[index] += change
                    update_sum[index] += change * steps
        steps += 1
