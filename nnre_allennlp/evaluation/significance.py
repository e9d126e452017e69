"""Tests whether two systems differ by more than the sampling of test documents explains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.evaluation.matching import DocumentPair, Match, match_entities, match_relations


@dataclass(frozen=True)
class Comparison:
    """Micro F1 of systems A and B, from 0 to 1, with two-sided tests of B minus A."""

    documents: int
    f1_a: float
    f1_b: float
    difference: float
    interval_95: tuple[float, float]
    bootstrap_p: float
    t_test_p: float


def compare(
    a: Sequence[DocumentPair],
    b: Sequence[DocumentPair],
    symmetric: Collection[str] = (),
    resamples: int = 10_000,
    seed: int = 0,
) -> dict[str, Comparison]:
    """Compare two systems by a paired bootstrap and a paired t-test.

    Args:
        a: The first system's pairs of gold and predicted documents.
        b: The second system's pairs, with the same gold in the same order.
        symmetric: The symmetric relation labels.
        resamples: The number of bootstrap samples.
        seed: The seed of the bootstrap.

    Returns:
        The comparisons of "entities" and "relations", where at least two gold documents have them.
    """
    counts: dict[str, list] = {"entities": [], "relations": []}
    for system_pairs in zip(a, b, strict=True):
        gold = system_pairs[0][0]
        if gold.annotated is not AnnotationLevel.NOTHING:
            counts["entities"].append(
                [_get_f1_terms(match_entities(*pair)) for pair in system_pairs]
            )
        if gold.annotated is AnnotationLevel.ALL:
            counts["relations"].append(
                [_get_f1_terms(match_relations(*pair, symmetric)) for pair in system_pairs]
            )
    return {
        kind: _compare_terms(np.array(terms), resamples, seed)
        for kind, terms in counts.items()
        if len(terms) >= 2
    }


def compute_f1_interval(matches: Sequence[Match], resamples: int = 2000) -> tuple[float, float]:
    """Return the 95% bootstrap interval of micro F1, from `resamples` of documents' `matches`."""
    terms = np.array([[_get_f1_terms(match)] for match in matches])  # (documents, 1, 2 terms)
    low, high = np.percentile(_resample_f1(terms, resamples, seed=0), [2.5, 97.5]).tolist()
    return low, high


def _get_f1_terms(match: Match) -> tuple[int, int]:
    """Return F1's numerator and denominator, which are additive over documents."""
    return 2 * len(match.gold & match.predicted), len(match.gold) + len(match.predicted)


def _compute_f1(terms: np.ndarray, when_empty: float = 0.0) -> np.ndarray:
    numerator, denominator = terms[..., 0], terms[..., 1]
    return np.where(denominator > 0, numerator / np.maximum(denominator, 1), when_empty)


def _compare_terms(terms: np.ndarray, resamples: int, seed: int) -> Comparison:
    # terms: (documents, 2 systems, 2 terms)
    f1_a, f1_b = _compute_f1(terms.sum(axis=0)).tolist()
    differences = np.diff(_resample_f1(terms, resamples, seed)).flatten()
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    tail_count = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    return Comparison(
        documents=len(terms),
        f1_a=f1_a,
        f1_b=f1_b,
        difference=f1_b - f1_a,
        interval_95=(low, high),
        # The added ones keep a finite number of resamples from claiming p = 0.
        bootstrap_p=min(1.0, 2 * (tail_count + 1) / (resamples + 1)),
        t_test_p=_run_paired_t_test(terms),
    )


def _resample_f1(terms: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """Return each system's micro F1, (resamples, systems), on resampled test sets."""
    # Documents with equal counts are interchangeable, so drawing how often each kind comes up
    # costs far less than drawing the documents, and does not depend on their order.
    unique_terms, frequencies = np.unique(terms.reshape(len(terms), -1), axis=0, return_counts=True)
    probabilities = frequencies / len(terms)
    rng = np.random.default_rng(seed)
    totals = np.array(
        [rng.multinomial(len(terms), probabilities) @ unique_terms for _ in range(resamples)]
    )
    return _compute_f1(totals.reshape(resamples, -1, 2))


def _run_paired_t_test(terms: np.ndarray) -> float:
    """The paper's test, on per-document F1, which is 1 if gold and prediction are empty."""
    f1_a, f1_b = _compute_f1(terms, when_empty=1.0).T
    differences = f1_b - f1_a
    if np.allclose(differences, differences[0]):  # no variance, so t is 0/0 or infinite
        return 0.0 if differences[0] else 1.0
    from scipy.special import stdtr  # scipy.stats takes seconds to import

    t = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(t)))
