"""The search, held to Algorithm 1 and to enumeration."""

import math
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.nn.table_filling.search import decode_tables
from tests.support.table_oracle import NULL, get_relations, normalize, run_algorithm_1, total
from tests.support.table_problems import (
    EXHAUSTIVE_BEAM_SIZE,
    QUICK_SETTINGS,
    SCHEMES,
    Problem,
    problems,
)


def search(problem, beam_size, locally_normalised=False, **options):
    actual = decode_tables(problem.tables(), beam_size, locally_normalised, **options)
    return [(set(annotation.mentions), set(annotation.relations)) for annotation in actual]


def scoring(sentence, locally_normalised):
    return normalize(sentence, sentence.score) if locally_normalised else sentence.score


def find_algorithm_1_table(sentence, score, beam_size):
    *_, (_, beam_items) = run_algorithm_1(sentence, score, beam_size)
    return beam_items[0]


def find_best_completion(sentence, score, table):
    while len(table) < len(sentence.cells):
        table += (max(sentence.next_labels(table), key=partial(score, table)),)
    return table


def test_oracles_agree_on_valid_tables(scheme):
    [sentence] = Problem(scheme, [4 - scheme.diagonals], seed=0).sentences
    *_, (_, reached) = run_algorithm_1(sentence, sentence.score, beam_size=10**6)
    assert set(reached) == set(sentence.enumerate_valid_tables())


@QUICK_SETTINGS
@given(data=st.data(), locally_normalised=st.booleans())
def test_search_with_full_beam_finds_best_table(scheme, data, locally_normalised):
    problem = data.draw(problems(scheme, enumerable=True))
    best = [
        s.decode(
            max(s.enumerate_valid_tables(), key=partial(total, scoring(s, locally_normalised)))
        )
        for s in problem.sentences
    ]
    assert search(problem, EXHAUSTIVE_BEAM_SIZE, locally_normalised) == best


@QUICK_SETTINGS
@given(data=st.data(), locally_normalised=st.booleans())
def test_search_with_unit_beam_matches_algorithm_1(scheme, data, locally_normalised):
    problem = data.draw(problems(scheme))
    greedy = [s.decode(find_algorithm_1_table(s, s.score, 1)) for s in problem.sentences]
    assert search(problem, 1, locally_normalised) == greedy


@QUICK_SETTINGS
@given(data=st.data(), beam_size=st.integers(2, 6), locally_normalised=st.booleans())
def test_search_never_scores_below_algorithm_1(scheme, data, beam_size, locally_normalised):
    problem = data.draw(problems(scheme))
    actual = search(problem, beam_size, locally_normalised)
    for sentence, said in zip(problem.sentences, actual, strict=True):
        score = scoring(sentence, locally_normalised)
        agendas = [beam_items for _, beam_items in run_algorithm_1(sentence, score, beam_size)]
        diagonals = agendas[sentence.tag_cell_count - 1]
        completed = [find_best_completion(sentence, score, tags) for tags in diagonals]
        best = max(completed, key=partial(total, score))
        assert said == sentence.decode(best)
        assert total(score, best) >= total(score, agendas[-1][0])


def test_search_can_outscore_algorithm_1():
    differences = 0
    for seed in range(30):
        problem = Problem(SCHEMES["the paper's"], [6], seed)
        [sentence] = problem.sentences
        table = find_algorithm_1_table(sentence, sentence.score, 3)
        differences += search(problem, 3) != [sentence.decode(table)]
    assert differences > 0


@QUICK_SETTINGS
@given(data=st.data(), beam_size=st.integers(1, 4))
def test_search_without_relations_finds_best_diagonal(scheme, data, beam_size):
    problem = data.draw(problems(scheme))
    expected = []
    for sentence in problem.sentences:
        steps = list(run_algorithm_1(sentence, sentence.score, beam_size))
        _, diagonals = steps[sentence.tag_cell_count - 1]
        expected.append(sentence.decode(diagonals[0]))
    assert search(problem, beam_size, with_relations=False) == expected


@QUICK_SETTINGS
@given(data=st.data(), beam_size=st.integers(1, 4))
def test_search_scores_are_label_probabilities(scheme, data, beam_size):
    problem = data.draw(problems(scheme))
    actual = decode_tables(problem.tables(), beam_size)
    for sentence, annotation in zip(problem.sentences, actual, strict=True):
        steps = list(run_algorithm_1(sentence, sentence.score, beam_size))
        _, diagonals = steps[sentence.tag_cell_count - 1]
        completed = [find_best_completion(sentence, sentence.score, tags) for tags in diagonals]
        table = max(completed, key=partial(total, sentence.score))
        log_probability = normalize(sentence, sentence.score)
        chances = [math.exp(log_probability(table[:i], label)) for i, label in enumerate(table)]

        mentions, relation_mentions = {}, {}
        for (_, depth), mention in sentence.mentions(table).items():
            on_diagonal = chances[depth * sentence.length :]
            mentions[mention] = math.prod(on_diagonal[mention.start : mention.end])
        for step in range(sentence.tag_cell_count, len(table)):
            if table[step] != NULL:
                first, second = sentence.arguments(table, step)
                for relation in get_relations(first, table[step], second):
                    relation_mentions[relation] = chances[step] * mentions[first] * mentions[second]
        assert annotation.mentions == pytest.approx(mentions, rel=1e-4)
        assert annotation.relations == pytest.approx(relation_mentions, rel=1e-4)
