"""Runs the stages of training under one `allennlp train`."""

import json
from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Any, cast

import torch
from allennlp.common import Params
from allennlp.data import DataLoader
from allennlp.nn.parallel import TorchDdpAccelerator
from allennlp.training import GradientDescentTrainer, Trainer
from overrides import overrides
from torch.optim import Adam, AdamW

from nnre_allennlp.common.archives import METRICS_NAME
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.common.validation import check_setting, reject_unknown_keys
from nnre_allennlp.data.dataset_readers.relation_extraction import get_document
from nnre_allennlp.models.table_extractor import TableExtractor
from nnre_allennlp.nn.table_filling.stages import schedule_phases
from nnre_allennlp.recipes.catalog import scale_epoch_count
from nnre_allennlp.training.passage_data_loader import PassageLoader
from nnre_allennlp.training.phase_scheduler import PhaseScheduler
from nnre_allennlp.training.validation_data import exclude_trained_texts

PAPER_STAGES = {"entities": 20.0, "local": 20.0, "global": 260.0}


@Trainer.register("staged", constructor="from_partial_objects")
class StagedTrainer(GradientDescentTrainer):
    """AllenNLP's trainer, with `stages`: each stage's relative weight in `num_epochs`.

    An epoch's index determines its phase, so a recovered run resumes in the correct one.

    Args:
        stages: The weight of each stage.
        validate_last_epoch_only: Whether dev data only calibrates and scores, and selects no epoch.
        frozen_epoch_fraction: The fraction of the epochs, from the first, with a frozen embedder.
        refit_epochs: The number of final epochs that train on the dev data too, after it has
            calibrated and scored the model.
    """

    def __init__(
        self,
        *args: Any,
        stages: Mapping[str, float] = PAPER_STAGES,
        validate_last_epoch_only: bool = False,
        frozen_epoch_fraction: float = 0.0,
        refit_epochs: int = 0,
        **kwargs: Any,
    ) -> None:
        reject_unknown_keys("trainer", kwargs, signature(GradientDescentTrainer).parameters)
        super().__init__(*args, **kwargs)
        if self._distributed:  # otherwise all workers would draw the same dropout masks
            torch.manual_seed(torch.initial_seed() + torch.distributed.get_rank())
        self._validates_last_epoch_only = validate_last_epoch_only
        is_valid = validate_last_epoch_only or not refit_epochs
        expected = "0 without validate_last_epoch_only"
        check_setting("trainer.refit_epochs", refit_epochs, is_valid, expected)
        self.phases = schedule_phases(
            dict(stages), self._num_epochs, frozen_epoch_fraction, refit_epochs
        )
        self._refit_loader: DataLoader | None = self._validation_data_loader
        self._first_refit_epoch = self._num_epochs - refit_epochs
        if isinstance(self.optimizer, (Adam, AdamW)):
            for group in self.optimizer.param_groups:
                group["fused"] = True  # faster, and AllenNLP has no config key for it

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> StagedTrainer:
        """Initialize the model and set `num_epochs`, before AllenNLP builds the scheduler."""
        dev_loader = extras.get("validation_data_loader")
        if isinstance(loader := extras["data_loader"], PassageLoader):
            loader.initialize_model(extras["model"])
            extras["validation_data_loader"] = exclude_trained_texts(
                dev_loader, loader, extras["model"].vocab
            )
        if params.get("distributed", False):
            extras.pop("local_rank", None)  # AllenNLP puts it in `params` too, then warns of that
            # The entity stage, or a batch with no pair of entities, leaves some weights unused.
            extras["ddp_accelerator"] = extras.get("ddp_accelerator") or TorchDdpAccelerator(
                find_unused_parameters=True, cuda_device=params.get("cuda_device")
            )
        usual_epochs = params.pop_int("usual_epochs", None)
        if usual_epochs is not None:
            check_setting("trainer.usual_epochs", usual_epochs, usual_epochs >= 1, "1 or more")
            if "num_epochs" not in params:
                params["num_epochs"] = scale_epoch_count(usual_epochs, len(loader.examples))
        trainer = super().from_params(params, *args, **extras)
        trainer._refit_loader = dev_loader  # with the documents that validation excludes
        return trainer

    @overrides
    def _try_train(self) -> tuple[dict[str, Any], int]:
        """Train, then calibrate the best epoch's weights and save them again."""
        result = super()._try_train()
        is_refit = self.phases[-1].is_refit
        if self._primary and (is_refit or self._validation_data_loader is not None):
            if not is_refit:
                cast(TableExtractor, self.model).calibrate(
                    _list_documents(self._validation_data_loader)
                )
            if self._best_model_filename is not None:
                self._save_model_state(self._best_model_filename)
        return result

    @overrides
    def _maybe_restore_checkpoint(self) -> None:
        """AllenNLP would keep averaging the checkpoint's copy of the weights, not the model's."""
        average = self._moving_average
        parameters = average._parameters if average else []
        super()._maybe_restore_checkpoint()
        if average:
            average._parameters = parameters
            for copies in average._shadows, average._backups:
                copies.update({name: copies[name].to(p.device) for name, p in parameters})

    @overrides
    def _save_model_state(self, path: str) -> None:
        with write_atomically(path) as temporary_path:
            super()._save_model_state(str(temporary_path))

    @overrides
    def _train_epoch(self, epoch: int) -> dict[str, float]:
        phase, model = self.phases[epoch], cast(TableExtractor, self.model)
        if epoch == self._first_refit_epoch:
            self._begin_refit()
        scheduler = self._learning_rate_scheduler
        if isinstance(scheduler, PhaseScheduler) and epoch == self.phases.index(phase):
            epoch_steps = -(-len(self.data_loader) // self._num_gradient_accumulation_steps)
            index, step_count = (
                len(set(self.phases[:epoch])),
                self.phases.count(phase) * epoch_steps,
            )
            scheduler.begin_phase(index, self._total_batches_completed, step_count)
        if epoch >= self._start_after_epochs_completed:  # a recovered run skips completed epochs
            if self._validates_last_epoch_only:
                self._should_validate_this_epoch = epoch == self._first_refit_epoch - 1
            stages = [phase.stage for phase in self.phases]
            stage_epoch = epoch - stages.index(phase.stage) + 1
            model.begin_epoch(phase.stage, stage_epoch / stages.count(phase.stage))
            model.freeze_embedder(phase.is_frozen)
            if epoch <= stages.index(stages[-1]):
                # No epoch before the last stage can be the best, or count towards `patience`.
                self._metric_tracker._best_so_far = None
        return super()._train_epoch(epoch)

    def _begin_refit(self) -> None:
        """Calibrate and score the model while the dev data is held out, then add it to train."""
        model = cast(TableExtractor, self.model)
        documents = _list_documents(self._validation_data_loader)
        summary_path = Path(cast(str, model.serialization_dir), METRICS_NAME)
        checkpoint = (
            self._start_after_epochs_completed,
            self._start_after_batches_in_epoch_completed,
        )
        if documents and checkpoint > (self._first_refit_epoch, 0):
            model.summary = json.loads(summary_path.read_bytes())
        elif documents:
            model.calibrate(documents)
            model.summary["is_refit"] = True
            with write_atomically(summary_path) as temporary_path:
                temporary_path.write_text(encode_json(model.summary))
        cast(PassageLoader, self.data_loader).add_examples(_list_documents(self._refit_loader))


def _list_documents(loader: DataLoader | None) -> list[Document]:
    return [] if loader is None else list(map(get_document, loader.iter_instances()))
