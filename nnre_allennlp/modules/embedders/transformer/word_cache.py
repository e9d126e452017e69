"""Caches each word's subword IDs and letter case, which are the encoder's inputs."""

from collections.abc import Callable, Sequence

CASE_COUNT = 4
LOWER, TITLE, UPPER, OTHER = range(CASE_COUNT)
MAX_CHARACTER_COUNT = 500_000
"""The cache is emptied when its words exceed this total length: about 60,000 words, or 20 MB."""


class WordCache:
    """Calls `split_words`, which maps words to subword IDs, once for each distinct word."""

    def __init__(self, split_words: Callable[[Sequence[str]], dict[str, list[int]]]) -> None:
        self._split_words = split_words
        self._entries: dict[str, tuple[list[int], int]] = {}
        self._character_count = 0

    def encode_words(self, words: Sequence[str]) -> list[tuple[list[int], int]]:
        """Return the subword IDs and the case index of each of `words`."""
        entries = self._entries  # replaced but never cleared, since another thread may be reading
        new_words = [word for word in words if word not in entries]
        for word, subword_ids in self._split_words(new_words).items():
            entries[word] = subword_ids, _classify_case(word)
            self._character_count += len(word)
        if self._character_count > MAX_CHARACTER_COUNT:
            self._entries, self._character_count = {}, 0
        return [entries[word] for word in words]


def _classify_case(word: str) -> int:
    if word.istitle():
        return TITLE
    if word.isupper():
        return UPPER
    return LOWER if word.islower() else OTHER
