"""Several table filling networks that train side by side and predict as one."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from statistics import fmean
from typing import Any, Self, cast

import torch
from allennlp.common import Params
from allennlp.common.from_params import infer_constructor_params
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor, nn

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.validation import check_count, check_setting
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.models.table_extractor import TableExtractor
from nnre_allennlp.models.table_filling import TableFilling
from nnre_allennlp.nn.table_filling.averaging import average_tables
from nnre_allennlp.nn.table_filling.stages import Stage
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables

DEFAULT_ENSEMBLE_SIZE = 3
MAX_ENSEMBLE_SIZE = 16
MEMBER_PREFIX = re.compile(r"^members\.\d+\.")
"""In a state dict, this precedes the name that a weight has in a single network."""


@Model.register("ensemble")
class Ensemble(TableExtractor):
    """Searches one table, in which a score is the mean of the scores of `members`.

    Each member trains on its own loss. They differ in their initial weights and dropout masks.
    """

    def __init__(self, vocab: Vocabulary, members: Sequence[TableFilling], **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.members = cast(Sequence[TableFilling], nn.ModuleList(members))

    @classmethod
    def from_params(
        cls,
        params: Params,
        constructor_to_call: Any = None,
        constructor_to_inspect: Any = None,
        **extras: Any,
    ) -> Self:
        """Take the keys of `table_filling`, so that the same overrides apply to both models."""
        size = params.pop("ensemble_size", DEFAULT_ENSEMBLE_SIZE)
        check_count("model.ensemble_size", size, maximum=MAX_ENSEMBLE_SIZE)
        members = [TableFilling.from_params(deepcopy(params), **extras) for _ in range(size)]
        # The members have validated every key. The ensemble keeps those of its own search.
        for key in params.keys() - infer_constructor_params(TableExtractor).keys():
            del params[key]
        return super().from_params(params, members=members, **extras)

    @overrides
    def begin_epoch(self, stage: Stage, progress: float) -> None:
        super().begin_epoch(stage, progress)
        for member in self.members:
            member.begin_epoch(stage, progress)

    @overrides
    def freeze_embedder(self, is_frozen: bool) -> None:
        for member in self.members:
            member.freeze_embedder(is_frozen)

    @overrides
    def score_passages(self, passages: Sequence[Passage], steps: Steps) -> Tables:
        return average_tables([member.score_passages(passages, steps) for member in self.members])

    @overrides
    def compute_loss(self, passages: Sequence[Passage], gold: Sequence[Annotation]) -> Tensor:
        return torch.stack([member.compute_loss(passages, gold) for member in self.members]).sum()

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if not self.training:
            return super().get_metrics(reset)
        rows = [member.get_metrics(reset) for member in self.members]
        return {name: fmean(row[name] for row in rows) for name in rows[0]}

    @overrides(check_signature=False)
    def _load_from_state_dict(self, state: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        size, stored_size = len(self.members), len(list_member_prefixes(state))
        check_setting(
            "model.ensemble_size", size, size == stored_size, f"{stored_size}, as in training"
        )
        super()._load_from_state_dict(state, *args, **kwargs)


def list_member_prefixes(keys: Iterable[str]) -> list[str]:
    """Return each `MEMBER_PREFIX` in the `keys` of a state dict. A single network has none."""
    return sorted({match[0] for match in map(MEMBER_PREFIX.match, keys) if match})
