import random
from itertools import islice, product

import numpy as np
import pytest

from nnre_allennlp.perceptron.inference import (
    NO_RELATION,
    Beam,
    Problem,
    rank_candidates,
    select_valid_candidate,
)

E1, E2, E31, E32 = range(4)
R11, R12, R2 = range(1, 4)
SLIDES = Problem(
    mentions=[[(E1, 1.0)], [(E2, 1.0)], [(E31, 0.6), (E32, 0.4)]],
    pairs=[[(R11, 0.65), (R12, 0.35)], [(R2, 0.9)]],
    arguments=[(0, 2), (2, 1)],
)
"""The slides' example, which gives no probabilities."""


def relations(candidate):
    return {
        (label, candidate.mentions[first][0], candidate.mentions[second][0])
        for (label, _), (first, second) in zip(candidate.pairs, SLIDES.arguments, strict=True)
        if label != NO_RELATION
    }


def test_rank_candidates_matches_slides_example():
    assert list(map(relations, rank_candidates(SLIDES, 1.0, 0.5))) == [
        {(R11, E1, E31), (R2, E31, E2)},
        {(R12, E1, E31), (R2, E31, E2)},
        {(R11, E1, E32), (R2, E32, E2)},
        {(R12, E1, E32), (R2, E32, E2)},
    ]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (20, {(R11, E1, E32), (R2, E32, E2)}),
        (3, {(R11, E1, E32), (R2, E32, E2)}),
        (2, {(R11, E1, E31)}),
    ],
)
def test_select_valid_candidate_takes_first_or_repairs_best(limit, expected):
    def is_valid(first, relation, second):
        return (first, relation) != (E31, R2)

    assert (
        relations(
            select_valid_candidate(SLIDES, rank_candidates(SLIDES, 1.0, 0.5), limit, is_valid)
        )
        == expected
    )


@pytest.mark.parametrize("seed", range(30))
def test_rank_candidates_matches_enumeration(seed):
    draw = random.Random(seed)

    def variables():
        sizes = [draw.randint(1, 3) for _ in range(draw.randint(0, 3))]
        return [list(enumerate(sorted(draw.random() for _ in range(n))[::-1])) for n in sizes]

    mentions, pairs, weights = variables(), variables(), (draw.random(), draw.random())

    def confidence(candidate):
        return np.dot(weights, [sum(p for _, p in selected) for selected in candidate])

    expected = sorted(product(product(*mentions), product(*pairs)), key=confidence, reverse=True)
    actual = rank_candidates(Problem(mentions, pairs, []), *weights)
    assert [tuple(map(tuple, candidate)) for candidate in actual] == expected


def test_rank_candidates_is_lazy():
    problem = Problem([[(0, 0.6), (1, 0.4)]] * 200, [], [])
    assert len(list(islice(rank_candidates(problem, 1.0, 0.5), 20))) == 20


def test_beam_limits_size_and_ratio():
    activations = np.log([[0.2, 0.5, 0.3], [0.009, 0.001, 0.99], [0.98, 0.019, 0.001]]) + 700
    actual = Beam.from_activations(activations, size=2, ratio=100).to_choices()
    rounded = [[(label, round(p, 6)) for label, p in choices] for choices in actual]
    assert rounded == [[(1, 0.5), (2, 0.3)], [(2, 0.99)], [(0, 0.98), (1, 0.019)]]
