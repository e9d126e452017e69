"""Counts what was omitted or repaired, by reason."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from nnre_allennlp.common.text_formatting import format_count


class ItemKind(StrEnum):
    """The kinds of item whose errors are handled differently."""

    DOCUMENT = "document"
    ENTITY = "entity"
    RELATION = "relation"
    LINE = "line"


@dataclass
class Report:
    """`counts` maps a kind of item and an outcome, such as ("entity", "trimmed"), to a count."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def count(self, kind: str, outcome: str, count: int = 1) -> None:
        """Record that `count` items of `kind` had `outcome`."""
        if count:
            self.counts[kind, outcome] += count

    def lines(self) -> list[str]:
        """Return one line of text per count and note."""
        count_lines = [
            f"{format_count(n, kind)} {outcome}" for (kind, outcome), n in self.counts.items()
        ]
        return count_lines + self.notes
