"""The base class of the models that predict by searching a table, and train in stages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.nn.table_filling.search import decode_relations, decode_tables
from nnre_allennlp.nn.table_filling.stages import Stage
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables


class TableExtractor(Extractor):
    """A subclass implements `score_passages`, `freeze_embedder` and `compute_loss`.

    Args:
        vocab: The vocabulary, which holds the layout.
        beam_size: The width of the search.
        unconstrained_loss: Whether the local loss normalizes over invalid tags too.
    """

    def __init__(
        self, vocab: Vocabulary, beam_size: int = 5, unconstrained_loss: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(vocab, **kwargs)
        check_setting("beam_size", beam_size, beam_size >= 1, "1 or more")
        self._beam_size = beam_size
        self._unconstrained_loss = unconstrained_loss
        # The search depends on how the weights were trained, so the stage is saved with them.
        self._stage: Tensor
        self.register_buffer("_stage", torch.tensor(Stage.GLOBAL.value))

    @property
    def stage(self) -> Stage:
        """The training stage that the weights were last trained in."""
        return Stage(int(self._stage))

    def begin_epoch(self, stage: Stage, progress: float) -> None:
        """Enter `stage`. `progress` is the fraction of it that is complete after this epoch."""
        self._stage.fill_(stage.value)

    def freeze_embedder(self, is_frozen: bool) -> None:
        """If `is_frozen`, train only the layers above the embedder, on its cached states."""
        raise NotImplementedError

    def score_passages(self, passages: Sequence[Passage], steps: Steps) -> Tables:
        """Launch the encoder, and return the empty tables of `passages` over their `steps`."""
        raise NotImplementedError

    @overrides
    def annotate(self, passages: Sequence[Passage]) -> list[Annotation]:
        return self.start_annotation(passages)()

    @overrides
    def start_annotation(self, passages: Sequence[Passage]) -> Callable[[], list[Annotation]]:
        # Both wait for a GPU, so they precede the encoder's launch.
        steps, stage = self._build_steps(passages), self.stage
        return partial(
            decode_tables,
            self.score_passages(passages, steps),
            self._beam_size,
            locally_normalized=stage is not Stage.GLOBAL,
            with_relations=stage is not Stage.ENTITIES,
            is_constrained=not self._unconstrained_loss,
        )

    @overrides
    def relate(self, passages: Sequence[Passage], given: Sequence[Annotation]) -> list[Annotation]:
        if self.stage is Stage.ENTITIES:
            return list(given)
        steps = self._build_steps(passages)
        tags = GoldTables(given, self.layout.labels, steps).tags
        return decode_relations(self.score_passages(passages, steps), tags)

    def _build_steps(self, passages: Sequence[Passage]) -> Steps:
        lengths = self._stage.new_tensor([len(passage.words) for passage in passages])
        return Steps(lengths, self.layout.labels.diagonals)
