"""The entities on filled diagonals, and the candidate cells for relations between them."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from nnre_allennlp.common.annotations import Mention
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.nn.indexing import concatenate_ranges
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints, get_entity_labels
from nnre_allennlp.nn.table_filling.steps import Steps


class Entities(NamedTuple):
    """Each field has shape (entities,), ordered by row, start, end and label."""

    rows: Tensor
    sentences: Tensor
    starts: Tensor
    ends: Tensor
    labels: Tensor
    first_steps: Tensor

    @property
    def end_steps(self) -> Tensor:
        """The step after each entity's last tag."""
        return self.first_steps + self.ends - self.starts

    def deduplicate(self, groups: Tensor, max_length: int, label_count: int) -> tuple[Self, Tensor]:
        """Keep the first of the entities that have the same group, start, end and label.

        Args:
            groups: Each entity's row or sentence.
            max_length: An upper bound on `ends`.
            label_count: The number of entity labels.

        Returns:
            The distinct entities, sorted by those four keys, and each entity's index among them.
        """
        size = max_length + 1
        keys = ((groups * size + self.starts) * size + self.ends) * label_count + self.labels
        distinct_keys, inverse = keys.unique(return_inverse=True)
        indices = torch.arange(len(keys), device=keys.device)
        firsts = distinct_keys.scatter_reduce(0, inverse, indices, "amin", include_self=False)
        return type(self)(*(field[firsts] for field in self)), inverse

    def to_mentions(self, labels: LabelScheme, selection: Tensor) -> list[Mention]:
        """Return the entities that the mask or indices `selection` select, named by `labels`."""
        fields = torch.stack([self.starts, self.ends, self.labels], dim=1)[selection].tolist()
        return [Mention(start, end, labels.entities[label]) for start, end, label in fields]


class Cells(NamedTuple):
    """The cells that may hold a relation. `firsts` and `seconds` index `entities`.

    The paper puts a relation in the cell of its arguments' last words. Every other cell off the
    diagonal must be ⊥ and scores 0, so it is never materialized.
    """

    entities: Entities
    firsts: Tensor
    seconds: Tensor

    @property
    def rows(self) -> Tensor:
        """The hypothesis of each cell."""
        return self.entities.rows[self.firsts]


def find_entities(tags: Tensor, constraints: LabelConstraints, steps: Steps) -> Entities:
    """Return the entities of `tags`, (rows, steps), which satisfy `constraints` over `steps`."""
    rows, first_steps = constraints.opens[tags].nonzero(as_tuple=True)
    _, last_steps = constraints.closes[tags].nonzero(as_tuple=True)
    sentences = steps.get_row_sentences(len(tags))[rows]
    starts = steps.words[sentences, first_steps]
    ends = steps.words[sentences, last_steps] + 1
    labels = get_entity_labels(tags[rows, first_steps])
    entities = Entities(rows, sentences, starts, ends, labels, first_steps)
    if constraints.labels.diagonals == 1:
        return entities
    return entities.deduplicate(rows, steps.count, len(constraints.labels.entities))[0]


def find_candidate_cells(entities: Entities, constraints: LabelConstraints) -> Cells:
    """Return each pair of one row's `entities` for which `constraints` allow a relation."""
    indices = torch.arange(len(entities.rows), device=entities.rows.device)
    row_ends = torch.searchsorted(
        entities.rows.contiguous(), entities.rows.contiguous(), right=True
    )
    later_counts = row_ends - indices - 1
    firsts = indices.repeat_interleave(later_counts)
    seconds = concatenate_ranges(indices + 1, later_counts)

    can_relate = (~constraints.invalid_cells).sum(dim=-1) > 1  # ⊥ is always valid
    (candidates,) = can_relate[entities.labels[firsts], entities.labels[seconds]].nonzero(
        as_tuple=True
    )
    return Cells(entities, firsts[candidates], seconds[candidates])
