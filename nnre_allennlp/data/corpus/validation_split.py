"""Splits part of a corpus off for validation."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from nnre_allennlp.common.document import RANDOM_KEY, Document
from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.data.corpus.overlap import is_trained_on

DEV_FRACTION = 0.15
MAX_DEV_LENGTH = 200_000
"""In characters, about 1,500 sentences. More would slow each epoch without selecting better."""


def select_validation_indices(
    documents: Sequence[Document], seed: int, trained_digests: Collection[str] = ()
) -> set[int]:
    """Select the dev documents. Equal texts stay together, and train keeps every label.

    Passages that `nnre select` drew at random come first, as its others are unusually hard.

    Args:
        documents: The corpus.
        seed: The seed of the random split.
        trained_digests: The digests of texts that a warm start was trained on. They stay in train,
            as does about half or more of the other text.

    Returns:
        Indices into `documents`, or none if no document with entities can be held out.
    """
    indices_by_text = defaultdict(list)
    for index, document in enumerate(documents):
        indices_by_text[compute_text_digest(document.text)].append(index)
    groups = [
        g for g in indices_by_text.values() if not is_trained_on(documents[g[0]], trained_digests)
    ]
    random.Random(seed).shuffle(groups)
    groups.sort(key=lambda group: not documents[group[0]].extra.get(RANDOM_KEY))

    total = sum(len(document.text) for document in documents)
    new_size = sum(len(documents[index].text) for group in groups for index in group)
    target_size = min(DEV_FRACTION * total, new_size / 2, MAX_DEV_LENGTH)
    train_counts = _count_labels(documents)
    missing_kinds = {kind for kind, _ in train_counts}
    dev: set[int] = set()
    size = 0
    for group in groups:
        labels = _count_labels(documents[index] for index in group)
        kinds = {kind for kind, _ in labels}
        group_size = sum(len(documents[index].text) for index in group)
        is_needed = size < target_size or kinds & missing_kinds
        can_hold_out = all(count < train_counts[label] for label, count in labels.items())
        if is_needed and can_hold_out and size + group_size <= total / 2:
            dev.update(group)
            size += group_size
            train_counts.subtract(labels)
            missing_kinds -= kinds
    return set() if "entity" in missing_kinds else dev


def _count_labels(documents: Iterable[Document]) -> Counter[tuple[str, str]]:
    labels: Counter[tuple[str, str]] = Counter()
    for document in documents:
        labels.update(("entity", entity.label) for entity in document.entities)
        labels.update(("relation", relation.label) for relation in document.relations)
    return labels
