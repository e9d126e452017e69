"""The stages of training (section 3.2), and the division of the epochs among them."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting


class Stage(Enum):
    """What an epoch trains: entities only, the local loss, or the global loss."""

    ENTITIES = 0
    LOCAL = 1
    GLOBAL = 2


def schedule_stages(weights: Mapping[str, float], epochs: int) -> list[Stage]:
    """Return the stage of each of `epochs`. The last stage in `weights` gets at least one.

    Raises:
        InputError: If `weights` has an unknown stage, a negative value or no positive one.
    """
    names = [stage.name.lower() for stage in Stage]
    total = sum(weights.values())
    if not set(weights) <= set(names) or total <= 0 or min(weights.values()) < 0:
        raise InputError(f"stages must be weights of {', '.join(names)}, got {dict(weights)}.")
    *first_stages, last = (stage for stage in Stage if weights.get(stage.name.lower()))
    stages: list[Stage] = []
    cumulative_weight = 0.0
    for stage in first_stages:
        cumulative_weight += weights[stage.name.lower()]
        stages += [stage] * (
            min(round(epochs * cumulative_weight / total), epochs - 1) - len(stages)
        )
    return stages + [last] * (epochs - len(stages))


class Phase(NamedTuple):
    """The settings of an epoch: its loss, a frozen embedder, and training on the dev data too."""

    stage: Stage
    is_frozen: bool = False
    is_refit: bool = False

    def __str__(self) -> str:
        return self.stage.name.lower() + ", frozen" * self.is_frozen + ", with dev" * self.is_refit


def schedule_phases(
    weights: Mapping[str, float], epochs: int, frozen_fraction: float, refit_epochs: int
) -> list[Phase]:
    """Return the phase of each of `epochs`.

    The last `refit_epochs` repeat the last stage. `weights` divides the others into stages, and
    the first `frozen_fraction` of them are frozen.

    Raises:
        InputError: If a setting is out of range.
    """
    check_setting("trainer.refit_epochs", refit_epochs, 0 <= refit_epochs < epochs, "< num_epochs")
    key, is_valid = "trainer.frozen_epoch_fraction", 0 <= frozen_fraction <= 1
    check_setting(key, frozen_fraction, is_valid, "from 0 to 1")
    stages = schedule_stages(weights, epochs - refit_epochs)
    frozen_count = int(frozen_fraction * len(stages))
    phases = [Phase(stage, index < frozen_count) for index, stage in enumerate(stages)]
    return phases + [phases[-1]._replace(is_refit=True)] * refit_epochs
