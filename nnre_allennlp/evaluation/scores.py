"""Strict, micro-averaged precision, recall and F1.

Example:
    scores = Scores(symmetric=["married_to"])
    scores.add(gold, predicted)
    scores.metrics()["relation_f1"]
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass
from operator import attrgetter

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.text_formatting import format_percent, format_table
from nnre_allennlp.evaluation.matching import (
    DocumentPair,
    Key,
    Match,
    drop_argument_labels,
    match_entities,
    match_relations,
)


@dataclass
class Counts:
    """The numbers of gold items, predicted items, and items that are both."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        """The fraction of predicted items that are correct."""
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        """The fraction of gold items that are predicted."""
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_dict(self) -> dict[str, float]:
        """Return the scores and the counts by name."""
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **asdict(self)}


class GroupedCounts[Group]:
    """Counts per group, such as a label or a range of distances."""

    def __init__(self) -> None:
        self.groups: defaultdict[Group, Counts] = defaultdict(Counts)

    def add(self, match: Match[Key], get_group: Callable[[Key], Group]) -> None:
        """Count each key of `match` in the group that `get_group` returns for it."""
        for key in match.gold | match.predicted:
            counts = self.groups[get_group(key)]
            counts.gold += key in match.gold
            counts.predicted += key in match.predicted
            counts.correct += key in match.gold and key in match.predicted

    @property
    def total(self) -> Counts:
        """The sum over all groups."""
        return Counts(
            gold=sum(counts.gold for counts in self.groups.values()),
            predicted=sum(counts.predicted for counts in self.groups.values()),
            correct=sum(counts.correct for counts in self.groups.values()),
        )


class Scores:
    """Running scores over documents. Only what the gold was annotated for is scored.

    A relation whose label is in `symmetric` counts once, whichever way it is written.
    """

    def __init__(self, symmetric: Collection[str] = ()) -> None:
        self.symmetric = frozenset(symmetric)
        self.entities: GroupedCounts[str] = GroupedCounts()
        self.relations: GroupedCounts[str] = GroupedCounts()
        self.relation_boundaries: GroupedCounts[str] = GroupedCounts()

    @classmethod
    def of(cls, pairs: Iterable[DocumentPair], symmetric: Collection[str] = ()) -> Scores:
        """Return the scores of (gold, predicted) `pairs`, given the `symmetric` labels."""
        scores = cls(symmetric)
        for gold, predicted in pairs:
            scores.add(gold, predicted)
        return scores

    def add(self, gold: Document, predicted: Document) -> None:
        """Add the `predicted` document for the `gold` one."""
        label = attrgetter("label")
        relations = match_relations(gold, predicted, self.symmetric)
        self.entities.add(match_entities(gold, predicted), label)
        self.relations.add(relations, label)
        self.relation_boundaries.add(drop_argument_labels(relations), label)

    def metrics(self, per_label: bool = True) -> dict[str, float]:
        """Return scores from 0 to 1, such as `entity_f1` and, `per_label`, `entity_f1/Person`."""
        counts_by_kind = {"entity": self.entities, "relation": self.relations}
        metrics = {}
        for kind, grouped in counts_by_kind.items():
            for measure in ("f1", "precision", "recall"):
                metrics[f"{kind}_{measure}"] = getattr(grouped.total, measure)
        metrics["relation_boundaries_f1"] = self.relation_boundaries.total.f1
        if per_label:
            for kind, grouped in counts_by_kind.items():
                for label, counts in sorted(grouped.groups.items()):
                    metrics[f"{kind}_f1/{label}"] = counts.f1
        return metrics


COUNTS_COLUMNS = ("precision", "recall", "F1", "gold", "predicted")


def format_counts_row(name: str, counts: Counts) -> list[str]:
    """Return the table row `name` for `counts`, under `COUNTS_COLUMNS`."""
    percentages = [
        format_percent(counts.precision),
        format_percent(counts.recall),
        format_percent(counts.f1),
    ]
    return [name, *percentages, str(counts.gold), str(counts.predicted)]


def label_table(scores: Scores) -> str:
    """Return the totals and per-label `scores`, in percent, as aligned text."""
    rows = [["", *COUNTS_COLUMNS]]
    for name, grouped in (("entities", scores.entities), ("relations", scores.relations)):
        rows.append(format_counts_row(name, grouped.total))
        rows += [
            format_counts_row(f"  {label}", counts)
            for label, counts in sorted(grouped.groups.items())
        ]
    rows.append(format_counts_row("relations, boundaries only", scores.relation_boundaries.total))
    return format_table(rows)
