from itertools import product

import torch
from torch.nn.functional import gelu
from torch.testing import assert_close

from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.modules.scorers.factored_tagger import FactoredTagger
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps


@torch.no_grad()
def test_factored_tagger_sums_factors_of_each_tag():
    constraints = LabelConstraints(LabelScheme(("A", "B"), ((),), diagonals=2))
    tagger, states = FactoredTagger(6, constraints, 5, dropout=0.5).eval(), torch.randn(1, 3, 6)
    scorer = tagger(states, Steps(torch.tensor([3]), 2))
    [actual], _ = scorer.score_all(torch.zeros(1, 6, dtype=torch.long))

    layers = tagger._output
    for diagonal, word in product(range(2), range(3)):
        hidden = gelu(layers.hidden(states[0, word]))
        inside, opens, closes = layers.boundaries(hidden).view(2, 3)[diagonal]
        positions = [opens, 0, closes, opens + closes]  # B, I, L, U
        shared = [0, *(inside + a + b for a, b in product(layers.labels(hidden), positions))]
        expected = layers.tags(hidden).view(2, 9)[diagonal] + torch.tensor(shared)
        assert_close(actual[3 * diagonal + word], expected)
