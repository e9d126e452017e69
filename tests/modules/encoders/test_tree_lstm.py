import random

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.testing import assert_close

from nnre_allennlp.modules.encoders.tree_lstm import BiTreeLstm, compute_depths

INPUT_DIM, HIDDEN_DIM = 5, 3


def draw_heads(generator, length):
    """Return a random forest, in which each word attaches to the root or to an earlier draw."""
    order = generator.sample(range(1, length + 1), length)
    heads = {word: generator.choice([0, *order[:index]][-3:]) for index, word in enumerate(order)}
    return [heads[word] for word in range(1, length + 1)]


def encode_recursively(lstm, inputs, heads):
    """Apply equations 2 to 8 of Tai et al. (2015), and an LSTM along each path from the root."""

    def encode_subtree(word):
        children = [encode_subtree(child) for child, head in enumerate(heads) if head == word + 1]
        state_sum = sum((state for state, _ in children), torch.zeros(HIDDEN_DIM))
        input_i, input_o, input_u, input_f = lstm.input_gates(inputs[word]).chunk(4)
        children_i, children_o, children_u = lstm.children_gates(state_sum).chunk(3)
        cell = torch.sigmoid(input_i + children_i) * torch.tanh(input_u + children_u)
        for child_state, child_cell in children:
            cell = cell + torch.sigmoid(input_f + lstm.child_forget_gate(child_state)) * child_cell
        return torch.sigmoid(input_o + children_o) * torch.tanh(cell), cell

    def encode_path(word):
        return lstm.top_down(inputs[word], encode_path(heads[word] - 1) if heads[word] else None)

    return torch.stack(
        [torch.cat([encode_subtree(word)[0], encode_path(word)[0]]) for word in range(len(heads))]
    )


@pytest.mark.parametrize("seed", range(20))
def test_bi_tree_lstm_matches_recursive_states_and_gradients(seed):
    generator = random.Random(seed)
    torch.manual_seed(seed)
    lstm = BiTreeLstm(INPUT_DIM, HIDDEN_DIM)
    forests = [draw_heads(generator, generator.randint(1, 9)) for _ in range(1 + seed % 4)]
    heads = pad_sequence(list(map(torch.tensor, forests)), batch_first=True)
    inputs = torch.randn(*heads.shape, INPUT_DIM, requires_grad=True)

    states = lstm(inputs, heads)
    actual = torch.cat([states[row, : len(forest)] for row, forest in enumerate(forests)])
    expected = torch.cat(
        [encode_recursively(lstm, inputs[row], forest) for row, forest in enumerate(forests)]
    )
    assert_close(actual, expected)
    leaves, output_gradient = [inputs, *lstm.parameters()], torch.randn_like(actual)
    assert_close(
        torch.autograd.grad(actual, leaves, output_gradient, materialize_grads=True),
        torch.autograd.grad(expected, leaves, output_gradient, materialize_grads=True),
    )


def test_bi_tree_lstm_under_autocast_approximates_float32():
    torch.manual_seed(0)
    lstm = BiTreeLstm(INPUT_DIM, HIDDEN_DIM)
    inputs, heads = torch.randn(1, 4, INPUT_DIM), torch.tensor([[2, 0, 4, 2]])
    with torch.autocast("cpu", dtype=torch.bfloat16):
        states = lstm(inputs, heads)
    assert_close(states.float(), lstm(inputs, heads), rtol=0, atol=0.02)


@pytest.mark.parametrize(
    ("heads", "expected"),
    [
        ([0], [0]),
        ([2, 0, 2, 0], [1, 0, 1, 0]),
        (list(range(16)), list(range(16))),
        ([2, 1, 2, 0], [-1, -1, -1, 0]),
        ([1], [-1]),
    ],
)
def test_compute_depths_counts_ancestors_and_marks_cycles(heads, expected):
    assert compute_depths(torch.tensor(heads)).tolist() == expected
