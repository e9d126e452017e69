"""The entity scorer, held to figure 5a: six features, concatenated, under one tanh layer."""

import random

import pytest
import torch
from torch.testing import assert_close

from nnre_allennlp.modules.scorers.entity_scorer import SegmentEntityScorer
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from tests.support.scorer_features import compute_lstm_minus, get_state
from tests.support.table_oracle import NULL, Scheme, Sentence
from tests.support.table_problems import get_labels

LENGTHS = [4, 7, 1]
HYPOTHESES = 3


class Batch:
    """Random states, with several random valid hypotheses for each sentence."""

    def __init__(self, diagonals, use_segments):
        self.scheme = Scheme(("A", "B"), (NULL,), diagonals=diagonals)
        constraints, steps = (
            LabelConstraints(get_labels(self.scheme)),
            Steps(torch.tensor(LENGTHS), diagonals),
        )
        self.layers = SegmentEntityScorer(
            6, constraints, tag_dim=3, label_state_dim=4, hidden_dim=5, use_segments=use_segments
        ).eval()
        self.states = torch.randn(len(LENGTHS), max(LENGTHS), 6)
        self.scorer = self.layers(self.states, steps)
        self.rows = [self._random_tags(length) for length in LENGTHS for _ in range(HYPOTHESES)]
        padded = [row + ("O",) * (steps.count - len(row)) for row in self.rows]
        self.tags = torch.tensor([list(map(self.scheme.tags.index, row)) for row in padded])

    def _random_tags(self, length):
        sentence, tags = Sentence(self.scheme, length), ()
        while len(tags) < sentence.tag_cell_count:
            tags += (random.choice(sentence.next_labels(tags)),)
        return tags


@pytest.fixture(
    params=[(1, True), (1, False), (3, True)], ids=["the paper's", "no segments", "three diagonals"]
)
def batch(request):
    return Batch(*request.param)


def compute_reference_scores(batch, states, tags, step):
    """The scores of the tag at `step`, for one sentence's states (length, dim)."""
    layers, indices = batch.layers, [batch.scheme.tags.index(tag) for tag in tags]
    label_states = layers.label_lstm(layers.tag_inputs(torch.tensor([indices])))[0][0]
    depth, i = divmod(step, len(states))
    on_this_diagonal = tags[step - i : step]
    j = max((word for word, tag in enumerate(on_this_diagonal) if tag[0] in "OBU"), default=0)

    features = [states[i], get_state(label_states, step - 1)]
    weights = [layers.word.weight, layers.labels.weight]
    if layers.word_segment is not None:
        before_chunk = get_state(label_states, step - i + j - 1)
        features += [
            get_state(label_states, step - 1) - before_chunk,
            compute_lstm_minus(states, j, i - 1),
        ]
        weights += [layers.word_segment.weight]
    hidden = torch.cat(weights, dim=1) @ torch.cat(features) + layers.word.bias
    if batch.scheme.diagonals > 1:
        below = indices[step - len(states)] if depth else 0
        hidden = hidden + layers.tag_below.weight[depth * len(batch.scheme.tags) + below]
    return layers.output(hidden.tanh())


def test_entity_scorer_matches_concatenated_features(batch):
    scores, _ = batch.scorer.score_all(batch.tags)
    for row, tags in enumerate(batch.rows):
        sentence = row // HYPOTHESES
        states = batch.states[sentence, : LENGTHS[sentence]]
        expected = [
            compute_reference_scores(batch, states, tags, step) for step in range(len(tags))
        ]
        assert_close(scores[row, : len(tags)], torch.stack(expected))


@torch.no_grad()
def test_entity_scorer_stepwise_scores_match_batched(batch):
    scores, label_states = batch.scorer.score_all(batch.tags)
    state = tuple(part.repeat_interleave(HYPOTHESES, dim=0) for part in batch.scorer.start())
    for step in range(batch.tags.shape[1]):
        is_word = torch.tensor([step < len(tags) for tags in batch.rows])
        next_scores = batch.scorer.score_next(state, batch.tags[:, :step])
        assert_close(next_scores[is_word], scores[is_word, step])
        state = batch.scorer.advance(state, batch.tags[:, : step + 1])
        assert_close(state[0][is_word], label_states[is_word, step + 1])
