"""Trains one model through AllenNLP's trainer."""

from collections.abc import Callable
from pathlib import Path

from nnre_allennlp.common.archives import ARCHIVE_NAME
from nnre_allennlp.patches.global_state import preserve_global_settings
from nnre_allennlp.recipes.config_builder import ConfigBuilder, TrainingRequest

RECIPE_NAME = "config.jsonnet"
FINISHED_NAME = ".finished"
"""An interrupted run leaves an archive too, so only this file marks a complete one."""
CHECKPOINT_PATTERNS = ("*_state_e*.th", "best.th", "metrics_epoch_*.json")

type Log = Callable[[str], object]


def train_single_model(request: TrainingRequest, directory: Path, log: Log) -> Path:
    """Train `request` in `directory`, resuming if possible, and return the archive's path.

    `log` receives the lines that describe the corpus.
    """
    config_path = directory / RECIPE_NAME
    if (directory / FINISHED_NAME).exists():
        return directory / ARCHIVE_NAME
    if config_path.exists():
        log(f"Resuming the run in {directory}.")
    else:
        ConfigBuilder(request, log).write(config_path)
    with preserve_global_settings():
        import nnre_allennlp.plugin  # noqa: F401, I001 - first, as it reports a missing AllenNLP
        from allennlp.common import Params
        from nnre_allennlp.patches.embedded_training import train_or_resume

    params = Params.from_file(config_path)
    if (
        "callbacks" in (trainer := params.params["trainer"])
        and "progress" not in trainer["callbacks"]
    ):
        trainer["callbacks"].append("progress")
    train_or_resume(params, directory)
    (directory / FINISHED_NAME).touch()
    for pattern in CHECKPOINT_PATTERNS:
        for path in directory.glob(pattern):
            path.unlink()
    return directory / ARCHIVE_NAME
