"""A fact and its evidence."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Evidence:
    """One mention of a fact. Offsets index the document's text, and ends are exclusive.

    Attributes:
        id: The document's id, or its 1-based position in the input if it has none.
        sentence: The sentence or consecutive sentences that contain both arguments.
        score: The relation's score, or None for an annotation without one.
        page: The 1-based page of the first argument, if the document has pages.
        metadata: The document's own keys.
    """

    id: Any
    sentence: str
    start: int
    score: float | None
    head_start: int
    head_end: int
    tail_start: int
    tail_end: int
    page: int | None
    metadata: dict[str, Any]

    @property
    def end(self) -> int:
        """The end offset of `sentence`."""
        return self.start + len(self.sentence)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object of this evidence, with `page` and `metadata` only if set."""
        record = {
            "id": self.id,
            "sentence": self.sentence,
            "start": self.start,
            "end": self.end,
            "score": self.score,
            "head_start": self.head_start,
            "head_end": self.head_end,
            "tail_start": self.tail_start,
            "tail_end": self.tail_end,
        }
        if self.page is not None:
            record["page"] = self.page
        if self.metadata:
            record["metadata"] = self.metadata
        return record


@dataclass(slots=True)
class Fact:
    """A relation between two merged names.

    Attributes:
        score: The noisy-or of the scores of the distinct evidence sentences.
        document_count: The number of documents that mention the fact.
        evidence: Every mention, by descending score.
    """

    head: str
    head_label: str
    relation: str
    tail: str
    tail_label: str
    score: float
    document_count: int
    evidence: list[Evidence]

    @property
    def mention_count(self) -> int:
        """The number of mentions, repeated sentences included."""
        return len(self.evidence)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that is one line of `nnre facts -o facts.jsonl`."""
        record = {column: getattr(self, column) for column in FACT_COLUMNS}
        record["evidence"] = [evidence.to_dict() for evidence in self.evidence]
        return record


FACT_COLUMNS = (
    *("head", "head_label", "relation", "tail", "tail_label"),
    *("score", "mention_count", "document_count"),
)
"""The scalar attributes of a `Fact`, in output order."""
