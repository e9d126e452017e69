"""The paper's worked example: "Associated Press writer Patrick McDowell in Kuwait City"."""

import torch
from torch.nn.functional import one_hot

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.nn.table_filling.search import decode_tables
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables
from tests.support.table_oracle import NULL, Scheme, Sentence
from tests.support.table_problems import get_labels

FILLING_ORDER = [
    [1, 9, 16, 22, 27, 31, 34, 36],
    [2, 10, 17, 23, 28, 32, 35],
    [3, 11, 18, 24, 29, 33],
    [4, 12, 19, 25, 30],
    [5, 13, 20, 26],
    [6, 14, 21],
    [7, 15],
    [8],
]
TAGS = ("B-ORG", "L-ORG", "U-PER", "B-PER", "L-PER", "O", "B-GPE", "L-GPE")
ORG_AFF, PHYS = (("ORG-AFF", False),), (("PHYS", True),)
TABLE = TAGS + tuple({10: ORG_AFF, 26: PHYS}.get(index, NULL) for index in range(9, 37))

PRESS, WRITER = Mention(0, 2, "ORG"), Mention(2, 3, "PER")
MCDOWELL, KUWAIT_CITY = Mention(3, 5, "PER"), Mention(6, 8, "GPE")
MENTIONS = {PRESS, WRITER, MCDOWELL, KUWAIT_CITY}
RELATIONS = {
    RelationMention(WRITER, "ORG-AFF", PRESS),
    RelationMention(MCDOWELL, "PHYS", KUWAIT_CITY),
}

SCHEME = Scheme(("GPE", "ORG", "PER"), (NULL, ORG_AFF, PHYS))
SENTENCE, LABELS, STEPS = Sentence(SCHEME, 8), get_labels(SCHEME), Steps(torch.tensor([8]), 1)


def get_figure_label(first_end, second_end):
    """The number of the label in the cell of two mentions' last words."""
    return SCHEME.cell_labels.index(TABLE[FILLING_ORDER[first_end - 1][second_end - first_end] - 1])


def get_figure_labels(cells):
    ends = cells.entities.ends
    return list(
        map(
            get_figure_label,
            ends[cells.firsts].tolist(),
            ends[cells.seconds].tolist(),
            strict=False,
        )
    )


class FigureScorer:
    """Gives 1 to each of the figure's labels, and -1 to any other."""

    def start(self):
        return (torch.zeros(1, 1),)

    def advance(self, state, prefixes):
        return state

    def score_next(self, state, prefixes):
        rows, step = prefixes.shape
        tags = torch.full((rows,), SCHEME.tags.index(TAGS[step]))
        return 2.0 * one_hot(tags, len(SCHEME.tags)) - 1

    def score_cells(self, cells, label_states):
        return 2.0 * one_hot(torch.tensor(get_figure_labels(cells)), 3)[:, 1:] - 1


def figure_tables():
    return Tables(LabelConstraints(LABELS), STEPS, FigureScorer(), FigureScorer().score_cells)


def test_oracle_fills_cells_in_figure_order():
    indices = [FILLING_ORDER[i][j - i] for (i, _), (j, _) in SENTENCE.cells]
    assert indices == list(range(1, 37))


def test_oracle_decodes_figure():
    assert all(label in SENTENCE.next_labels(TABLE[:step]) for step, label in enumerate(TABLE))
    assert SENTENCE.decode(TABLE) == (MENTIONS, RELATIONS)


def test_gold_tables_match_figure():
    annotation = Annotation(dict.fromkeys(MENTIONS, 1.0), dict.fromkeys(RELATIONS, 1.0))
    gold = GoldTables([annotation], LABELS, STEPS)
    cells = figure_tables().find_candidate_cells(gold.tags, gold.has_relation_labels)
    assert tuple(SCHEME.tags[tag] for tag in gold.tags[0]) == TAGS
    assert gold.get_cell_labels(cells)[0].tolist() == get_figure_labels(cells) == [1, 0, 0, 0, 0, 2]


def test_search_finds_figure_when_scored_highest():
    [actual] = decode_tables(figure_tables(), beam_size=5)
    assert (set(actual.mentions), set(actual.relations)) == (MENTIONS, RELATIONS)
