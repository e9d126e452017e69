"""A learning rate schedule that restarts in each phase of the staged trainer."""

from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from overrides import overrides
from torch.optim import Optimizer

from nnre_allennlp.common.validation import check_setting


@LearningRateScheduler.register("per_phase")
class PhaseScheduler(LearningRateScheduler):
    """A linear warm-up over `warmup_fraction` of each phase, then a linear decay to 0.

    Each phase peaks at `restart_factor` times the peak of the phase before.
    """

    def __init__(
        self, optimizer: Optimizer, warmup_fraction: float = 0.1, restart_factor: float = 0.5
    ) -> None:
        super().__init__(optimizer)
        key = "trainer.learning_rate_scheduler.warmup_fraction"
        check_setting(key, warmup_fraction, 0 < warmup_fraction < 1, "in (0, 1)")
        self._warmup_fraction, self._restart_factor = warmup_fraction, restart_factor
        self.begin_phase(0, 0, 1)

    def begin_phase(self, index: int, first_step: int, step_count: int) -> None:
        """Start the phase `index`, whose `step_count` steps follow `first_step` earlier ones."""
        self._peak = self._restart_factor**index
        self._first_step, self._step_count = first_step, step_count

    @overrides(check_signature=False)
    def step(self, metric: float | None = None) -> None:
        """Do nothing: the rate changes with each batch."""

    @overrides(check_signature=False)
    def step_batch(self, batch_num_total: int) -> None:
        progress = (batch_num_total - self._first_step) / (self._step_count + 1)
        factor = min(progress / self._warmup_fraction, (1 - progress) / (1 - self._warmup_fraction))
        for group, rate in zip(self.optimizer.param_groups, self.base_values, strict=True):
            group["lr"] = rate * self._peak * max(factor, 0)
