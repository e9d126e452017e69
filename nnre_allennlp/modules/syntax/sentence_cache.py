"""A cache of per-sentence results that is active only in training runs."""

from collections.abc import Callable, Iterable, Sequence

type Sentence = tuple[str, ...]


class SentenceCache[Value]:
    """Caches every result, validation's included, from the first call in training mode.

    A model that only predicts caches nothing, so its memory use is bounded.
    """

    def __init__(self) -> None:
        self._values: dict[Sentence, Value] = {}

    def get_or_compute(
        self,
        sentences: Sequence[Sentence],
        compute: Callable[[list[Sentence]], Iterable[Value]],
        is_training: bool,
    ) -> list[Value]:
        """Look up sentences, computing the results that are not cached.

        Args:
            sentences: The sentences, which may repeat.
            compute: Maps distinct sentences to their results, in order.
            is_training: Whether the caller is in training mode.

        Returns:
            One result per element of `sentences`.
        """
        values = self._values if is_training or self._values else {}
        missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in values]
        values.update(zip(missing, compute(missing), strict=True))
        return [values[sentence] for sentence in sentences]
