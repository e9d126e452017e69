"""Finds where sentences start.

A false break can separate a relation's arguments, while a missed one only lengthens a passage, so a
doubtful case is not a break. A single line break is ignored, since text is often wrapped.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.pipeline import Sentencizer

TERMINATORS = frozenset(Sentencizer.default_punct_chars)
UNSPACED_TERMINATORS = frozenset("。｡．！？")
BLANK_LINE = re.compile(r"\n[^\S\n]*\n|[\f\u2029]")
# Such as Sgt, Lt and Blvd. spaCy keeps the period on the abbreviations that it knows.
CONTRACTION = re.compile("[A-Z][b-df-hj-np-tv-xz]{1,3}")
MAX_ABBREVIATION_LENGTH = 4


class SentenceSplitter:
    """Iterates over the offsets where the sentences of a text start, given its words."""

    def __init__(
        self, text: str, forms: Sequence[str], starts: Sequence[int], ends: Sequence[int]
    ) -> None:
        self._text, self._forms, self._starts, self._ends = text, forms, starts, ends

    def __iter__(self) -> Iterator[int]:
        blank_lines = [bisect_left(self._starts, m.end()) for m in BLANK_LINE.finditer(self._text)]
        for first, end in pairwise(sorted({0, *blank_lines, len(self._forms)})):
            yield from (self._starts[word] for word in self._split_paragraph(first, end))

    def _split_paragraph(self, first: int, end: int) -> Iterator[int]:
        yield first
        next_word = first
        for terminator in [word for word in range(first, end) if self._forms[word] in TERMINATORS]:
            if terminator < next_word:
                continue
            next_word = terminator + 1
            while next_word < end and self._is_closing(terminator, next_word):
                next_word += 1
            if next_word < end and self._ends_sentence(first, terminator, next_word):
                first = next_word
                yield first

    def _is_closing(self, terminator: int, word: int) -> bool:
        """Return whether `word` is another terminator, or a closing quote or bracket."""
        if self._forms[word] in TERMINATORS:
            return True
        category = unicodedata.category(self._forms[word][0])
        # “ closes a quotation in German, and opens one in Chinese.
        is_opening = category == "Ps" or (
            category == "Pi" and self._forms[terminator] in UNSPACED_TERMINATORS
        )
        return category[0] == "P" and not is_opening and self._starts[word] == self._ends[word - 1]

    def _ends_sentence(self, first: int, terminator: int, next_word: int) -> bool:
        forms = self._forms
        if terminator == first:
            return False
        before, after = forms[terminator - 1], forms[next_word][0]
        is_spaced = self._starts[next_word] > self._ends[next_word - 1]
        if not forms[terminator].isascii():
            return is_spaced or not (before[-1].isdigit() and after.isdigit())  # a full-width 3.5
        if not is_spaced or after in ",;:" or forms[next_word - 1] in ",;:":
            return False  # Northwind.Com; (Lee et al.), Kim
        if after.islower() and not forms[first].islower():
            return False  # "Why?" she asked.
        if forms[terminator] != "." or next_word > terminator + 1:
            return True
        if before.isdigit():
            return terminator > first + 1  # 1. A numbered item
        if after.isdigit() or after in "([":  # Fig. 3; et al. (2003)
            return not (before.isalpha() and len(before) <= MAX_ABBREVIATION_LENGTH)
        return not CONTRACTION.fullmatch(before)
