"""The role scorer, held to its features computed for one reading of one pair at a time."""

from itertools import combinations

import pytest
import torch
from torch.nn.functional import gelu
from torch.testing import assert_close

from nnre_allennlp.data.labels import DirectedLabel, LabelScheme
from nnre_allennlp.modules.scorers import role_scorer
from nnre_allennlp.modules.scorers.pair_scorer import DISTANCES
from nnre_allennlp.nn.table_filling.cells import find_candidate_cells, find_entities
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from tests.modules.scorers.test_relation_scorer import FLAT, OVERLAPPING
from tests.support.table_oracle import Scheme, Sentence
from tests.support.table_problems import SCHEMES

KNOWS, OWNS, OWNED = map(DirectedLabel, ["knows", "owns", "owns"], [True, True, False], strict=True)
CELLS = ((), (KNOWS,), (OWNED,), (OWNS,), (KNOWS, OWNED))


def compute_reference_scores(scorer, states, mentions, i, j):
    as_head, as_tail, context = scorer._words(states).chunk(3, dim=1)
    between = context[mentions[i].end : mentions[j].start]
    bucket = sum(mentions[j].start - mentions[i].end > bound for bound in DISTANCES)
    gaps = scorer._distances.weight[bucket] + scorer._entity_counts.weight[min(j - i - 1, 4)]

    def embed_entity(words, mention, role):
        label = scorer._labels.weight["AB".index(mention.label)].chunk(2)[role]
        return words[mention.start : mention.end].mean(0) + label

    def score_reading(head, tail, reading):
        head, tail = embed_entity(as_head, head, 0), embed_entity(as_tail, tail, 1)
        hidden = head + tail + gaps.chunk(2)[reading] + (between.amax(0) if len(between) else 0)
        return scorer._relations(torch.cat([gelu(hidden), head.tanh() * tail.tanh()]))

    knows, owns = score_reading(mentions[i], mentions[j], 0)
    known, owned = score_reading(mentions[j], mentions[i], 1)
    return torch.stack([knows + known, owned, owns, knows + known + owned])


@pytest.mark.parametrize("cell_batch_size", [2, 1000])
@pytest.mark.parametrize(("rows", "diagonals"), [(FLAT, 1), (OVERLAPPING, 2)])
def test_role_scorer_matches_per_pair_oracle(rows, diagonals, cell_batch_size, monkeypatch):
    monkeypatch.setattr(role_scorer, "CELL_BATCH_SIZE", cell_batch_size)
    scheme = Scheme(("A", "B"), SCHEMES["the paper's"].cell_labels, diagonals=diagonals)
    labels = LabelScheme(("A", "B"), CELLS, symmetric=frozenset({"knows"}), diagonals=diagonals)
    rows = [tuple(row.split()) for row in rows]
    lengths = [len(row) // diagonals for row in rows[::2]]
    constraints, steps = LabelConstraints(labels), Steps(torch.tensor(lengths), diagonals)
    scorer = role_scorer.RoleScorer(6, constraints, 5, dropout=0.5).eval()
    states = torch.randn(2, max(lengths), 6)

    expected = []
    for index, row in enumerate(rows):
        length = lengths[index // 2]
        mentions = sorted(set(Sentence(scheme, length).mentions(row).values()))
        for i, j in combinations(range(len(mentions)), 2):
            expected.append(compute_reference_scores(scorer, states[index // 2], mentions, i, j))

    padded = [row + ("O",) * (steps.count - len(row)) for row in rows]
    tags = torch.tensor([list(map(scheme.tags.index, row)) for row in padded])
    cells = find_candidate_cells(find_entities(tags, constraints, steps), constraints)
    assert_close(scorer(states, steps.lengths, cells, None), torch.stack(expected))
