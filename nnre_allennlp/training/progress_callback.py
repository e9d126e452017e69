"""One progress bar for the whole run, with the total time left."""

from typing import Any

from allennlp.training import TrainerCallback
from overrides import overrides
from tqdm import tqdm

from nnre_allennlp.training.trainer import StagedTrainer

FROZEN_EPOCH_COST = 0.1
"""The duration of an epoch on cached states, relative to one that trains the embedder."""


@TrainerCallback.register("progress")
class ProgressCallback(TrainerCallback):
    """Shows the bar if standard error is a terminal."""

    _bar: tqdm
    _epoch_costs: list[float]

    @overrides(check_signature=False)
    def on_start(self, trainer: StagedTrainer, **kwargs: Any) -> None:
        self._epoch_costs = [
            FROZEN_EPOCH_COST if phase.is_frozen and epoch else 1.0
            for epoch, phase in enumerate(trainer.phases)
        ]
        self._bar = tqdm(
            desc="Training",
            total=sum(self._epoch_costs) + 1e-6,  # tqdm warns if rounding exceeds the total
            initial=sum(self._epoch_costs[: trainer._start_after_epochs_completed]),
            bar_format="{l_bar}{bar}| {elapsed} elapsed, {remaining} left",
            smoothing=0.01,
            leave=False,
            disable=None,
        )

    @overrides(check_signature=False)
    def on_batch(
        self, trainer: StagedTrainer, *args: Any, is_training: bool, **kwargs: Any
    ) -> None:
        if is_training:
            epoch_cost = self._epoch_costs[trainer._epochs_completed]
            self._bar.update(epoch_cost / len(trainer.data_loader))

    @overrides(check_signature=False)
    def on_end(self, *args: Any, **kwargs: Any) -> None:
        self._bar.close()
