from collections import Counter
from itertools import combinations_with_replacement, pairwise, product

import numpy as np
import pytest

from nnre_allennlp.perceptron.tagger import (
    PREVIOUS_TAG,
    UNKNOWN_TAG,
    Tagger,
    TaggerLearner,
    decode_tags,
    encode_tags,
)

TAGS = ["O", "B-a", "I-a", "B-b", "I-b"]
HASH_BITS = 20


def enumerate_valid_sequences(length):
    """In the order in which Viterbi breaks ties: by the last tag first."""
    for backwards in product(range(len(TAGS)), repeat=length):
        names = ["O", *(TAGS[tag] for tag in reversed(backwards))]
        if all(b[0] != "I" or a[1:] == b[1:] for a, b in pairwise(names)):
            yield backwards[::-1]


def phi(words, tags, second_order):
    """Counts of (one or two features, the previous tag or None, the tag)."""
    counts = Counter()
    for word, (before, tag) in zip(words.tolist(), pairwise([0, *tags]), strict=True):
        pairs = combinations_with_replacement([*word, int(PREVIOUS_TAG)], 2)
        for a, b in pairs:
            if second_order or a == b:
                counts[a, b, before if b == int(PREVIOUS_TAG) else None, tag] += 1
    return counts


def find_best_by_enumeration(weight, words, second_order, gold=(), cost=0):
    def score(tags):
        error_count = sum(tag != gold_tag for tag, gold_tag in zip(tags, gold, strict=False))
        counts = phi(words, tags, second_order)
        return sum(weight(key) * n for key, n in counts.items()) + cost * error_count

    return max(enumerate_valid_sequences(len(words)), key=score)


def get_stored_weight(tagger, key):
    a, b, before, tag = key
    hashed = b if a == b == int(PREVIOUS_TAG) else a * b % 2**64
    return float(tagger.weights.values[(hashed >> 64 - HASH_BITS) + (before or 0) * 5 + tag])


def build_random_passages(random):
    """Each word has two features, each one of three."""
    hashes = random.integers(2**64, size=(3, 2), dtype=np.uint64) | np.uint64(1)
    return [hashes[random.integers(3, size=(length, 2)), [0, 1]] for length in (1, 3, 2, 4, 3)]


def end_to_end(passages):
    return np.concatenate(passages), np.cumsum([0, *map(len, passages)])


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_viterbi_finds_best_valid_tags(seed, second_order):
    random = np.random.default_rng(seed)
    tagger, passages = Tagger(2, second_order, HASH_BITS), build_random_passages(random)
    tagger.weights.values[:] = random.integers(-9, 10, len(tagger.weights.values))
    expected = [
        find_best_by_enumeration(lambda key: get_stored_weight(tagger, key), words, second_order)
        for words in passages
    ]
    assert tagger(*end_to_end(passages)).tolist() == [tag for tags in expected for tag in tags]


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("margin", [0, 2])
def test_tagger_learner_matches_pseudocode(margin, seed, second_order):
    cost = margin * (3 if second_order else 2)
    random = np.random.default_rng(seed)
    passages = build_random_passages(random)
    gold = [tuple(random.choice(list(enumerate_valid_sequences(len(words))))) for words in passages]
    epochs = [random.permutation(len(passages)) for _ in range(3)]

    w, total = Counter(), Counter()
    for j in np.concatenate(epochs):
        actual = find_best_by_enumeration(w.__getitem__, passages[j], second_order, gold[j], cost)
        if actual != gold[j]:
            w.update(phi(passages[j], gold[j], second_order))
            w.subtract(phi(passages[j], actual, second_order))
        total.update(w)
    expected = {key: value / (3 * len(passages)) for key, value in total.items()}

    tagger = Tagger(2, second_order, HASH_BITS)
    learner = TaggerLearner(tagger, *end_to_end(passages), np.concatenate(gold), margin)
    for order in epochs:
        learner.learn(order)
    assert {key: get_stored_weight(tagger, key) for key in expected} == pytest.approx(expected)
    assert np.count_nonzero(tagger.weights.values) == np.count_nonzero(list(expected.values()))


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize("margin", [0, 2])
def test_tagger_learner_makes_no_update_for_unknown_words(margin, second_order):
    random = np.random.default_rng(0)
    features = random.integers(2**64, size=(6, 1), dtype=np.uint64) | np.uint64(1)
    gold = np.array([UNKNOWN_TAG, 0, 1, 2, UNKNOWN_TAG, UNKNOWN_TAG])
    tagger = Tagger(2, second_order, HASH_BITS)
    tagger.weights.values[:] = random.integers(-9, 10, len(tagger.weights.values))
    keys = [[(word, word, None, tag) for tag in range(5)] for word in features[:, 0].tolist()]
    before = [[get_stored_weight(tagger, key) for key in word_keys] for word_keys in keys]

    bounds = np.array([0, 6])
    TaggerLearner(tagger, features, bounds, gold, margin).learn(np.zeros(200, np.int64))
    after = [[get_stored_weight(tagger, key) for key in word_keys] for word_keys in keys]
    assert [after[index] for index in (0, 4, 5)] == [before[index] for index in (0, 4, 5)]
    assert after != before
    assert tagger(features, bounds)[1:4].tolist() == [0, 1, 2]


def test_encode_tags_separates_adjacent_mentions():
    tags = encode_tags([(0, 2, 1), (2, 3, 1), (4, 7, 0)], 7)
    assert [TAGS[tag] for tag in tags] == ["B-b", "I-b", "B-b", "O", "B-a", "I-a", "I-a"]
    assert np.array(decode_tags(tags)).T.tolist() == [[0, 2, 1], [2, 3, 1], [4, 7, 0]]


def test_tag_pair_indices_are_stable_when_labels_are_added():
    first, second, third = (Tagger(2 + added, False, HASH_BITS, added).pairs for added in (0, 1, 3))
    assert first.ravel().tolist() == list(range(25))
    assert np.array_equal(second[:5, :5], first) and np.array_equal(third[:7, :7], second)
    assert sorted(third.ravel().tolist()) == list(range(11 * 11))
