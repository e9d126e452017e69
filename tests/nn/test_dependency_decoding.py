from itertools import product

import numpy as np
import pytest

from nnre_allennlp.nn.dependency_decoding import decode_tree, is_tree


def enumerate_trees(length):
    for heads in product(range(length + 1), repeat=length):
        reached = {0}
        for _ in heads:
            reached |= {word for word, head in enumerate(heads, start=1) if head in reached}
        if heads.count(0) == 1 and len(reached) == length + 1:
            yield heads


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_is_tree_matches_enumeration(length):
    candidates = product(range(length + 1), repeat=length)
    assert {heads for heads in candidates if is_tree(np.array(heads))} == set(
        enumerate_trees(length)
    )


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_decode_tree_finds_best_single_root_tree(length):
    trees = np.array(list(enumerate_trees(length)))
    words = np.arange(length)
    for scores in np.random.default_rng(0).normal(size=(50, length, 1 + length)):
        scores[words, words + 1] = -np.inf
        best = trees[scores[words, trees].sum(axis=1).argmax()]
        assert decode_tree(scores).tolist() == best.tolist()
