"""End-to-end relation extraction with global optimization (Zhang, Zhang and Fu 2017)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.models.table_extractor import TableExtractor
from nnre_allennlp.modules.embedders.embedder import Embedder, EmbedderOutput
from nnre_allennlp.modules.embedders.word_state_cache import WordStateCache
from nnre_allennlp.modules.encoders.encoder import Encoder, concatenate_bidirectional_states
from nnre_allennlp.modules.encoders.tree_encoder import TreeEncoder
from nnre_allennlp.modules.scorers.entity_scorer import EntityScorer
from nnre_allennlp.modules.scorers.relation_scorer import RelationScorer
from nnre_allennlp.modules.syntax.syntax_embedder import SyntaxEmbedder
from nnre_allennlp.nn.precision import limit_kernel_caches, training_autocast
from nnre_allennlp.nn.regularization import compute_adversarial_loss, drop_words
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.nn.table_filling.losses import compute_global_loss, compute_local_loss
from nnre_allennlp.nn.table_filling.stages import Stage
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables


@Model.register("table_filling")
class TableFilling(TableExtractor):
    """Fills a table of entities and relations by beam search. See docs/configuration.md."""

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: Embedder,
        encoder: Lazy[Encoder],
        entity_scorer: Lazy[EntityScorer],
        relation_scorer: Lazy[RelationScorer],
        syntax: SyntaxEmbedder | None = None,
        tree_encoder: Lazy[TreeEncoder] | None = None,
        scheduled_sampling: float = 0.0,
        word_dropout: float = 0.0,
        adversarial_norm: float = 0.0,
        mixed_precision: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        limit_kernel_caches()
        self._constraints = LabelConstraints(self.layout.labels)
        self._embedder = embedder
        self._syntax = syntax
        tag_dim = syntax.get_tag_dim() if syntax else 0
        self._encoder = encoder.construct(input_dim=embedder.get_output_dim() + tag_dim)
        state_dim = self._encoder.get_output_dim()
        self._tree_encoder = None
        if tree_encoder is not None:
            if syntax is None:
                raise InputError("model.tree_encoder needs a parser: set model.syntax.source.")
            self._tree_encoder = tree_encoder.construct(
                input_dim=state_dim, dependency_count=syntax.get_dependency_count()
            )
            state_dim += self._tree_encoder.get_output_dim()
        if syntax and syntax.encoder:
            state_dim += syntax.encoder.get_output_dim()
        self._entity_scorer = entity_scorer.construct(
            input_dim=state_dim, constraints=self._constraints
        )
        self._relation_scorer = relation_scorer.construct(
            input_dim=state_dim,
            label_state_dim=self._entity_scorer.get_label_state_dim(),
            constraints=self._constraints,
        )
        self._final_sampling_rate = scheduled_sampling
        self._sampling_rate = 0.0
        self._word_dropout = word_dropout
        self._adversarial_norm = adversarial_norm
        self._mixed_precision = mixed_precision
        self._frozen_states: WordStateCache | None = None
        self._early_updates: list[Tensor] = []

    @overrides
    def begin_epoch(self, stage: Stage, progress: float) -> None:
        super().begin_epoch(stage, progress)
        self._sampling_rate = self._final_sampling_rate * progress if stage is Stage.LOCAL else 0.0

    @overrides
    def freeze_embedder(self, is_frozen: bool) -> None:
        if is_frozen != (self._frozen_states is not None):
            self._frozen_states = WordStateCache(self._embedder) if is_frozen else None

    @overrides
    def score_passages(self, passages: Sequence[Passage], steps: Steps) -> Tables:
        inputs, to_words = self._embed(passages)
        return self._build_tables(passages, to_words(*inputs), steps)

    @overrides
    def compute_loss(self, passages: Sequence[Passage], gold: Sequence[Annotation]) -> Tensor:
        steps = self._build_steps(passages)
        gold_tables = GoldTables(
            gold, self.layout.labels, steps, with_relations=self.stage is not Stage.ENTITIES
        )
        autocast = partial(training_autocast, self._mixed_precision, self._stage.device)
        # The global loss needs one gold table, which partial or soft labels do not determine.
        is_global = self.stage is Stage.GLOBAL and all(annotation.is_certain for annotation in gold)

        def compute_batch_loss(inputs: list[Tensor]) -> Tensor:
            with autocast():
                tables = self._build_tables(
                    passages, drop_words(to_words(*inputs), self._word_dropout), steps
                )
                if is_global:
                    on_search = self._early_updates.append
                    loss = compute_global_loss(tables, gold_tables, self._beam_size, on_search)
                else:
                    is_constrained = self.stage is not Stage.GLOBAL and not self._unconstrained_loss
                    loss = compute_local_loss(
                        tables, gold_tables, self._sampling_rate, is_constrained
                    )
                return loss / len(passages)

        with autocast():
            inputs, to_words = self._embed(passages)
        if self._adversarial_norm:
            is_valid = inputs[0].requires_grad
            check_setting(
                "adversarial_norm", self._adversarial_norm, is_valid, "0 with frozen layers"
            )
            return compute_adversarial_loss(
                compute_batch_loss, inputs, self.parameters(), self._adversarial_norm
            )
        return compute_batch_loss(inputs)

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if not (self.training and reset and self._early_updates):
            return super().get_metrics(reset)
        early_updates, self._early_updates = torch.cat(self._early_updates), []
        return {"early_update_rate": early_updates.float().mean().item()}

    def _embed(self, passages: Sequence[Passage]) -> tuple[list[Tensor], Callable[..., Tensor]]:
        """Return the inputs that may be perturbed, and their map to (batch, length, dim).

        The parser's states are the last features of the result, so that word dropout reaches them.
        """
        if self.training and self._frozen_states:
            states = self._frozen_states.get_states(passages)
            vectors, to_words = EmbedderOutput(states.requires_grad_(self._adversarial_norm > 0))
        else:
            vectors, to_words = self._embedder(passages)
        if self._syntax is None:
            return [vectors], to_words
        inputs = [vectors, self._syntax(passages).requires_grad_(self.training)]
        return inputs, lambda vectors, parsed: torch.cat([to_words(vectors), parsed], dim=-1)

    def _encode(self, passages: Sequence[Passage], inputs: Tensor, lengths: Tensor) -> Tensor:
        if self._syntax is None:
            return self._encoder(inputs, lengths)
        word_dim = inputs.shape[-1] - self._syntax.get_state_dim()
        words, parsed = inputs.tensor_split([word_dim], dim=-1)
        states = self._encoder(words, lengths)
        if self._tree_encoder is not None:
            trees = self._syntax.parse_trees(passages, states.device)
            tree_states = self._tree_encoder(states, lengths, trees)
            states = concatenate_bidirectional_states(states, tree_states)
        if self._syntax.encoder is not None:
            states = concatenate_bidirectional_states(states, self._syntax.encoder(parsed, lengths))
        return states

    def _build_tables(self, passages: Sequence[Passage], inputs: Tensor, steps: Steps) -> Tables:
        states = self._encode(passages, inputs, steps.lengths)  # (batch, length, dim)
        return Tables(
            self._constraints,
            steps,
            diagonal_scorer=self._entity_scorer(states, steps),
            cell_scorer=partial(self._relation_scorer, states, steps.lengths),
        )
