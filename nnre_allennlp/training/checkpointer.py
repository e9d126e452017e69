"""Checkpoints that a killed process cannot leave half written."""

import os
import time
from copy import copy
from pathlib import Path
from typing import Any

import torch
from allennlp.training import Checkpointer, Trainer
from allennlp.training.trainer import TrainerCheckpoint
from overrides import overrides

from nnre_allennlp.common.atomic_write import write_atomically


@Checkpointer.register("atomic")
class AtomicCheckpointer(Checkpointer):
    """AllenNLP's checkpointer, with atomic writes and recovery of best.th.

    It skips the checkpoint of an epoch that ends within `min_interval_seconds` of the last one.
    """

    def __init__(self, min_interval_seconds: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._min_interval_seconds = min_interval_seconds

    @overrides(check_signature=False)
    def maybe_save_checkpoint(self, trainer: Trainer, *progress: int) -> bool:
        is_due = time.time() - self._last_save_time >= self._min_interval_seconds
        return is_due and super().maybe_save_checkpoint(trainer, *progress)

    @overrides
    def save_checkpoint(self, trainer: Trainer) -> None:
        checkpoint = trainer.get_checkpoint_state()
        if checkpoint is None:  # a distributed worker other than the primary
            return
        state = checkpoint.trainer_state
        progress = state["epochs_completed"], state["batches_in_epoch_completed"]
        # Checkpoints are discovered by their model state file, so that is written last.
        for path, contents in (
            (self._training_state_path(*progress), state),
            (self._model_state_path(*progress), checkpoint.model_state),
        ):
            with write_atomically(Path(path)) as temporary_path:
                torch.save(contents, temporary_path)
        super().save_checkpoint(trainer)  # skips the existing files, and removes older ones

    @overrides
    def load_checkpoint(self) -> TrainerCheckpoint | None:
        checkpoint = super().load_checkpoint()
        if checkpoint is None:
            return None
        # The trainer writes best.th after the checkpoint, so it may be missing or stale.
        state, best_path = checkpoint.trainer_state, Path(self._serialization_dir, "best.th")
        if state["batches_in_epoch_completed"] == 0:
            state["best_model_filename"] = os.fspath(best_path)
            if state["metric_tracker"]["is_best_so_far"] and self._is_primary:
                weights = copy(checkpoint.model_state)
                weights.update(state.get("moving_average", {}).get("shadows", {}))
                with write_atomically(best_path) as temporary_path:
                    torch.save(weights, temporary_path)
        return checkpoint
