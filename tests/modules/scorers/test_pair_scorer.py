"""The pair scorer, held to its features computed for one pair at a time."""

from itertools import combinations

import pytest
import torch
from torch.nn.functional import gelu
from torch.testing import assert_close

from nnre_allennlp.modules.scorers import pair_scorer
from nnre_allennlp.nn.table_filling.cells import find_candidate_cells, find_entities
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from tests.modules.scorers.test_relation_scorer import FLAT, OVERLAPPING
from tests.support.table_oracle import Scheme, Sentence
from tests.support.table_problems import SCHEMES, get_labels

SHARED_PAIRS = ["U-A O O O O O O U-B U-A", "U-A O O O O O O U-B O", "O O", "O O"]


def compute_reference_scores(scorer, states, first, second):
    def argument(start, end, label):
        words, embedded = states[start:end], scorer._labels.weight["AB".index(label)]
        return gelu(scorer._arguments(torch.cat([words[0], words[-1], words.mean(0), embedded])))

    a, b = argument(*first).chunk(2)[0], argument(*second).chunk(2)[1]
    to_pool, to_attend = scorer._words(states).chunk(2, dim=1)
    between = to_pool[first.end : second.start]
    attention = (to_attend @ scorer._query(torch.cat([a, b])) / len(a) ** 0.5).softmax(0)
    bucket = sum(second.start - first.end > most for most in pair_scorer.DISTANCES)
    pooled = between.amax(0) if len(between) else torch.zeros_like(a)
    features = [a, b, a * b, pooled, attention @ to_attend, scorer._distances.weight[bucket]]
    return scorer._output(torch.cat(features))


@pytest.mark.parametrize("block_size", [2, 32])
@pytest.mark.parametrize("cells_at_once", [2, 1000])
@pytest.mark.parametrize(("rows", "diagonals"), [(FLAT, 1), (SHARED_PAIRS, 1), (OVERLAPPING, 2)])
def test_pair_scorer_matches_per_pair_oracle(
    rows, diagonals, cells_at_once, block_size, monkeypatch
):
    monkeypatch.setattr(pair_scorer, "QUERY_BLOCK_SIZE", block_size)
    monkeypatch.setattr(pair_scorer, "CELL_BATCH_SIZE", cells_at_once)
    scheme = Scheme(("A", "B"), SCHEMES["the paper's"].cell_labels, diagonals=diagonals)
    rows = [tuple(row.split()) for row in rows]
    lengths = [len(row) // diagonals for row in rows[::2]]
    constraints, steps = (
        LabelConstraints(get_labels(scheme)),
        Steps(torch.tensor(lengths), diagonals),
    )
    scorer = pair_scorer.PairScorer(6, constraints, 4, 3, 5, dropout=0.5).eval()
    states = torch.randn(2, max(lengths), 6)

    expected = []
    for index, row in enumerate(rows):
        length = lengths[index // 2]
        mentions = sorted(set(Sentence(scheme, length).mentions(row).values()))
        for pair in combinations(mentions, 2):
            expected.append(compute_reference_scores(scorer, states[index // 2, :length], *pair))

    padded = [row + ("O",) * (steps.count - len(row)) for row in rows]
    tags = torch.tensor([list(map(scheme.tags.index, row)) for row in padded])
    cells = find_candidate_cells(find_entities(tags, constraints, steps), constraints)
    assert_close(scorer(states, steps.lengths, cells, None), torch.stack(expected))


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9])
def test_range_maxima_match_enumeration(length):
    words = torch.randn(2, length, 3)
    starts, ends = torch.combinations(torch.arange(length + 1)).unbind(dim=1)
    expected = [words[1, start:end].amax(0) for start, end in zip(starts, ends, strict=True)]
    actual = pair_scorer.RangeMaxima(words)(torch.ones_like(starts), starts, ends)
    assert torch.equal(actual, torch.stack(expected))
