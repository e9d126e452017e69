from itertools import combinations_with_replacement

import torch
from torch.testing import assert_close

from nnre_allennlp.nn.segments import compute_boundary_states, project_segments
from tests.support.scorer_features import compute_lstm_minus


def test_boundary_difference_is_lstm_minus_segment():
    states, lengths = torch.randn(3, 5, 6), [3, 5, 1]
    actual = compute_boundary_states(states, torch.tensor(lengths))
    for rows, sentence_states, length in zip(actual, states, lengths, strict=True):
        for start, end in combinations_with_replacement(range(length + 1), 2):
            assert_close(
                rows[end] - rows[start],
                compute_lstm_minus(sentence_states[:length], start, end - 1),
            )


def test_project_segments_matches_direct_projection():
    layer, rows = torch.nn.Linear(6, 4, bias=False), torch.randn(9, 6)
    starts, ends = torch.tensor([7, 0, 0, 3]), torch.tensor([8, 3, 7, 3])
    assert_close(project_segments(layer, rows, starts, ends), layer(rows[ends] - rows[starts]))
