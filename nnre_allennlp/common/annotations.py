"""Entities and relations as a model represents them, in word offsets."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Mention(NamedTuple):
    """An entity that covers the words from `start` up to, but excluding, `end`."""

    start: int
    end: int
    label: str

    def shift(self, offset: int) -> Mention:
        """Return this mention moved by `offset` words."""
        return Mention(self.start + offset, self.end + offset, self.label)


class RelationMention(NamedTuple):
    """A relation between two mentions."""

    head: Mention
    label: str
    tail: Mention

    @property
    def start(self) -> int:
        """The start of the earlier argument."""
        return min(self.head.start, self.tail.start)

    @property
    def end(self) -> int:
        """The end of the later argument."""
        return max(self.head.end, self.tail.end)

    def shift(self, offset: int) -> RelationMention:
        """Return this relation with both arguments moved by `offset` words."""
        return RelationMention(self.head.shift(offset), self.label, self.tail.shift(offset))


@dataclass
class Annotation:
    """Mentions and relations, each with its probability, which is 1 for certain gold."""

    mentions: dict[Mention, float] = field(default_factory=dict)
    relations: dict[RelationMention, float] = field(default_factory=dict)
    has_relation_labels: bool = True
    """False if only the entities were annotated."""
    mention_types: dict[Mention, str] = field(default_factory=dict)
    """Such as ACE's NAM, NOM and PRO, for the mentions that have one."""
    unknown_pairs: set[frozenset[Mention]] = field(default_factory=set)
    """The pairs of mentions that were not annotated for relations, although others were."""
    unknown_words: set[int] = field(default_factory=set)
    """The indices of the words whose entity tags are unknown. None of them is in a mention."""

    @property
    def is_certain(self) -> bool:
        """Whether every word was annotated, and every probability is 1."""
        probabilities = {*self.mentions.values(), *self.relations.values()}
        return not self.unknown_words and probabilities <= {1}
