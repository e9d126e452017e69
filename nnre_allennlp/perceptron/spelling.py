"""The attributes of a word that follow from its spelling alone."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import groupby

import numpy as np

from nnre_allennlp.perceptron.hashing import CACHE_SIZE, compute_digest, from_digests
from nnre_allennlp.perceptron.word_classes import get_word_class

DIGIT = re.compile(r"\d")


class Attribute(IntEnum):
    """The columns of `hash_spellings`. Affixes are in lower case."""

    EXACT = 0
    NORMALIZED = 1
    """In lower case, with 0 for every digit and no final period."""
    SHAPE = 2
    CLASS = 3
    """The word class, if any, and the first character of the shape."""
    PREFIX_3 = 4
    PREFIX_4 = 5
    SUFFIX_2 = 6
    SUFFIX_3 = 7
    SUFFIX_4 = 8


def hash_spellings(words: Iterable[str]) -> np.ndarray:
    """Return the hash of each `Attribute` of `words`, (words, attributes)."""
    return from_digests(map(_digest_spelling, words)).reshape(-1, len(Attribute))


@lru_cache(CACHE_SIZE)
def get_word_shape(word: str) -> str:
    """Return the shape of `word`: Merrill is Xx*, Co. is Xx. and 1990s is d*x."""
    runs = groupby(map(_get_character_kind, word))
    return "".join([kind + "*" if len(list(run)) > 1 else kind for kind, run in runs])


@lru_cache(CACHE_SIZE)
def _get_character_kind(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character


@lru_cache(CACHE_SIZE)
def _digest_spelling(word: str) -> bytes:
    lower, shape = word.lower(), get_word_shape(word)
    normalized = DIGIT.sub("0", lower.rstrip(".") or lower)
    affixes = lower[:3], lower[:4], lower[-2:], lower[-3:], lower[-4:]
    values = word, normalized, shape, get_word_class(word) + shape[:1], *affixes
    return b"".join(map(compute_digest, values))
