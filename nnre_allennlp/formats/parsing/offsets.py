"""Checks offsets against the text that a tool stored with them, and converts offset units."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nnre_allennlp.common.document import Entity

_ASTRAL = "[\U00010000-\U0010ffff]"
_SPACING = re.compile(r"\s|\\[nr]")  # Label Studio stores a line break as a backslash and an n.


@dataclass(frozen=True)
class OffsetUnit:
    """An offset unit that differs from Python's characters wherever `pattern` matches.

    A match of one character counts as two, and a longer match as one.
    """

    name: str
    pattern: str
    min_length: int = 0
    """Shorter matches are ignored."""

    def build_converter(self, text: str) -> Callable[[Entity], Entity]:
        """Return a function that converts an entity of `text` from this unit to characters."""
        import regex  # for \X; slow to import

        unit_ends, surpluses = [], [0]
        for match in regex.finditer(self.pattern, text):
            if len(match[0]) < self.min_length:
                continue
            surpluses.append(surpluses[-1] + (1 - len(match[0]) if len(match[0]) > 1 else 1))
            unit_ends.append(match.end() + surpluses[-1])

        def convert_offset(unit_offset: int) -> int:
            return unit_offset - surpluses[bisect_right(unit_ends, unit_offset)]

        def convert(entity: Entity) -> Entity:
            fragments = tuple(
                (convert_offset(start), convert_offset(end)) for start, end in entity.fragments
            )
            return replace(
                entity,
                start=convert_offset(entity.start),
                end=convert_offset(entity.end),
                fragments=fragments,
            )

        return convert


UTF16 = OffsetUnit("UTF-16 units", _ASTRAL)
CRLF_AS_ONE = OffsetUnit("CRLF as one character", "\r\n")
LF_AS_TWO = OffsetUnit("each line end as CRLF", "(?<!\r)\n")
UTF16_AND_CRLF = OffsetUnit("UTF-16 units, and CRLF as one", f"{_ASTRAL}|\r\n")
GRAPHEMES = OffsetUnit("grapheme clusters", r"\X", min_length=2)
WITH_BOM = OffsetUnit("the byte-order mark", r"\A")  # An empty match is counted as one.


def matches_stored_text(text: str, entity: Entity, stored_text: str) -> bool:
    """Return whether `entity` covers `stored_text` in `text`. Tools rewrite whitespace."""
    if not 0 <= entity.start <= entity.end <= len(text):
        return False
    spans = entity.fragments or [(entity.start, entity.end)]
    covered_text = "".join(text[start:end] for start, end in spans)
    return covered_text == stored_text or _SPACING.sub("", covered_text) == _SPACING.sub(
        "", stored_text
    )


def infer_offset_unit(
    text: str, stored_entities: Sequence[tuple[Entity, str]], units: Sequence[OffsetUnit]
) -> OffsetUnit | None:
    """Return the one of `units` that matches more stored texts than characters do, if any.

    A tool uses one unit for a whole document, so a chance match cannot move a single entity.

    Args:
        text: The document's text.
        stored_entities: Each entity with its stored text.
        units: The candidates.
    """
    best_unit, best_count = (
        None,
        sum(
            matches_stored_text(text, entity, stored_text)
            for entity, stored_text in stored_entities
        ),
    )
    for unit in units:
        if best_count == len(stored_entities):
            break
        convert = unit.build_converter(text)
        match_count = sum(
            matches_stored_text(text, convert(entity), stored_text)
            for entity, stored_text in stored_entities
        )
        if match_count > best_count:
            best_unit, best_count = unit, match_count
    return best_unit
