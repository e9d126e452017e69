"""The packaged training configs, which are starting points for a user's own."""

import json
import math
from pathlib import Path
from typing import Any

from nnre_allennlp.common.errors import InputError

RECIPE_DIRECTORY = Path(__file__).parents[1] / "training_config"
"""In a checkout, a link to the top-level directory. A wheel contains the files."""

DEFAULT_RECIPE = "default"
DISTILLED_RECIPE = "distilled"
ENSEMBLE_RECIPE = "ensemble"
NON_EXTRACTOR_RECIPES = {"parser"}
FIRST_KEYS = ("train_data_path", "validation_data_path", "dataset_reader", "model", "trainer")
"""Jsonnet sorts keys. These are put first, as users look for them."""
REFERENCE_PASSAGE_COUNT = 900
"""The corpus size that the recipes' schedules are tuned for."""
MAX_SCALE_FACTOR = 4

Config = dict[str, Any]


def list_recipes() -> list[str]:
    """Return the names of the recipes that train an extractor."""
    return sorted(
        {path.stem for path in RECIPE_DIRECTORY.glob("*.jsonnet")} - NON_EXTRACTOR_RECIPES
    )


def load_recipe(name: str) -> Config:
    """Return the recipe `name` with its imports resolved, or raise InputError if it is unknown."""
    import _jsonnet

    if name not in list_recipes():
        raise InputError(
            f"There is no recipe {name} in {RECIPE_DIRECTORY}. Choose from: "
            f"{', '.join(list_recipes())}."
        )
    return order_sections(
        json.loads(_jsonnet.evaluate_file(str(RECIPE_DIRECTORY / f"{name}.jsonnet")))
    )


def order_sections(config: Config) -> Config:
    """Return `config` with `FIRST_KEYS` first."""
    return dict.fromkeys(FIRST_KEYS) | config


def scale_epoch_count(usual_epochs: int, passages: int) -> int:
    """Scale `usual_epochs` to a corpus of `passages`: four times the size, half the epochs."""
    change = math.sqrt(REFERENCE_PASSAGE_COUNT / passages)
    return math.ceil(usual_epochs * min(max(change, 1 / MAX_SCALE_FACTOR), MAX_SCALE_FACTOR))
