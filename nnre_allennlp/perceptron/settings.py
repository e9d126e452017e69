"""The settings of the perceptron pipeline. docs/perceptron.md describes each one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_count, check_flag, check_number, check_setting

ARCHITECTURES = ("joint", "pipeline", "constraints")
FEATURE_SETS = ("slides", "extended")


@dataclass(frozen=True)
class Settings:
    """Archives store these by name, so a new field's default must be the previous behavior."""

    architecture: str = "joint"
    second_order: bool = False
    hash_bits: int = 22
    beam_size: int = 2
    beam_ratio: float = 100.0
    softmax_scale: float = 10.0
    candidates: int = 20
    entity_weight: float = 1.0
    relation_weight: float = 0.5
    features: str = "slides"
    tagger_weight: float = 0.0

    def __post_init__(self) -> None:
        for name, choices in ("architecture", ARCHITECTURES), ("features", FEATURE_SETS):
            value = getattr(self, name)
            check_setting(name, value, value in choices, f"one of {', '.join(choices)}")
        check_flag("second_order", self.second_order)
        check_count("hash_bits", self.hash_bits, 8, 26)
        check_count("beam_size", self.beam_size)
        check_count("candidates", self.candidates)
        check_number("beam_ratio", self.beam_ratio, minimum=1)
        check_number("softmax_scale", self.softmax_scale, minimum=0.001)
        check_number("tagger_weight", self.tagger_weight)
        check_number("entity_weight", self.entity_weight)
        check_number("relation_weight", self.relation_weight)

    @property
    def effective_beam_size(self) -> int:
        """The number of labels that each stage passes on."""
        return 1 if self.architecture == "pipeline" else self.beam_size

    @property
    def uses_entity_labels(self) -> bool:
        """Whether relation detection reads the mentions' labels."""
        return self.architecture != "constraints"

    @property
    def has_extended_features(self) -> bool:
        """Whether the learners read more than the slides' features."""
        return self.features == "extended"

    @property
    def has_constraints(self) -> bool:
        """Whether inference enforces the schema."""
        return self.architecture != "pipeline"

    def apply_overrides(self, changes: Mapping[str, Any]) -> Settings:
        """Return a trained model's settings with `changes`.

        Raises:
            InputError: If a change is incompatible with the trained weights.
        """
        changed = replace(self, **changes)
        fixed = ["features", "second_order", "hash_bits"]
        if changed.uses_entity_labels != self.uses_entity_labels:
            fixed.append("architecture")
        for name in fixed:
            if (old := getattr(self, name)) != (new := getattr(changed, name)):
                raise InputError(
                    f"The model was trained with {name} {old!r}, and cannot run with {new!r}. "
                    "Train again to change it."
                )
        return changed
