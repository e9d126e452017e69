"""Initializes a model from an archived one, which may have other labels and words."""

import logging
import re
from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any, NoReturn

import torch
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from torch import Tensor

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.models.ensemble import MEMBER_PREFIX, list_member_prefixes
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.training.warm_start import WarmStartArchive, list_tokens

logger = logging.getLogger(__name__)

type AxisNames = dict[str, Sequence[Hashable]]
"""For each kind of axis, the name of each of its indices."""

NAMED_AXES = {
    r"_embedder\._words\.weight": ["words"],
    r"_embedder\._characters\._embedding\.weight": ["characters"],
    r"_entity_scorer\.(tag_inputs\.0|output)\.\w+": ["tags"],
    r"_entity_scorer\.(tag_below|_output)\.\w+": ["diagonal_tags"],
    r"_entity_scorer\._output\.tags\.\w+": ["diagonal_tags"],
    r"_entity_scorer\._output\.labels\.\w+": ["entities"],
    r"_entity_scorer\._output\.boundaries\.\w+": ["diagonal_boundaries"],
    r"_relation_scorer\._relations\.\w+": ["relations"],
    r"_entity_scorer\._above": ["tags", "tags"],
    r"_relation_scorer\._labels\.weight": ["entities"],
    r"_relation_scorer\._output(\.4)?\.\w+": ["cells"],
}
"""The weights whose shape depends on the data, and the kinds of their leading axes."""
MULTI_DIAGONAL_KEYS = {"_entity_scorer.tag_below.weight", "_entity_scorer._above"}
"""The weights that a model with one diagonal lacks."""
CALIBRATION_KEY = "_calibrator.lines"
PERCEPTRON_KEY = "_extra_state"


def transfer_weights(archive: WarmStartArchive, model: Extractor) -> None:
    """Copy the weights of `archive` into `model`, matching rows by label, word or character.

    The calibration is not copied, since it will not fit the retrained weights.

    Raises:
        InputError: If the two architectures differ.
    """
    target = model.state_dict()
    source = _load_member_weights(archive, target)
    for key in sorted(source.keys() ^ target.keys()):
        if MEMBER_PREFIX.sub("", key) not in MULTI_DIAGONAL_KEYS:
            _raise_mismatch(archive, f"only one of them has the weights {key}")
    source_names = _get_axis_names(archive.vocab, archive.layout.labels)
    target_names = _get_axis_names(model.vocab, model.layout.labels)

    for key in target.keys() - {CALIBRATION_KEY}:
        if key not in source:
            target[key] = torch.zeros_like(target[key])
        elif key == PERCEPTRON_KEY:
            target[key] = _merge_perceptrons(source[key], target[key], source_names, target_names)
        elif not isinstance(source[key], Tensor):
            target[key] = source[key]
        else:
            axes = _get_named_axes(MEMBER_PREFIX.sub("", key))
            if source[key].shape[len(axes) :] != target[key].shape[len(axes) :]:
                shapes = f"{list(source[key].shape)} in the archive, not {list(target[key].shape)}"
                _raise_mismatch(archive, f"{key} has the shape {shapes}")
            names = [(source_names[axis], target_names[axis]) for axis in axes]
            target[key] = _copy_rows_by_name(source[key], target[key], names)
    model.load_state_dict(target)


def _load_member_weights(archive: WarmStartArchive, target: dict[str, Any]) -> dict[str, Any]:
    """Return the weights of `archive`. A single network's are repeated for an ensemble `target`."""
    source = archive.load_weights()
    source_prefixes, target_prefixes = list_member_prefixes(source), list_member_prefixes(target)
    if source_prefixes == target_prefixes:
        return source
    if source_prefixes:
        _raise_mismatch(archive, f"it is an ensemble, with ensemble_size {len(source_prefixes)}")
    shared = {key: source[key] for key in source.keys() & target.keys()}
    return shared | {prefix + key: source[key] for prefix in target_prefixes for key in source}


def _get_named_axes(key: str) -> list[str]:
    return next((axes for regex, axes in NAMED_AXES.items() if re.fullmatch(regex, key)), [])


def _get_axis_names(vocab: Vocabulary, labels: LabelScheme) -> AxisNames:
    tags = [None, *product(labels.entities, "BILU")]
    return {
        "words": list_tokens(vocab, namespaces.WORDS),
        "characters": list_tokens(vocab, namespaces.CHARACTERS),
        "mention_types": sorted(list_tokens(vocab, namespaces.MENTION_TYPES)),
        "entities": labels.entities,
        "tags": tags,
        "diagonal_tags": list(product(range(labels.diagonals), tags)),
        "diagonal_boundaries": list(product(range(labels.diagonals), range(3))),
        "relations": sorted(labels.relations),
        "cells": labels.cells[1:],
    }


def _copy_rows_by_name(
    source: Tensor, target: Tensor, axes: Sequence[tuple[Sequence[Hashable], Sequence[Hashable]]]
) -> Tensor:
    """A new label keeps its random row. A new word or character gets the OOV token's row."""
    if not axes:
        return source
    (source_names, target_names), *remaining_axes = axes
    source_rows = {name: row for row, name in enumerate(source_names)}
    merged = target.clone()
    for row, name in enumerate(target_names):
        if (source_row := source_rows.get(name, source_rows.get(DEFAULT_OOV_TOKEN))) is not None:
            merged[row] = _copy_rows_by_name(source[source_row], target[row], remaining_axes)
    return merged


def _merge_perceptrons(
    source: dict[str, Any], target: dict[str, Any], source_names: AxisNames, target_names: AxisNames
) -> dict[str, Any]:
    """The perceptrons' labels keep their indices, so the hashed weights apply unchanged."""
    weights = dict(source["weights"])
    mention_types = source_names["mention_types"]
    if target_names["mention_types"][: len(mention_types)] != mention_types:
        logger.warning("There are new mention types, so their classifier is trained from scratch.")
        del weights["mention typer"]
    return source | {"weights": target["weights"] | weights}


def _raise_mismatch(archive: WarmStartArchive, difference: str) -> NoReturn:
    raise InputError(
        f"The model in {archive.name} does not match the config: {difference}.\n"
        f"Write a matching config with: nnre init TRAIN --start-from {archive.name} -o CONFIG"
    )
