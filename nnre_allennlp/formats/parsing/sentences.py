"""Splits a document into tokenized sentences, for the formats with token offsets.

Those formats keep each annotation on token boundaries and within one sentence. So a token is split
where an entity requires it, and sentences are merged where an annotation crosses them.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from nnre_allennlp.common.document import Document, Entity, Relation, Span
from nnre_allennlp.formats.parsing.tokens import to_token_span
from nnre_allennlp.formats.report import ItemKind, Report

# A period after a short capitalized word, as in "J." or "Mrs.", does not end a sentence.
_SENTENCE_END = re.compile(
    r"(?<![A-Z])(?<![A-Z][a-z])(?<![A-Z][a-z]{2})[.!?](?=\s+[^\sa-z\d])|[。！？]|\n\r?\n"
)


@dataclass
class Sentence:
    """`entities` hold their start and end token in `words`, and `relations` index `entities`."""

    words: list[str]
    entities: list[tuple[int, int, Entity]] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)


def split_into_sentences(document: Document, report: Report) -> list[Sentence]:
    """Return the sentences of `document`, counting in `report` what they cannot represent."""
    tokens = _tokenize(document, report)
    words = [document.text[start:end] for start, end in tokens]
    if " ".join(words) != document.text:
        report.count("text", "written as tokens, without the original spacing")
    spans = [to_token_span(tokens, entity.start, entity.end) for entity in document.entities]
    sentence_starts = _find_sentence_starts(document, tokens, spans, report)
    sentences = [
        Sentence(words[first:stop]) for first, stop in pairwise([*sentence_starts, len(words)])
    ]

    locations: dict[int, tuple[Sentence, int]] = {}
    for index, (entity, (first, stop)) in enumerate(zip(document.entities, spans, strict=True)):
        if first >= stop:
            report.count(ItemKind.ENTITY, "omitted: covers no token")
            continue
        sentence_index = bisect_right(sentence_starts, first) - 1
        sentence, offset = sentences[sentence_index], sentence_starts[sentence_index]
        locations[index] = sentence, len(sentence.entities)
        sentence.entities.append((first - offset, stop - offset, entity))
    for relation in document.relations:
        if relation.head in locations and relation.tail in locations:
            (sentence, head), (_, tail) = locations[relation.head], locations[relation.tail]
            sentence.relations.append(replace(relation, head=head, tail=tail))
        else:
            report.count(ItemKind.RELATION, "omitted: an argument was omitted")
    return sentences


def _tokenize(document: Document, report: Report) -> list[Span]:
    unsplit_tokens = (
        list(_split_words(document.text)) if document.tokens is None else document.tokens
    )
    boundaries = sorted(
        {boundary for entity in document.entities for boundary in (entity.start, entity.end)}
    )
    tokens: list[Span] = []
    for start, end in unsplit_tokens:
        inside = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
        tokens += pairwise([start, *inside, end])
        if inside and document.tokens is not None:
            report.count("token", "split at an entity's boundary")
    return tokens


def _split_words(text: str) -> Iterator[Span]:
    """Split at whitespace, and separate the punctuation at both ends of each word."""
    for match in re.finditer(r"[^\s。！？]+|\S", text):
        start, end = match.span()
        while start < end and unicodedata.category(text[start]).startswith("P"):
            yield start, start + 1
            start += 1
        while start < end and unicodedata.category(text[end - 1]).startswith("P"):
            end -= 1
        if start < end:
            yield start, end
        yield from pairwise(range(end, match.end() + 1))


def _find_sentence_starts(
    document: Document, tokens: list[Span], spans: list[Span], report: Report
) -> list[int]:
    """Return the first token of each sentence."""
    if document.sentences is not None:
        breaks = [start for start, _ in document.sentences]
    elif document.tokens is None:
        breaks = [match.end() for match in _SENTENCE_END.finditer(document.text)]
    else:
        breaks = []
    candidates = {to_token_span(tokens, offset, offset)[0] for offset in breaks} - {0, len(tokens)}

    arguments = [(*spans[relation.head], *spans[relation.tail]) for relation in document.relations]
    changes = [0] * (len(tokens) + 2)
    for boundaries in [*spans, *arguments]:
        if min(boundaries) < max(boundaries):
            changes[min(boundaries) + 1] += 1
            changes[max(boundaries)] -= 1
    crossing = list(accumulate(changes))  # The annotations that cross the gap before each token.
    starts = sorted(first for first in candidates if not crossing[first])
    if document.sentences is not None:
        report.count(
            "sentence break", "removed: an annotation crosses", len(candidates) - len(starts)
        )
    return [0, *starts]
