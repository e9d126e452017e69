"""Which labels are valid in a cell (the paper's footnote 2)."""

from itertools import product

import torch
from torch import Tensor, nn

from nnre_allennlp.data.labels import BEGIN, INSIDE, LAST, OUTSIDE, UNIT, LabelScheme
from nnre_allennlp.nn.table_filling.steps import Steps

MIDDLE_WORD, LAST_WORD, PADDING = range(3)


class LabelConstraints(nn.Module):
    """The valid uses of `labels`, as tensors. As a module, it follows the model's device."""

    opens: Tensor  # (tags,): B and U
    closes: Tensor  # (tags,): L and U
    invalid_tags: Tensor  # (kind of step, previous tag, tag)
    invalid_cells: Tensor  # (first entity's label, second entity's label, cell label)

    def __init__(self, labels: LabelScheme) -> None:
        super().__init__()
        self.labels = labels
        tags = torch.arange(labels.tag_count)
        in_entity = tags != OUTSIDE
        entity, position = get_entity_labels(tags), (tags - 1) % 4
        opens = in_entity & ((position == BEGIN) | (position == UNIT))
        closes = in_entity & ((position == LAST) | (position == UNIT))
        continues = in_entity & ((position == INSIDE) | (position == LAST))
        stays_open = in_entity & ~closes

        same_entity = entity[:, None] == entity
        follows = torch.where(stays_open[:, None], continues & same_entity, ~continues)
        valid_tags = torch.stack([follows, follows & ~stays_open, (~in_entity).expand_as(follows)])

        count = len(labels.entities)
        valid_cells = torch.tensor(
            [
                labels.is_cell_valid(first, cell, second)
                for first, second, cell in product(labels.entities, labels.entities, labels.cells)
            ]
        ).view(count, count, -1)

        self.register_buffer("opens", opens, persistent=False)
        self.register_buffer("closes", closes, persistent=False)
        self.register_buffer("invalid_tags", ~valid_tags, persistent=False)
        self.register_buffer("invalid_cells", ~valid_cells, persistent=False)

    def get_step_kinds(self, steps: Steps) -> Tensor:
        """Return the first index of `invalid_tags` for each of `steps`, (batch, steps)."""
        kinds = torch.where(steps.is_last_word, LAST_WORD, MIDDLE_WORD)
        return kinds.masked_fill(steps.is_padding, PADDING)


def get_entity_labels(tags: Tensor) -> Tensor:
    """Return the index of the entity label of each of `tags`."""
    return (tags - 1) // 4
