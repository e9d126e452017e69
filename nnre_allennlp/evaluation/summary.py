"""Summarizes held-out predictions: F1 with confidence intervals, and the effect of thresholds."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.text_formatting import format_count, format_percent, format_table
from nnre_allennlp.evaluation.matching import DocumentPair, match_entities, match_relations
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.evaluation.significance import compute_f1_interval

THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.9)
MIN_DOCUMENT_COUNT = 10
MIN_GOLD_COUNT = 50
"""With fewer documents or gold items, the 95% interval of F1 is about 30 points wide or more."""

type Summary = dict[str, Any]


def filter_by_score(
    document: Document, entity_threshold: float, relation_threshold: float
) -> Document:
    """Return `document` without items below `entity_threshold` and `relation_threshold`."""
    selected = document.select_entities(lambda entity: (entity.score or 0) >= entity_threshold)
    relations = [r for r in selected.relations if (r.score or 0) >= relation_threshold]
    return replace(selected, relations=relations)


def summarize_predictions(
    pairs: Sequence[DocumentPair], symmetric: Collection[str], threshold: float = 0.0
) -> Summary:
    """Score held-out predictions.

    Args:
        pairs: Gold documents with their unfiltered predictions.
        symmetric: The symmetric relation labels.
        threshold: The minimum relation score that the model applies by default.

    Returns:
        The metrics at `threshold`, `entity_f1_interval` and `relation_f1_interval` at 95%, the
        gold counts, and the relation scores at each of `THRESHOLDS`.
    """
    filtered = _apply_threshold(pairs, threshold)
    scores = Scores.of(filtered, symmetric)
    entity_matches = [match_entities(*pair) for pair in filtered]
    relation_matches = [match_relations(*pair, symmetric) for pair in filtered]
    return scores.metrics() | {
        "entity_f1_interval": compute_f1_interval(entity_matches),
        "relation_f1_interval": compute_f1_interval(relation_matches),
        "document_count": len(pairs),
        "entity_count": scores.entities.total.gold,
        "relation_count": scores.relations.total.gold,
        "threshold": threshold,
        "thresholds": [
            {
                "threshold": value,
                **Scores.of(_apply_threshold(pairs, value), symmetric).relations.total.as_dict(),
            }
            for value in sorted({threshold, *THRESHOLDS})
        ],
    }


def format_summary(summary: Summary) -> list[str]:
    """Return the F1 scores of `summary` with their intervals, and a warning if it is too small."""
    lines = []
    for kind in ("entity", "relation"):
        if count := summary[f"{kind}_count"]:
            low, high = map(format_percent, summary[f"{kind}_f1_interval"])
            f1, items = format_percent(summary[f"{kind}_f1"]), format_count(count, kind)
            lines.append(f"{kind.title()} F1 {f1} (95% interval {low} to {high}) on {items}.")
    gold_count = summary["relation_count"] or summary["entity_count"]
    if gold_count < MIN_GOLD_COUNT or summary["document_count"] < MIN_DOCUMENT_COUNT:
        documents = format_count(summary["document_count"], "document")
        lines.append(f"The held-out data ({documents}) is too small for a reliable score.")
    if summary.get("is_refit"):
        lines.append("These scores were taken before the last epochs, which trained on dev too.")
    return lines


def format_threshold_table(summary: Summary) -> list[str]:
    """Return the lines of a table of relation scores by threshold, or none without relations."""
    if not summary["relation_count"]:
        return []
    rows = [["relation threshold", "precision", "recall", "F1"]]
    for row in summary["thresholds"]:
        name = f"{row['threshold']:.2f}" + " (default)" * (row["threshold"] == summary["threshold"])
        rows.append([name, *(format_percent(row[key]) for key in ("precision", "recall", "f1"))])
    return format_table(rows).splitlines()


def _apply_threshold(pairs: Sequence[DocumentPair], threshold: float) -> list[DocumentPair]:
    return [(gold, filter_by_score(predicted, 0, threshold)) for gold, predicted in pairs]
