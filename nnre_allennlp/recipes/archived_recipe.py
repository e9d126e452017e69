"""The config of an archive, as the recipe of a warm start."""

from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from nnre_allennlp.common.archives import (
    read_archive_config,
    read_training_digests,
    resolve_archive_path,
    unpack_archive,
    walk_config,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import ReadOptions
from nnre_allennlp.formats.parsing.json_fields import omit_keys
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE, Config, load_recipe, order_sections

if TYPE_CHECKING:
    from nnre_allennlp.data.layout import Layout

RUN_SPECIFIC_KEYS = (
    "test_data_path",
    "evaluate_on_test",
    "validation_dataset_reader",
    "vocabulary",
    "distributed",
)
FILE_SPECIFIC_SETTINGS = (
    "format",
    "encoding",
    "skip_invalid",
    "annotator",
    "pre_annotations",
    "text_unit",
    "text_key",
    "id_key",
    "doccano_offsets",
    "max_instances",
)
"""The reader's other settings define the labels, so they apply to new files too."""
LITERAL_STRING_KEYS = (
    *(
        "source",
        "revision",
        "lexicons",
        "pipeline",
        "syntax",
        "train_data_path",
        "validation_data_path",
    ),
    *("start_from", "include_in_archive", "parameter_groups", "no_grad", "validation_metric"),
)
"""The keys of paths, patterns and labels, which may contain a period."""


class Recipe(NamedTuple):
    """A config to adapt to a corpus. The other fields are set only for a warm start."""

    config: Config
    initial_layout: Layout | None = None
    trained_digests: frozenset[str] | None = frozenset()


def load_archived_recipe(archive: str) -> Recipe:
    """Return the config of `archive` without its data, set to start from its weights.

    Raises:
        InputError: If the archive is invalid, or its config names a class by its import path.
    """
    from nnre_allennlp.data.layout import read_archived_layout  # spaCy is slow to import

    path = resolve_archive_path(archive)
    with TemporaryDirectory() as name:
        unpack_archive(path, directory := Path(name))
        layout = read_archived_layout(archive, directory)
        config, digests = read_archive_config(directory), read_training_digests(directory)
    config = omit_keys(config, RUN_SPECIFIC_KEYS)
    config["dataset_reader"] = omit_keys(config["dataset_reader"], FILE_SPECIFIC_SETTINGS)
    _check_class_names(archive, config)
    trainer, loader = config["trainer"], config["data_loader"]
    # A refit applies only to the dev data that `nnre train` split off.
    if (refit_epochs := trainer.pop("refit_epochs", 0)) and "num_epochs" in trainer:
        trainer["num_epochs"] -= refit_epochs
    loader["start_from"] = str(path.absolute())
    if loader.get("pretraining") is True:  # It provides no labels, layout or schedule.
        recipe = load_recipe(DEFAULT_RECIPE) | {"model": config["model"]}
        recipe["dataset_reader"]["language"] = layout.language
        recipe["data_loader"]["start_from"] = loader["start_from"]
        return Recipe(recipe, None, digests)
    return Recipe(order_sections(config), layout, digests)


def _check_class_names(archive: str, config: Config) -> None:
    """AllenNLP imports a dotted string wherever it expects a component, not only under "type"."""
    reader = omit_keys(config["dataset_reader"], {*asdict(ReadOptions()), "symmetric", "schema"})
    for key, value in walk_config(config | {"dataset_reader": reader}):
        if (
            isinstance(value, str)
            and "." in value
            and "/" not in value
            and key not in LITERAL_STRING_KEYS
        ):
            raise InputError(f"{archive}: {key} is {value!r}, which is not a registered name.")


def merge_archived_options(options: ReadOptions, config: Config) -> ReadOptions:
    """Return `options` with the reader setting of `config` wherever it has the default."""
    provided, reader = asdict(options), config["dataset_reader"]
    unset = (name for name, default in asdict(ReadOptions()).items() if provided[name] == default)
    return replace(options, **{n: reader[n] for n in unset if reader.get(n) is not None})
