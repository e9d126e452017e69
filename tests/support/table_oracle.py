"""The paper's table, filled one cell at a time in plain Python. It imports nothing of `table/`.

A table is the tuple of its labels so far, in the order of `Sentence.cells`. A tag is a string such
as "B-Person". Any other cell's label is a tuple of (relation, whether it points forward).
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

from nnre_allennlp.common.annotations import Mention, RelationMention

NULL = ()
"""The label ⊥."""


@dataclass(frozen=True)
class Scheme:
    """What a table may say."""

    entities: tuple[str, ...]
    cell_labels: tuple[tuple[tuple[str, bool], ...], ...]
    schema: frozenset[tuple[str, str, str]] | None = None
    symmetric: frozenset[str] = frozenset()
    diagonals: int = 1

    @property
    def tags(self) -> list[str]:
        return ["O", *(f"{prefix}-{entity}" for entity in self.entities for prefix in "BILU")]

    def fitting(self, first: Mention, second: Mention) -> list:
        def is_valid(relation: RelationMention) -> bool:
            ways = {(relation.head.label, relation.label, relation.tail.label)}
            if relation.label in self.symmetric:
                ways.add((relation.tail.label, relation.label, relation.head.label))
            return self.schema is None or bool(ways & self.schema)

        return [x for x in self.cell_labels if all(map(is_valid, get_relations(first, x, second)))]


def get_relations(first: Mention, label: tuple, second: Mention) -> list[RelationMention]:
    return [
        RelationMention(first, relation, second)
        if is_forward
        else RelationMention(second, relation, first)
        for relation, is_forward in label
    ]


class Sentence:
    """The tables of one sentence. A position is a word and a diagonal; a cell is a pair of them."""

    def __init__(self, scheme: Scheme, length: int) -> None:
        self.scheme, self.length = scheme, length
        positions = [(word, depth) for depth in range(scheme.diagonals) for word in range(length)]
        pairs = combinations(sorted(positions), 2)
        close_first = sorted(pairs, key=lambda pair: (pair[1][0] - pair[0][0], pair))
        self.cells = [(position, position) for position in positions] + close_first
        self.tag_cell_count = len(positions)

    def mentions(self, table: tuple) -> dict[tuple[int, int], Mention]:
        """Each mention, by the position of its last word. A repeated one has its first position."""
        return _mentions(table[: self.tag_cell_count], self.length)

    def arguments(self, table: tuple, step: int) -> tuple[Mention, Mention] | None:
        """The two mentions that end at the positions of a cell off the diagonal, if two do."""
        mentions = self.mentions(table)
        actual = sorted(mentions[position] for position in self.cells[step] if position in mentions)
        return tuple(actual) if len(actual) == 2 else None

    def next_labels(self, table: tuple) -> list:
        """NEXTLABELS of Algorithm 1."""
        if len(table) >= self.tag_cell_count:
            arguments = self.arguments(table, len(table))
            return self.scheme.fitting(*arguments) if arguments else [NULL]
        word = len(table) % self.length
        if word > 0 and table[-1][0] in "BI":
            tags = ["I" + table[-1][1:], "L" + table[-1][1:]]
        else:
            tags = [tag for tag in self.scheme.tags if tag[0] in "OBU"]
        return [tag for tag in tags if word < self.length - 1 or tag[0] not in "BI"]

    def decode(self, table: tuple) -> tuple[set[Mention], set[RelationMention]]:
        relation_mentions = set()
        for step in range(self.tag_cell_count, len(table)):
            if table[step] != NULL:
                first, second = self.arguments(table, step)
                relation_mentions.update(get_relations(first, table[step], second))
        return set(self.mentions(table).values()), relation_mentions

    def tags_for(self, mentions: set[Mention]) -> tuple[str, ...]:
        """The gold diagonals: each mention, the longest first, is on the first that has room."""
        tags = ["O"] * self.tag_cell_count
        for start, end, label in sorted(mentions, key=lambda m: (m.start - m.end, m)):
            prefixes = "U" if end - start == 1 else "B" + "I" * (end - start - 2) + "L"
            for offset in range(0, len(tags), self.length):
                if set(tags[offset + start : offset + end]) == {"O"}:
                    tags[offset + start : offset + end] = [f"{p}-{label}" for p in prefixes]
                    break
        return tuple(tags)

    def enumerate_valid_diagonals(self) -> Iterator[tuple]:
        """By trying every string of tags against a grammar, without `next_labels`."""
        grammar = re.compile(r"(O |U-\w+ |B-(\w+) (I-\2 )*L-\2 )*")
        candidates = product(self.scheme.tags, repeat=self.length)
        valid = [tags for tags in candidates if grammar.fullmatch(" ".join(tags) + " ")]
        for diagonals in product(valid, repeat=self.scheme.diagonals):
            yield sum(diagonals, ())

    def completions(self, tags: tuple) -> Iterator[tuple]:
        """Every valid table that has these diagonals."""
        pairs = [self.arguments(tags, step) for step in range(len(tags), len(self.cells))]
        for labels in product(*(self.scheme.fitting(*pair) if pair else [NULL] for pair in pairs)):
            yield tags + labels

    def enumerate_valid_tables(self) -> list[tuple]:
        return [
            table for tags in self.enumerate_valid_diagonals() for table in self.completions(tags)
        ]


@cache
def _mentions(tags: tuple[str, ...], length: int) -> dict[tuple[int, int], Mention]:
    actual: dict[tuple[int, int], Mention] = {}
    for step, tag in enumerate(tags):
        depth, word = divmod(step, length)
        if tag[0] in "BU":
            start = word
        if tag[0] in "LU" and Mention(start, word + 1, tag[2:]) not in actual.values():
            actual[word, depth] = Mention(start, word + 1, tag[2:])
    return actual


Score = Callable[[tuple, object], float]
"""Equation 1: the score of a label, in the cell that follows a partly filled table."""


def run_algorithm_1(
    sentence: Sentence, score: Score, beam_size: int
) -> Iterator[tuple[list[tuple], list[tuple]]]:
    """After each cell, every expansion of the beam, and the new beam with its best first."""
    beam_items = [((), 0.0)]
    for _ in sentence.cells:
        next_scored_tables = []
        for table, so_far in beam_items:
            for label in sentence.next_labels(table):
                next_scored_tables.append(((*table, label), so_far + score(table, label)))
        beam_items = sorted(next_scored_tables, key=lambda scored: -scored[1])[:beam_size]
        yield [table for table, _ in next_scored_tables], [table for table, _ in beam_items]


def total(score: Score, table: tuple) -> float:
    """Equation 3."""
    return sum(score(table[:step], label) for step, label in enumerate(table))


def normalize(sentence: Sentence, score: Score) -> Score:
    """The log-probability of a label among those that are valid in its cell."""

    def log_probability(table: tuple, label: object) -> float:
        rivals = [math.exp(score(table, rival)) for rival in sentence.next_labels(table)]
        return score(table, label) - math.log(sum(rivals))

    return cache(log_probability)
