"""The settings that control how a corpus is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nnre_allennlp.common.validation import check_setting

TEXT_UNITS = ("file", "paragraph", "line")
DOCCANO_OFFSETS = ("utf-16", "characters", "graphemes")
ACE_SPANS = ("head", "extent")
ACE_LABELS = ("type", "subtype")
ACE_MENTION_TYPES = ("NAM", "NOM", "PRO")
NO_RELATION = ("No-rel", "no_relation", "none", "NA")


@dataclass(frozen=True)
class ReadOptions:
    """Reading options, as plain values that a config can hold. docs/formats.md describes them.

    Raises:
        InputError: If a value is invalid.
    """

    format: str | None = None
    encoding: str = "utf-8"
    skip_invalid: bool = False
    annotations: bool = True
    annotator: str | None = None
    pre_annotations: bool = False
    rename_entities: Mapping[str, str] = field(default_factory=dict, hash=False)
    rename_relations: Mapping[str, str] = field(default_factory=dict, hash=False)
    drop_entities: Sequence[str] = ()
    drop_relations: Sequence[str] = ()
    no_relation: Sequence[str] = NO_RELATION
    text_unit: str = "file"
    text_key: str | Sequence[str] | None = field(default=None, hash=False)
    id_key: str | None = None
    doccano_offsets: str | None = None
    brat_equivalences: bool = False
    ace_span: str = "head"
    ace_entity_label: str = "type"
    ace_relation_label: str = "type"
    ace_mention_types: Sequence[str] = ACE_MENTION_TYPES

    def __post_init__(self) -> None:
        for name in ("skip_invalid", "annotations", "pre_annotations", "brat_equivalences"):
            self._check(name, isinstance(getattr(self, name), bool), "true or false")
        for name in ("drop_entities", "drop_relations", "no_relation", "ace_mention_types"):
            labels = getattr(self, name)
            is_list = isinstance(labels, list | tuple) and all(isinstance(x, str) for x in labels)
            self._check(name, is_list, "a list of labels")
            object.__setattr__(self, name, tuple(labels))
        for name in ("rename_entities", "rename_relations"):
            renames = getattr(self, name)
            labels = renames.values() if isinstance(renames, Mapping) else [None]
            is_valid = all(isinstance(label, str) and label for label in labels)
            self._check(name, is_valid, 'an object such as {"old": "new"}')
            object.__setattr__(self, name, dict(renames))
        if self.annotator is not None:  # Label Studio identifies its users by number
            object.__setattr__(self, "annotator", str(self.annotator))

        if self.format is not None:
            from nnre_allennlp.formats.registry import READ_FORMATS  # which imports this module

            self._check_choice("format", tuple(READ_FORMATS))
        if self.doccano_offsets is not None:
            self._check_choice("doccano_offsets", DOCCANO_OFFSETS)
        self._check_choice("text_unit", TEXT_UNITS)
        self._check_choice("ace_span", ACE_SPANS)
        self._check_choice("ace_entity_label", ACE_LABELS)
        self._check_choice("ace_relation_label", ACE_LABELS)
        is_subset = set(self.ace_mention_types) <= set(ACE_MENTION_TYPES)
        self._check("ace_mention_types", is_subset, f"a list from {', '.join(ACE_MENTION_TYPES)}")
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):  # fmt: skip
            self._check("encoding", False, "the name of an encoding, such as utf-8 or cp1252")

    @property
    def text_keys(self) -> list[str]:
        """`text_key` as a list."""
        return [self.text_key] if isinstance(self.text_key, str) else list(self.text_key or ())

    def _check_choice(self, name: str, choices: Sequence[str]) -> None:
        self._check(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")

    def _check(self, name: str, is_valid: bool, expected: str) -> None:
        check_setting(name, getattr(self, name), is_valid, expected)
