"""Finds a document's words and sentences. It never reads the annotations."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from nnre_allennlp.common.document import Document, Span
from nnre_allennlp.data.tokenization import word_splitter
from nnre_allennlp.data.tokenization.sentence_splitter import SentenceSplitter
from nnre_allennlp.data.tokenization.word_splitter import WordSplitter

GRAINS = ("words", "parts", "characters")
"""Token granularity: spaCy's words; those split at digits and punctuation; or characters."""

MAX_CHUNK_LENGTH = 128
"""A sentence with more words is split into chunks."""

RUN = re.compile(r"\S+")
FINER_SPLITTERS = {
    "parts": WordSplitter(word_splitter.split_into_parts),
    "characters": WordSplitter(word_splitter.split_into_characters),
}


@dataclass(frozen=True)
class Words:
    """A document's words. `sentence_starts` indexes them and ends with their count."""

    forms: list[str]
    starts: list[int]
    ends: list[int]
    sentence_starts: list[int]

    def iter_sentence_chunks(self) -> Iterator[tuple[int, Span]]:
        """Yield each sentence's index and word range, splitting a long one into equal chunks."""
        for index, (start, end) in enumerate(pairwise(self.sentence_starts)):
            count = math.ceil((end - start) / MAX_CHUNK_LENGTH)
            for chunk in pairwise(start + (end - start) * i // count for i in range(count + 1)):
                yield index, chunk


@dataclass(frozen=True)
class Tokenizer:
    """Splits text by the rules of `language`. Provided tokens and sentences are preserved."""

    language: str = "en"
    grain: str = "words"

    def __call__(self, document: Document) -> Words:
        """Return the words of `document`."""
        text = document.text
        sentence_offsets: Iterable[int] = ()
        if document.tokens is None:
            runs = map(re.Match.span, RUN.finditer(text))
            forms, starts, ends = _split_spans(
                text, runs, word_splitter.get_word_splitter(self.language)
            )
            sentence_offsets = SentenceSplitter(text, forms, starts, ends)
            if splitter := FINER_SPLITTERS.get(self.grain):
                forms, starts, ends = _split_spans(text, zip(starts, ends, strict=True), splitter)
        else:
            forms = [
                word_splitter.normalize_token(text[start:end]) for start, end in document.tokens
            ]
            starts = [start for start, _ in document.tokens]
            ends = [end for _, end in document.tokens]
        if document.sentences is not None:
            sentence_offsets = [start for start, _ in document.sentences]
        breaks = {0, len(forms), *(bisect_left(starts, offset) for offset in sentence_offsets)}
        return Words(forms, starts, ends, sorted(breaks))


def get_grains(language: str) -> tuple[str, ...]:
    """Return the grains that apply to `language`, coarsest first."""
    is_unspaced = word_splitter.get_primary_language(language) in word_splitter.UNSPACED_LANGUAGES
    return ("characters",) if is_unspaced else GRAINS


def _split_spans(
    text: str, spans: Iterable[Span], splitter: WordSplitter
) -> tuple[list[str], list[int], list[int]]:
    """Return the forms, starts and ends of the words in each span."""
    forms, starts, ends = [], [], []
    for offset, stop in spans:
        for start, end, form in splitter.split(text[offset:stop]):
            forms.append(form)
            starts.append(offset + start)
            ends.append(offset + end)
    return forms, starts, ends
