"""Scores a candidate cell from its two entities and their context, for any encoder's states."""

import math

import torch
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, gelu

from nnre_allennlp.modules.scorers.relation_scorer import CELL_BATCH_SIZE, RelationScorer
from nnre_allennlp.nn.indexing import compute_offsets, concatenate_ranges
from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints

DISTANCES = (-1, 0, 1, 2, 3, 4, 7, 15, 31, 63)
"""The maximum word distance of each bucket except the last. -1 means an overlap."""
QUERY_BLOCK_SIZE = 32
"""Attention runs on blocks of one sentence's queries, which bounds the padding per sentence."""


@RelationScorer.register("pair")
class PairScorer(RelationScorer):
    """A hidden layer over two entities and their context.

    Its inputs are both entities, their product, the maximum over the words between them, attention
    over the passage with both as the query, and their distance. An entity is its first word, last
    word, mean and label. No label state is read, so a pair that hypotheses share is scored once.
    """

    _distance_bounds: Tensor

    def __init__(
        self,
        input_dim: int,
        constraints: LabelConstraints,
        argument_dim: int = 256,
        feature_dim: int = 32,
        hidden_dim: int = 400,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._labels = nn.Embedding(len(constraints.labels.entities), feature_dim)
        self._arguments = nn.Linear(3 * input_dim + feature_dim, 2 * argument_dim)
        self._words = nn.Linear(input_dim, 2 * argument_dim)
        self._query = nn.Linear(2 * argument_dim, argument_dim)
        self._distances = nn.Embedding(len(DISTANCES) + 1, feature_dim)
        self._output = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(5 * argument_dim + feature_dim, hidden_dim),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(hidden_dim, max(len(constraints.labels.cells) - 1, 1)),
        )
        self.register_buffer("_distance_bounds", torch.tensor(DISTANCES), persistent=False)

    @overrides
    def forward(
        self, states: Tensor, lengths: Tensor, cells: Cells, label_states: Tensor
    ) -> Tensor:
        # Hypotheses share entities, so each is identified by its sentence and not by its row.
        entities, entity_indices = cells.entities.deduplicate(
            cells.entities.sentences, states.shape[1], self._labels.num_embeddings
        )
        _, sentences, starts, ends, labels, _ = entities
        keys = entity_indices[cells.firsts] * len(labels) + entity_indices[cells.seconds]
        pairs, pair_of_cell = keys.unique(return_inverse=True)  # sorted, so by sentence

        words, entity_lengths = states.flatten(0, 1).float(), ends - starts
        first_words = sentences * states.shape[1] + starts
        entity_words = concatenate_ranges(first_words, entity_lengths)
        parts = [
            words.index_select(0, first_words),
            words.index_select(0, first_words + entity_lengths - 1),
            embedding_bag(entity_words, words, compute_offsets(entity_lengths), mode="mean"),
            self._labels(labels),
        ]
        as_first, as_second = gelu(self._arguments(torch.cat(parts, dim=1))).chunk(2, dim=1)
        to_pool, to_attend = self._words(states).chunk(2, dim=-1)  # (batch, length, argument_dim)
        maxima = RangeMaxima(to_pool)

        scores = []
        for chunk in pairs.split(CELL_BATCH_SIZE):
            i, j = chunk // len(labels), chunk % len(labels)
            first, second = as_first.index_select(0, i), as_second.index_select(0, j)
            arguments = torch.cat([first, second], dim=1)
            features = [
                arguments,
                first * second,
                maxima(sentences[i], ends[i], starts[j]),
                _attend(self._query(arguments), sentences[i], to_attend, lengths),
                self._distances(torch.bucketize(starts[j] - ends[i], self._distance_bounds)),
            ]
            scores.append(self._output(torch.cat([part.float() for part in features], dim=1)))
        return torch.cat(scores)[pair_of_cell]


class RangeMaxima:
    """A sparse table over `words`: any range is the union of two ranges of power-of-two length."""

    def __init__(self, words: Tensor) -> None:
        runs = [words]
        for level in range(words.shape[1].bit_length() - 1):
            runs.append(torch.maximum(runs[-1], runs[-1].roll(-(2**level), dims=1)))
        self._runs = torch.stack(runs)  # (levels, batch, length, dim)
        self._sizes = 2 ** torch.arange(len(runs), device=words.device)

    def __call__(self, sentences: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """Return the maxima from `starts` to `ends` in `sentences`, (ranges, dim); 0 if empty."""
        is_empty = ends <= starts
        starts, ends = starts.masked_fill(is_empty, 0), ends.masked_fill(is_empty, 1)
        levels = torch.bucketize(ends - starts, self._sizes, right=True) - 1
        from_start = self._runs[levels, sentences, starts]
        to_end = self._runs[levels, sentences, ends - self._sizes[levels]]
        return torch.maximum(from_start, to_end).masked_fill(is_empty[:, None], 0)


def _attend(queries: Tensor, sentences: Tensor, words: Tensor, lengths: Tensor) -> Tensor:
    """Return each query's weighted mean of its sentence's words. `sentences` is sorted."""
    ranks = torch.arange(len(queries), device=queries.device) - torch.searchsorted(
        sentences, sentences
    )
    starts_block = ranks % QUERY_BLOCK_SIZE == 0
    slots = (starts_block.cumsum(dim=0) - 1) * QUERY_BLOCK_SIZE + ranks % QUERY_BLOCK_SIZE
    block_sentences = sentences[starts_block]
    block_count, dim = len(block_sentences), queries.shape[1]
    blocks = queries.new_zeros(block_count * QUERY_BLOCK_SIZE, dim).index_copy(0, slots, queries)
    blocks = blocks.view(block_count, QUERY_BLOCK_SIZE, dim) / math.sqrt(dim)
    keys = words.index_select(0, block_sentences)  # (blocks, length, dim)
    is_padding = torch.arange(words.shape[1], device=words.device) >= lengths[block_sentences, None]
    weights = (blocks @ keys.mT).masked_fill(is_padding[:, None], -torch.inf).softmax(dim=-1)
    return (weights @ keys).flatten(0, 1).index_select(0, slots)
