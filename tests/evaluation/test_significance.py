from itertools import product
from math import atan, pi, sqrt
from statistics import mean, stdev

import pytest

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.evaluation.significance import compare


def system(predicted_counts, gold_counts=None, annotated=AnnotationLevel.ALL):
    """Pairs in which the prediction holds the first so many of the gold's entities."""
    entities = [Entity(i, i + 1, "Letter") for i in range(4)]
    return [
        (
            Document("abcd", entities[:expected_item], [], annotated),
            Document("abcd", entities[:actual]),
        )
        for actual, expected_item in zip(
            predicted_counts, gold_counts or [4] * len(predicted_counts), strict=True
        )
    ]


def entity_f1(pairs):
    return Scores.of(pairs).metrics()["entity_f1"]


def test_compare_bootstrap_approaches_enumeration():
    gold = [4, 2, 3, 4]
    a, b = system([1, 2, 0, 4], gold), system([4, 1, 3, 4], gold)
    differences = sorted(
        entity_f1(b[i] for i in sampled) - entity_f1(a[i] for i in sampled)
        for sampled in product(range(4), repeat=4)
    )
    result = compare(a, b)["entities"]
    assert (result.f1_a, result.f1_b) == pytest.approx((entity_f1(a), entity_f1(b)))
    assert result.bootstrap_p == pytest.approx(2 * mean(d <= 0 for d in differences), abs=0.02)
    assert result.interval_95 == pytest.approx((differences[6], differences[-7]), abs=0.03)


def test_compare_t_test_matches_closed_form():
    differences = [1 - 2 / 5, 6 / 7 - 2 / 3]
    t = mean(differences) / (stdev(differences) / sqrt(2))
    result = compare(system([1, 2]), system([4, 3]), resamples=10)["entities"]
    assert result.t_test_p == pytest.approx(1 - 2 * atan(t) / pi)


@pytest.mark.filterwarnings("error")
def test_compare_finds_no_difference_for_equal_systems():
    for result in compare(system([1, 0, 3]), system([1, 0, 3]), resamples=50).values():
        assert (result.difference, result.bootstrap_p, result.t_test_p) == (0, 1, 1)


def test_compare_depends_on_seed_but_not_order():
    a, b = system([1, 2, 0, 4, 3]), system([4, 1, 3, 4, 2])

    def interval(a, b, seed):
        return compare(a, b, resamples=50, seed=seed)["entities"].interval_95

    assert interval(a, b, 1) == interval(a[::-1], b[::-1], 1) != interval(a, b, 2)


def test_compare_skips_relations_of_entity_only_gold():
    pairs = system([1, 2], annotated=AnnotationLevel.ENTITIES)
    assert list(compare(pairs, pairs, resamples=10)) == ["entities"]
