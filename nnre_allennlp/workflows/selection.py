"""Chooses the next passages to annotate."""

import random
from collections.abc import Iterable, Sequence
from itertools import combinations

from nnre_allennlp.common.document import RANDOM_KEY, Document
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.inference.loading import LoadedModel
from nnre_allennlp.workflows.excerpts import sample_stream

CANDIDATES_PER_TASK = 30
"""The model scores a uniform sample of this size per task, however large the input."""
MISSED_PAIR_WEIGHT = 0.5
MAX_MISSED_PAIR_COUNT = 4


def select_passages(
    excerpts: Iterable[Document],
    model: LoadedModel | None,
    count: int,
    random_fraction: float,
    seed: int,
) -> list[Document]:
    """Select uncertain and diverse passages, mixed with random ones that are marked `RANDOM_KEY`.

    Args:
        excerpts: The candidates, which are consumed once.
        model: Pre-annotates and scores them. Without it, only diversity counts.
        count: The maximum number of passages.
        random_fraction: The fraction that is drawn uniformly.
        seed: The seed of the draws.
    """
    rng = random.Random(seed)
    random_count = round(random_fraction * count)
    sample_size = random_count + CANDIDATES_PER_TASK * (count - random_count)
    sample = sample_stream(excerpts, sample_size, rng)  # in random order
    if model is not None:
        sample = list(model.pipe(sample))
    random_count = round(random_fraction * min(count, len(sample)))
    selected, candidates = sample[:random_count], sample[random_count:]
    for document in selected:
        document.extra[RANDOM_KEY] = True
    weights = [compute_uncertainty(d, model.layout.labels) if model else 1.0 for d in candidates]
    selected += _select_diverse(candidates, weights, count - len(selected))
    return rng.sample(selected, len(selected))


def compute_uncertainty(prediction: Document, labels: LabelScheme) -> float:
    """Return the doubt per character, including unrelated pairs that `labels` could relate."""
    scores = [r.score or 0 for r in prediction.relations]
    scores += [e.score or 0 for e in prediction.entities]
    related = {frozenset((relation.head, relation.tail)) for relation in prediction.relations}
    signatures = {frozenset((head, tail)) for head, _, tail in labels.schema or ()}
    missed_count = sum(
        frozenset((i, j)) not in related
        and (labels.schema is None or frozenset((a.label, b.label)) in signatures)
        for (i, a), (j, b) in combinations(enumerate(prediction.entities), 2)
    )
    total = sum(4 * score * (1 - score) for score in scores)
    total += MISSED_PAIR_WEIGHT * min(missed_count, MAX_MISSED_PAIR_COUNT)
    return total / len(prediction.text)


def _select_diverse(
    candidates: Sequence[Document], weights: Sequence[float], count: int
) -> list[Document]:
    """Greedily maximize weight times the fraction of n-grams that no selected passage has."""
    unseen = {index: _list_ngrams(document.text) for index, document in enumerate(candidates)}
    # Smoothed, so that a fragment such as a page number is not the most novel passage.
    sizes = [len(ngrams) + 20 for ngrams in unseen.values()]
    selected: list[Document] = []
    while unseen and len(selected) < count:
        best = max(unseen, key=lambda index: weights[index] * len(unseen[index]) / sizes[index])
        selected.append(candidates[best])
        covered = unseen.pop(best)
        for ngrams in unseen.values():
            ngrams -= covered
    return selected


def _list_ngrams(text: str) -> set[str]:
    """Character 5-grams, which need no word boundaries."""
    text = text.casefold()
    return {text[start : start + 5] for start in range(len(text) - 4)}
