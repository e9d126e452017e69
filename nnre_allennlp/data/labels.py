"""The labels of a table's cells, and the encoding of mentions and relations with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention

OUTSIDE = 0
"""The tag O. Each entity label's four tags follow it, in the order of the constants below."""
BEGIN, INSIDE, LAST, UNIT = range(4)

NO_RELATION = 0
"""The cell label ⊥."""


class DirectedLabel(NamedTuple):
    """A directed relation label in a cell. A forward one has the earlier mention as its head."""

    label: str
    is_forward: bool


CellLabel = tuple[DirectedLabel, ...]
MentionPair = tuple[Mention, Mention]
RelationSignature = tuple[str, str, str]
"""A head label, a relation label and a tail label."""


@dataclass(frozen=True)
class LabelScheme:
    """The labels that a table can contain.

    A diagonal holds non-overlapping mentions as BILOU tags. A cell label is a set of directed
    labels, and the first is the empty set. `schema` lists the valid signatures, and None allows
    all. `entities` are sorted, and `added_entities` lists those that warm starts added, in order.
    """

    entities: tuple[str, ...]
    cells: tuple[CellLabel, ...]
    schema: frozenset[RelationSignature] | None = None
    symmetric: frozenset[str] = frozenset()
    diagonals: int = 1
    added_entities: tuple[str, ...] = ()

    @property
    def relations(self) -> set[str]:
        """The relation labels."""
        return {directed_label.label for cell in self.cells for directed_label in cell}

    def order_by_creation(self) -> LabelScheme:
        """Return the scheme in which entity labels keep their original indices, for hashing."""
        first = (label for label in self.entities if label not in self.added_entities)
        return replace(self, entities=(*first, *self.added_entities))

    @property
    def tag_count(self) -> int:
        """The number of BILOU tags."""
        return 1 + 4 * len(self.entities)

    def get_tag(self, position: int, label: str) -> int:
        """Return the tag for `position`, such as `BEGIN`, in an entity with `label`."""
        return 1 + 4 * self.entities.index(label) + position

    def is_cell_valid(self, first: str, cell: CellLabel, second: str) -> bool:
        """Return whether the schema allows `cell` between entity labels `first` and `second`."""
        if self.schema is None:
            return True
        for label, is_forward in cell:
            forward = (first, label, second) in self.schema
            backward = (second, label, first) in self.schema
            if label in self.symmetric:
                is_valid = forward or backward
            else:
                is_valid = forward if is_forward else backward
            if not is_valid:
                return False
        return True

    def encode_annotation(
        self, annotation: Annotation, length: int
    ) -> tuple[list[int], dict[MentionPair, int]]:
        """Return the tags of each diagonal in turn, and the cells that are not ⊥.

        Whatever of `annotation` a table of `length` words cannot represent is omitted.
        """
        tags = [OUTSIDE] * (length * self.diagonals)
        encoded_mentions = set()
        supported = [mention for mention in annotation.mentions if mention.label in self.entities]
        for diagonal, mentions in enumerate(assign_diagonals(supported)[: self.diagonals]):
            encoded_mentions.update(mentions)
            for start, end, label in mentions:
                inside = [INSIDE] * (end - start - 2)
                positions = [UNIT] if end - start == 1 else [BEGIN, *inside, LAST]
                offset = diagonal * length
                tags[offset + start : offset + end] = [self.get_tag(p, label) for p in positions]

        cells = {}
        for (first, second), directed_labels in group_relations_by_pair(
            annotation.relations, self.symmetric
        ).items():
            valid_labels = tuple(
                directed_label
                for directed_label in directed_labels
                if (directed_label,) in self._cell_indices
                and self.is_cell_valid(first.label, (directed_label,), second.label)
            )
            if valid_labels and encoded_mentions >= {first, second}:
                # For a combination without a cell label, its first relation is encoded.
                cells[first, second] = self._cell_indices.get(
                    valid_labels, self._cell_indices[valid_labels[:1]]
                )
        return tags, cells

    def decode_table(self, tags: Sequence[int], cells: Mapping[MentionPair, int]) -> Annotation:
        """Return the annotation of `tags` and `cells`: the inverse of `encode_annotation`."""
        annotation = Annotation()
        length = len(tags) // self.diagonals
        start = 0
        for step, tag in enumerate(tags):
            if tag != OUTSIDE:
                entity, position = divmod(tag - 1, 4)
                if position in (BEGIN, UNIT):
                    start = step % length
                if position in (LAST, UNIT):
                    mention = Mention(start, step % length + 1, self.entities[entity])
                    annotation.mentions[mention] = 1.0
        for (first, second), cell in cells.items():
            annotation.relations.update(dict.fromkeys(self.decode_cell(first, cell, second), 1.0))
        return annotation

    def decode_cell(self, first: Mention, cell: int, second: Mention) -> Iterator[RelationMention]:
        """Yield the relations that the label index `cell` states between `first` and `second`."""
        for label, is_forward in self.cells[cell]:
            yield (
                RelationMention(first, label, second)
                if is_forward
                else RelationMention(second, label, first)
            )

    @cached_property
    def _cell_indices(self) -> dict[CellLabel, int]:
        return {cell: index for index, cell in enumerate(self.cells)}


def assign_diagonals(mentions: Iterable[Mention]) -> list[list[Mention]]:
    """Assign each of `mentions`, longest first, to the first diagonal where it overlaps none."""
    diagonals: list[list[Mention]] = []
    occupied: list[set[int]] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start - mention.end, mention)):
        # No earlier mention is shorter, so any that overlaps this one covers one of its ends.
        ends = mention.start, mention.end - 1
        depth = next(
            (d for d, words in enumerate(occupied) if words.isdisjoint(ends)), len(occupied)
        )
        if depth == len(diagonals):
            diagonals.append([])
            occupied.append(set())
        diagonals[depth].append(mention)
        occupied[depth].update(range(mention.start, mention.end))
    return diagonals


def group_relations_by_pair(
    relations: Iterable[RelationMention], symmetric: Collection[str]
) -> dict[MentionPair, CellLabel]:
    """Return the cell label of each pair in `relations`. A `symmetric` label points forward."""
    directed_labels: dict[MentionPair, set[DirectedLabel]] = defaultdict(set)
    for head, label, tail in relations:
        directed_labels[min(head, tail), max(head, tail)].add(
            DirectedLabel(label, head < tail or label in symmetric)
        )
    return {pair: tuple(sorted(labels)) for pair, labels in directed_labels.items()}


def collect_cell_labels(
    annotations: Sequence[Annotation], symmetric: Collection[str]
) -> tuple[CellLabel, ...]:
    """Return ⊥, each relation in each direction, and each combination in `annotations`.

    A `symmetric` label has only the forward direction.
    """
    observed_cells = {
        cell
        for annotation in annotations
        for cell in group_relations_by_pair(annotation.relations, symmetric).values()
    }
    single_cells = {
        (DirectedLabel(label, is_forward or label in symmetric),)
        for cell in observed_cells
        for label, _ in cell
        for is_forward in (True, False)
    }
    return ((), *sorted(single_cells | observed_cells))
