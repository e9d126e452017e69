"""The losses and their gradients, held to equations 2 and 4 as the paper writes them."""

from functools import partial
from itertools import islice, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from nnre_allennlp.nn.table_filling.losses import compute_global_loss, compute_local_loss
from tests.support.table_oracle import NULL, get_relations, run_algorithm_1
from tests.support.table_problems import (
    EXHAUSTIVE_BEAM_SIZE,
    QUICK_SETTINGS,
    SCHEMES,
    Problem,
    problems,
)

sentence_indices = st.sets(st.integers(0, 2), max_size=2)


def compute_surprisal(problem, sentence, gold, rivals):
    """-log p(gold), where p is the softmax of the rival tables' scores."""
    indices = torch.tensor([sentence.weight_indices(table) for table in rivals])
    return -problem.weights[indices].sum(dim=1).log_softmax(dim=0)[rivals.index(gold)]


def assert_same_loss_and_gradient(problem, loss, expected):
    assert_close(loss, expected, rtol=1e-4, atol=1e-4)
    gradients = [torch.autograd.grad(each, problem.weights)[0][:-1] for each in (loss, expected)]
    assert_close(*gradients, rtol=0, atol=1e-4)


def examples(problem, entities_only=()):
    """Each sentence with its gold table, which ends with the diagonals if that is all there is."""
    for index, sentence in enumerate(problem.sentences):
        end = sentence.tag_cell_count if index in entities_only else None
        yield sentence, problem.gold_tables[index][:end]


def compute_early_update(problem, sentence, gold, beam_size):
    for expansions, beam_items in islice(
        run_algorithm_1(sentence, sentence.score, beam_size), sentence.tag_cell_count
    ):
        prefix = gold[: len(beam_items[0])]
        if prefix not in beam_items:
            return compute_surprisal(problem, sentence, prefix, expansions)
    if len(gold) > sentence.tag_cell_count:
        beam_items = [table for tags in beam_items for table in sentence.completions(tags)]
    return compute_surprisal(problem, sentence, gold, beam_items)


def compute_cross_entropies(problem, sentence, gold, tags):
    """Equation 2, summed over the cells of a table whose diagonals were filled with `tags`."""
    _, gold_relations = sentence.decode(gold)
    table, loss = (), 0
    for step in range(len(gold)):
        if step < len(tags):
            right = gold[step]
        elif pair := sentence.arguments(tags, step):
            between = {
                relation
                for relation in gold_relations
                if {relation.head, relation.tail} == set(pair)
            }
            says_that = (
                label
                for label in sentence.scheme.cell_labels
                if set(get_relations(pair[0], label, pair[1])) == between
            )
            right = next(says_that)
        else:
            right = NULL
        rivals = [(*table, label) for label in dict.fromkeys([*sentence.next_labels(table), right])]
        loss = loss + compute_surprisal(problem, sentence, (*table, right), rivals)
        table += (tags[step] if step < len(tags) else right,)
    return loss


def sample_tags(sentence, gold, is_sampled):
    """The model's own tag at the steps that `is_sampled` marks, and where gold's is invalid."""
    tags = ()
    for right, is_prediction in zip(gold, is_sampled, strict=False):
        valid = sentence.next_labels(tags)
        own = max(valid, key=partial(sentence.score, tags))
        tags += (own if is_prediction or right not in valid else right,)
    return tags


@QUICK_SETTINGS
@given(data=st.data(), entities_only=sentence_indices)
def test_global_loss_with_full_beam_is_negative_log_likelihood(scheme, data, entities_only):
    problem = data.draw(problems(scheme, enumerable=True))
    expected = 0
    for sentence, gold in examples(problem, entities_only):
        is_whole = len(gold) == len(sentence.cells)
        rivals = (
            sentence.enumerate_valid_tables()
            if is_whole
            else list(sentence.enumerate_valid_diagonals())
        )
        expected = expected + compute_surprisal(problem, sentence, gold, rivals)
    loss = compute_global_loss(problem.tables(), problem.gold(entities_only), EXHAUSTIVE_BEAM_SIZE)
    assert_same_loss_and_gradient(problem, loss, expected)


@pytest.mark.parametrize("beam_size", [1, 2, 5])
@QUICK_SETTINGS
@given(data=st.data(), entities_only=sentence_indices)
def test_global_loss_with_small_beam_is_early_update(scheme, beam_size, data, entities_only):
    problem = data.draw(problems(scheme, enumerable=True))
    expected = sum(
        compute_early_update(problem, sentence, gold, beam_size)
        for sentence, gold in examples(problem, entities_only)
    )
    loss = compute_global_loss(problem.tables(), problem.gold(entities_only), beam_size)
    assert_same_loss_and_gradient(problem, loss, expected)


@QUICK_SETTINGS
@given(data=st.data(), beam_size=st.integers(1, 5))
def test_global_loss_updates_each_sentence_at_its_own_step(scheme, data, beam_size):
    problem = data.draw(problems(scheme))
    expected = sum(
        compute_early_update(problem, sentence, gold, beam_size)
        for sentence, gold in examples(problem, entities_only=range(3))
    )
    loss = compute_global_loss(problem.tables(), problem.gold(with_relations=False), beam_size)
    assert_same_loss_and_gradient(problem, loss, expected)


@QUICK_SETTINGS
@given(data=st.data(), entities_only=sentence_indices)
def test_local_loss_is_cross_entropy(scheme, data, entities_only):
    problem = data.draw(problems(scheme))
    expected = sum(
        compute_cross_entropies(problem, sentence, gold, gold[: sentence.tag_cell_count])
        for sentence, gold in examples(problem, entities_only)
    )
    loss = compute_local_loss(problem.tables(), problem.gold(entities_only))
    assert_same_loss_and_gradient(problem, loss, expected)


@QUICK_SETTINGS
@given(data=st.data(), entities_only=sentence_indices)
def test_local_loss_with_full_sampling_uses_greedy_tags(scheme, data, entities_only):
    problem = data.draw(problems(scheme))
    expected = sum(
        compute_cross_entropies(problem, s, gold, sample_tags(s, gold, [True] * s.tag_cell_count))
        for s, gold in examples(problem, entities_only)
    )
    loss = compute_local_loss(problem.tables(), problem.gold(entities_only), sampling_rate=1.0)
    assert_same_loss_and_gradient(problem, loss, expected)


def test_scheduled_sampling_matches_rate():
    problem, rate, draws = Problem(SCHEMES["the paper's"], [3], seed=10), 0.25, 300
    [(sentence, gold)] = examples(problem)
    chances = {}
    for is_sampled in product([True, False], repeat=3):
        tags = sample_tags(sentence, gold, is_sampled)
        chance = rate ** is_sampled.count(True) * (1 - rate) ** is_sampled.count(False)
        chances[tags] = chances.get(tags, 0) + chance
    assert len(chances) > 2

    torch.manual_seed(0)
    tables, right = problem.tables(), problem.gold()
    with torch.no_grad():
        losses = torch.stack([compute_local_loss(tables, right, rate) for _ in range(draws)])
    weights = {
        tags: losses.isclose(compute_cross_entropies(problem, sentence, gold, tags)).sum().item()
        / draws
        for tags in chances
    }
    assert sum(weights.values()) == pytest.approx(1)
    assert weights == pytest.approx(chances, abs=0.08)


@pytest.mark.parametrize(
    "compute_loss", [compute_local_loss, partial(compute_global_loss, beam_size=1)]
)
@QUICK_SETTINGS
@given(data=st.data(), indices=sentence_indices)
def test_unknown_pairs_add_no_loss(scheme, compute_loss, data, indices):
    problem = data.draw(problems(scheme))
    loss = compute_loss(problem.tables(), problem.gold(unknown=indices))
    expected = compute_loss(problem.tables(), problem.gold(entities_only=indices))
    assert_same_loss_and_gradient(problem, loss, expected)
