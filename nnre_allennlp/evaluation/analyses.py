"""The two analyses of Zhang, Zhang and Fu (2017), section 3.5.

Words are the gold document's given tokens, or else what lies between whitespace.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.evaluation.matching import (
    DocumentPair,
    RelationKey,
    match_entities,
    match_relations,
)
from nnre_allennlp.evaluation.scores import Counts, GroupedCounts


@dataclass
class Accuracy:
    """The number of sentences, and the number without an error."""

    sentences: int = 0
    correct: int = 0

    @property
    def accuracy(self) -> float:
        """The fraction of sentences without an error."""
        return self.correct / self.sentences if self.sentences else 0.0

    def as_dict(self) -> dict[str, float]:
        """Return the accuracy and the counts by name."""
        return {"accuracy": self.accuracy, **asdict(self)}


def sentence_accuracy_by_length(
    pairs: Iterable[DocumentPair],
    symmetric: Collection[str] = (),
    starts: Sequence[int] = (1, 11, 21, 31, 41, 51),
) -> dict[str, Accuracy]:
    """Compute figure 6: the fraction of sentences without an error, by length.

    A document without provided sentences is one sentence. An incorrect relation counts against the
    sentences of both of its arguments.

    Args:
        pairs: Gold documents with their predictions.
        symmetric: The symmetric relation labels.
        starts: The first length of each bucket.

    Returns:
        The accuracy of each bucket, by a name such as "11-20".
    """
    buckets = _Buckets(starts)
    accuracies = {name: Accuracy() for name in buckets.names}
    for gold, predicted in pairs:
        if gold.annotated is AnnotationLevel.NOTHING:
            continue
        incorrect = match_entities(gold, predicted).errors
        for relation in match_relations(gold, predicted, symmetric).errors:
            incorrect |= {relation.head, relation.tail}
        words = _Words(gold)
        sentences = gold.sentences or [(0, len(gold.text))]
        breaks = [start for start, _ in sentences[1:]]
        incorrect_sentences = {bisect_right(breaks, entity.start) for entity in incorrect}
        for index, (start, end) in enumerate(sentences):
            accuracy = accuracies[buckets.get_name(words.count(start, end))]
            accuracy.sentences += 1
            accuracy.correct += index not in incorrect_sentences
    return accuracies


def relation_f1_by_distance(
    pairs: Iterable[DocumentPair],
    symmetric: Collection[str] = (),
    starts: Sequence[int] = (0, 1, 3, 6, 11, 21),
) -> dict[str, Counts]:
    """Compute figure 7: strict relation scores by the number of words between the arguments.

    Args:
        pairs: Gold documents with their predictions.
        symmetric: The symmetric relation labels.
        starts: The first distance of each bucket.

    Returns:
        The counts of each bucket, by a name such as "3-5".
    """
    buckets = _Buckets(starts)

    def get_bucket(words: _Words, relation: RelationKey) -> str:
        first, second = sorted([relation.head, relation.tail])
        return buckets.get_name(words.count(first.end, second.start))

    counts: GroupedCounts[str] = GroupedCounts()
    for gold, predicted in pairs:
        counts.add(match_relations(gold, predicted, symmetric), partial(get_bucket, _Words(gold)))
    return {name: counts.groups[name] for name in buckets.names}


class _Buckets:
    """Named ranges of integers, from their starts. The first also contains anything below it."""

    def __init__(self, starts: Sequence[int]) -> None:
        self._breaks = starts[1:]
        self.names = [
            f"{start}-{end - 1}" if end - start > 1 else str(start)
            for start, end in pairwise(starts)
        ] + [f"{starts[-1]}+"]

    def get_name(self, value: int) -> str:
        return self.names[bisect_right(self._breaks, value)]


class _Words:
    def __init__(self, document: Document) -> None:
        spans = document.tokens or [word.span() for word in re.finditer(r"\S+", document.text)]
        self._starts = [start for start, _ in spans]
        self._ends = [end for _, end in spans]

    def count(self, start: int, end: int) -> int:
        """Return the number of words that lie entirely between two offsets."""
        return max(0, bisect_right(self._ends, end) - bisect_left(self._starts, start))
