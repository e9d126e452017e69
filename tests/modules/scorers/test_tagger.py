import pytest
import torch
from torch.testing import assert_close

from nnre_allennlp.modules.scorers.tagger import Tagger
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from tests.support.table_oracle import NULL, Scheme
from tests.support.table_problems import get_labels

LENGTHS = [4, 7, 1]


@pytest.mark.parametrize("diagonals", [1, 3])
def test_tagger_scores_word_and_previous_diagonal(diagonals):
    constraints = LabelConstraints(get_labels(Scheme(("A", "B"), (NULL,), diagonals=diagonals)))
    steps, tagger = Steps(torch.tensor(LENGTHS), diagonals), Tagger(6, constraints)
    for weight in tagger.parameters():
        torch.nn.init.normal_(weight)
    states, tags = torch.randn(3, 7, 6), torch.randint(9, (6, steps.count))
    scorer = tagger(states, steps)
    at_once, _ = scorer.score_all(tags)

    for row in range(len(tags)):
        length = LENGTHS[row // 2]
        for step in range(length * diagonals):
            depth, word = divmod(step, length)
            expected = tagger._output(states[row // 2, word]).chunk(diagonals)[depth]
            if diagonals > 1:
                expected = expected + tagger._above[tags[row, step - length] if depth else 0]
            assert_close(at_once[row, step], expected)
            assert_close(scorer.score_next((), tags[:, :step])[row], expected)
