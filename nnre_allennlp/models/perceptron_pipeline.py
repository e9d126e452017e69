"""Robust information extraction with perceptrons (Surdeanu and Ciaramita 2007)."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.perceptron.extractor import PerceptronExtractor
from nnre_allennlp.perceptron.hashed_passages import HashedPassages
from nnre_allennlp.perceptron.settings import Settings


@Model.register("perceptron_pipeline")
class PerceptronPipeline(Extractor):
    """Its other keys are the fields of `Settings`. See docs/perceptron.md."""

    def __init__(self, vocab: Vocabulary, sources: Analyser | None = None, **kwargs: Any) -> None:
        names = [field.name for field in fields(Settings)]
        configured = {name: kwargs.pop(name) for name in names if name in kwargs}
        super().__init__(vocab, **kwargs)
        self._configured_settings = configured
        self._analyser = sources or Analyser()
        namespace = namespaces.MENTION_TYPES
        mention_types = (
            vocab.get_token_to_index_vocabulary(namespace)
            if namespace in vocab.get_namespaces()
            else ()
        )
        self.system = PerceptronExtractor(
            self.layout.labels, Settings(**configured), sorted(mention_types)
        )
        # AllenNLP's predictor asks for a model's first parameter.
        self._placement = torch.nn.Parameter(torch.empty(0), requires_grad=False)

    def analyze(self, passages: Sequence[Passage]) -> HashedPassages:
        """Return `passages` with the sources' analyses, hashed for the learners."""
        return HashedPassages.from_analyses(self._analyser(passages))

    @overrides
    def annotate(self, passages: Sequence[Passage]) -> list[Annotation]:
        return self.system(self.analyze(passages))

    @overrides
    def relate(self, passages: Sequence[Passage], given: Sequence[Annotation]) -> list[Annotation]:
        return self.system.relate(self.analyze(passages), given)

    @overrides
    def compute_loss(self, passages: Sequence[Passage], gold: Sequence[Annotation]) -> torch.Tensor:
        raise ConfigurationError('perceptron_pipeline needs the trainer of type "perceptron".')

    def get_extra_state(self) -> dict[str, Any]:
        """Return the nonzero weights and all settings, so that defaults may change later."""
        weights = {}
        for name, table in self.system.get_weights().items():
            slots = np.flatnonzero(table.values).astype(np.int32)
            weights[name] = torch.from_numpy(slots), torch.from_numpy(table.values[slots])
        return {"settings": asdict(self.system.settings), "weights": weights}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        """Restore `state`, the result of `get_extra_state`."""
        settings = Settings(**state["settings"]).apply_overrides(self._configured_settings)
        self.system = PerceptronExtractor(self.layout.labels, settings, self.system.mention_types)
        for name, table in self.system.get_weights().items():
            slots, values = (tensor.cpu().numpy() for tensor in state["weights"][name])
            table.values[slots] = values
