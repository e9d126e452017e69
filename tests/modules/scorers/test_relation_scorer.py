"""The relation scorer, held to figure 5b: seven segments, concatenated, under one tanh layer."""

from itertools import combinations

import pytest
import torch
from torch.testing import assert_close

from nnre_allennlp.modules.scorers import relation_scorer
from nnre_allennlp.nn.table_filling.cells import find_candidate_cells, find_entities
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from tests.support.scorer_features import compute_lstm_minus
from tests.support.table_oracle import Scheme, Sentence
from tests.support.table_problems import SCHEMES, get_labels

# Two hypotheses for each of two sentences.
FLAT = ["O B-A L-A O U-B O U-A", "U-A U-B B-A I-A I-A L-A O", "U-B O U-A", "O U-A O"]
OVERLAPPING = [
    "B-A I-A L-A O U-B   O U-B O O U-A",  # nested, and two labels on a span
    "O B-A I-A L-A O     B-B L-B O B-B L-B",  # crossing
    "U-A O               U-A U-B",  # one mention on both diagonals
    "O O                 B-A L-A",
]


def compute_reference_scores(scorer, states, label_segments, first, second):
    """For one sentence's states (length, dim). Mentions that overlap have an empty middle."""
    word_ranges = [
        (0, first.start - 1),
        (first.start, first.end - 1),
        (first.end, max(first.end, second.start) - 1),
        (second.start, second.end - 1),
        (max(first.end, second.end), len(states) - 1),
    ]
    features = [compute_lstm_minus(states, *words) for words in word_ranges]
    features += [label_segments[first], label_segments[second]]
    layers = [*scorer._word_segments, scorer._first_labels, scorer._second_labels]
    weight = torch.cat([layer.weight for layer in layers], dim=1)
    return scorer._output((weight @ torch.cat(features) + scorer._first_labels.bias).tanh())


@pytest.mark.parametrize("cells_at_once", [2, 1000])
@pytest.mark.parametrize(("rows", "diagonals"), [(FLAT, 1), (OVERLAPPING, 2)], ids=["1", "2"])
def test_relation_scorer_matches_concatenated_segments(rows, diagonals, cells_at_once, monkeypatch):
    monkeypatch.setattr(relation_scorer, "CELL_BATCH_SIZE", cells_at_once)
    scheme = Scheme(("A", "B"), SCHEMES["the paper's"].cell_labels, diagonals=diagonals)
    rows = [tuple(row.split()) for row in rows]
    lengths = [len(row) // diagonals for row in rows[::2]]
    constraints, steps = (
        LabelConstraints(get_labels(scheme)),
        Steps(torch.tensor(lengths), diagonals),
    )
    scorer = relation_scorer.SegmentRelationScorer(
        6, 4, constraints, hidden_dim=5, dropout=0.5
    ).eval()
    states, label_states = torch.randn(2, max(lengths), 6), torch.randn(4, steps.count + 1, 4)

    expected = []
    for index, row in enumerate(rows):
        length = lengths[index // 2]
        label_segments = {}
        for (_, depth), mention in Sentence(scheme, length).mentions(row).items():
            on_diagonal = label_states[index, depth * length :]
            label_segments[mention] = on_diagonal[mention.end] - on_diagonal[mention.start]
        for pair in combinations(sorted(label_segments), 2):
            sentence_states = states[index // 2, :length]
            expected.append(
                compute_reference_scores(scorer, sentence_states, label_segments, *pair)
            )

    padded = [row + ("O",) * (steps.count - len(row)) for row in rows]
    tags = torch.tensor([list(map(scheme.tags.index, row)) for row in padded])
    cells = find_candidate_cells(find_entities(tags, constraints, steps), constraints)
    assert_close(scorer(states, steps.lengths, cells, label_states), torch.stack(expected))
