"""Tiny batches whose "network" is a list of random weights, for the oracle and for `table/` alike.

A label's score is the weight at a hash of all that the real network may read: the sentence, every
tag so far and, off the diagonal, the two mentions.
"""

import random
from dataclasses import dataclass
from itertools import accumulate, combinations

import torch
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.data.labels import DirectedLabel, LabelScheme
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables
from tests.support.table_oracle import NULL, Scheme, Sentence

QUICK_SETTINGS = settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)

FORWARD, BACKWARD, MUTUAL = ("owns", True), ("owns", False), ("knows", True)
SCHEMES = {
    "the paper's": Scheme(("A", "B"), (NULL, (FORWARD,), (BACKWARD,))),
    "no relations": Scheme(("A", "B"), (NULL,)),
    "a schema and sets": Scheme(
        ("A", "B"),
        (NULL, (MUTUAL,), (FORWARD,), (BACKWARD,), (MUTUAL, FORWARD)),
        schema=frozenset({("A", "owns", "B"), ("B", "knows", "A"), ("A", "knows", "A")}),
        symmetric=frozenset({"knows"}),
    ),
    "nesting and sets": Scheme(
        ("A",), (NULL, (FORWARD,), (BACKWARD,), (BACKWARD, FORWARD)), diagonals=2
    ),
    "two labels a span": Scheme(
        ("A", "B"),
        (NULL, (FORWARD,), (BACKWARD,)),
        schema=frozenset({("B", "owns", "A")}),
        diagonals=2,
    ),
}
EXHAUSTIVE_BEAM_SIZE = 200
"""A beam size. No enumerable sentence has more than 121 ways to fill its diagonals."""

HASH_COUNT = 4093
MAX_LABEL_COUNT = 9


def mix(code, index):
    """A step of a rolling hash, on integers or on tensors of them."""
    return (code * 1237 + index * 59 + 1) % HASH_COUNT


def get_labels(scheme: Scheme) -> LabelScheme:
    cells = tuple(
        tuple(DirectedLabel(*directed_label) for directed_label in label)
        for label in scheme.cell_labels
    )
    return LabelScheme(scheme.entities, cells, scheme.schema, scheme.symmetric, scheme.diagonals)


class ScoredSentence(Sentence):
    """The oracle's view of the weights."""

    def __init__(self, scheme: Scheme, length: int, index: int, weights: list[float]) -> None:
        super().__init__(scheme, length)
        self._sentence_index, self._weights = index, weights
        self._tag_indices = {tag: index for index, tag in enumerate(scheme.tags)}

    def weight_index(self, table: tuple, label) -> int:
        """Where a label's score is. ⊥ has the last weight, which is 0."""
        if label == NULL:
            return len(self._weights) - 1
        tags = [self._tag_indices[tag] for tag in table[: self.tag_cell_count]]
        codes = list(accumulate(tags, mix, initial=self._sentence_index))
        if isinstance(label, str):
            return codes[-1] * MAX_LABEL_COUNT + self._tag_indices[label]
        code = sum(codes)
        for start, end, entity in self.arguments(table, len(table)):
            code = mix(mix(mix(code, start), end), self.scheme.entities.index(entity))
        return code * MAX_LABEL_COUNT + self.scheme.cell_labels.index(label)

    def weight_indices(self, table: tuple) -> list[int]:
        return [self.weight_index(table[:step], label) for step, label in enumerate(table)]

    def score(self, table: tuple, label) -> float:
        return self._weights[self.weight_index(table, label)]


class HashScorer:
    """The view that `Tables` has of the weights. A label state is the hash of the tags so far."""

    def __init__(self, weights: torch.Tensor, scheme: Scheme, steps: Steps) -> None:
        self._rows = weights[:-1].view(HASH_COUNT, MAX_LABEL_COUNT)
        self._scheme, self._lengths = scheme, steps.lengths

    def start(self):
        return (torch.arange(len(self._lengths))[:, None].float(),)

    def advance(self, state, prefixes):
        return (mix(state[0].long(), prefixes[:, -1:]).float(),)

    def score_next(self, state, prefixes):
        return self._rows[state[0][:, 0].long(), : len(self._scheme.tags)]

    def score_all(self, tags):
        sentences = self.start()[0].long().repeat_interleave(len(tags) // len(self._lengths))
        codes = torch.stack(list(accumulate(tags.T, mix, initial=sentences)), dim=1)
        return self._rows[codes[:, :-1], : len(self._scheme.tags)], codes[..., None].float()

    def score_cells(self, cells, label_states):
        entities = cells.entities
        last_steps = self._lengths[entities.sentences[cells.firsts]] * self._scheme.diagonals
        code = label_states[..., 0].long().cumsum(dim=1)[cells.rows, last_steps]
        for i in (cells.firsts, cells.seconds):
            code = mix(mix(mix(code, entities.starts[i]), entities.ends[i]), entities.labels[i])
        return self._rows[code, 1 : len(self._scheme.cell_labels)]


@dataclass
class Problem:
    """A batch of sentences with their gold tables, which the weights favour by `gold_bonus`."""

    scheme: Scheme
    lengths: list[int]
    seed: int
    gold_bonus: float = 0.0

    def __post_init__(self) -> None:
        generator = torch.Generator().manual_seed(self.seed)
        weights = [*torch.randn(HASH_COUNT * MAX_LABEL_COUNT, generator=generator).tolist(), 0.0]
        self.sentences = [
            ScoredSentence(self.scheme, length, index, weights)
            for index, length in enumerate(self.lengths)
        ]
        chance = random.Random(self.seed)
        self.gold_tables = [_random_gold(sentence, chance) for sentence in self.sentences]
        for sentence, table in zip(self.sentences, self.gold_tables, strict=True):
            for index in sentence.weight_indices(table):
                weights[index] += self.gold_bonus
        weights[-1] = 0.0
        self.weights = torch.tensor(weights, requires_grad=True)
        self._labels = get_labels(self.scheme)
        self._steps = Steps(torch.tensor(self.lengths), self.scheme.diagonals)

    def tables(self) -> Tables:
        scorer = HashScorer(self.weights, self.scheme, self._steps)
        return Tables(LabelConstraints(self._labels), self._steps, scorer, scorer.score_cells)

    def gold(self, entities_only=(), with_relations: bool = True, unknown=()) -> GoldTables:
        """`entities_only` numbers the sentences whose relations nobody has annotated.

        `unknown` numbers those whose pairs are each marked as unknown.
        """
        annotations = []
        for index, sentence in enumerate(self.sentences):
            mentions, relation_mentions = sentence.decode(self.gold_tables[index])
            has_relation_labels = index not in entities_only
            relation_mentions = dict.fromkeys(relation_mentions if has_relation_labels else (), 1.0)
            annotations.append(
                Annotation(dict.fromkeys(mentions, 1.0), relation_mentions, has_relation_labels)
            )
            if index in unknown:
                annotations[-1].unknown_pairs = set(map(frozenset, combinations(mentions, 2)))
        return GoldTables(annotations, self._labels, self._steps, with_relations)


def _random_gold(sentence: Sentence, chance: random.Random) -> tuple:
    def fill(table: tuple, size: int) -> tuple:
        while len(table) < size:
            table += (chance.choice(sentence.next_labels(table)),)
        return table

    mentions, _ = sentence.decode(fill((), sentence.tag_cell_count))
    return fill(sentence.tags_for(mentions), len(sentence.cells))


@st.composite
def problems(draw, scheme: Scheme, enumerable: bool = False) -> Problem:
    """Sentences of mixed lengths. An enumerable one has some hundreds of tables at most."""
    longest = (4 if enumerable else 7) - scheme.diagonals
    lengths = [longest, *draw(st.lists(st.integers(1, longest), max_size=2))]
    return Problem(
        scheme,
        lengths=draw(st.permutations(lengths)),
        seed=draw(st.integers(0, 2**16)),
        gold_bonus=draw(st.sampled_from([0.0, 1.0, 2.5])),
    )
