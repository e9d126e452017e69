"""The local loss of soft labels and unknown words, and without the tag constraints."""

import pytest
import torch
from torch.testing import assert_close

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.data.labels import DirectedLabel, LabelScheme
from nnre_allennlp.modules.scorers.tagger import Tagger
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.nn.table_filling.losses import compute_local_loss
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables

LABELS = LabelScheme(("A",), ((), (DirectedLabel("owns", True),)))
HEAD, TAIL = Mention(0, 2, "A"), Mention(3, 4, "A")
OUTSIDE, BEGIN, LAST, UNIT = 0, 1, 3, 4


@pytest.mark.parametrize(("entity_score", "relation_score"), [(1.0, 1.0), (0.6, 0.7)])
def test_unconstrained_loss_weighs_each_cell_by_its_label(entity_score, relation_score):
    constraints, steps = LabelConstraints(LABELS), Steps(torch.tensor([5, 1]), 1)
    tagger, states, cell_score = Tagger(4, constraints), torch.randn(2, 5, 4), torch.randn(1, 1)
    tables = Tables(constraints, steps, tagger(states, steps), lambda *_: cell_score)
    relations = {RelationMention(HEAD, "owns", TAIL): relation_score}
    annotation = Annotation({HEAD: entity_score, TAIL: 1.0}, relations, unknown_words={2})
    gold = GoldTables([annotation, Annotation()], LABELS, steps)

    first, second = tagger._output(states).log_softmax(dim=-1)
    expected = -entity_score * (first[0, BEGIN] + first[1, LAST]) - first[3, UNIT]
    expected -= first[4, OUTSIDE] + second[0, OUTSIDE]
    probability = cell_score.sigmoid().squeeze()
    expected -= relation_score * probability.log() + (1 - relation_score) * (1 - probability).log()
    assert_close(compute_local_loss(tables, gold, is_constrained=False), expected)
