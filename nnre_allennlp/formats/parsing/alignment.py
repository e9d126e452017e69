"""Locates annotations that name strings or concepts instead of mentions."""

import re
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations, pairwise

from nnre_allennlp.common.document import KNOWN_PAIRS_KEY, Span
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawRelation
from nnre_allennlp.formats.report import ItemKind, Report

DEFAULT_ENTITY_LABEL = "Entity"

type ConceptRelation = tuple[Hashable, str, Hashable]

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


def find_spans(name: str, text: str) -> list[Span]:
    """Return the exact matches of `name` in `text`, or else those that ignore case and spacing.

    A match never splits a run of cased letters and digits. Other scripts may lack spaces.
    """
    import regex  # for \p; slow to import

    if not (name := name.strip()):
        return []
    word_part = r"[\p{LC}\p{N}]"
    prefix = f"(?<!{word_part})" if regex.match(word_part, name[0]) else ""
    suffix = rf"(?!{word_part}|\p{{M}})" if regex.match(word_part, name[-1]) else r"(?!\p{M})"
    loose = "(?i:" + r"\s*".join(map(regex.escape, regex.findall(r"\w+|\S", name))) + ")"
    for pattern in regex.escape(name), loose:
        if spans := [match.span() for match in regex.finditer(prefix + pattern + suffix, text)]:
            return spans
    return []


def find_closest_pair(
    heads: Iterable[Span], tails: Iterable[Span], text: str
) -> tuple[Span, Span] | None:
    """Return the disjoint pair of `heads` and `tails` that is closest in `text`.

    Distance counts sentences, then characters.
    """
    spans = sorted({*((span, "head") for span in heads), *((span, "tail") for span in tails)})
    candidates = [
        (
            len(_SENTENCE_END.findall(text, left[1], right[0])),
            right[0] - left[1],
            (left, right) if left_role == "head" else (right, left),
        )
        for (left, left_role), (right, right_role) in pairwise(spans)
        if left_role != right_role and left[1] <= right[0]
    ]
    return min(candidates)[2] if candidates else None


def add_concept_relations(
    builder: DocumentBuilder,
    mentions: Mapping[Hashable, list[Span]],
    relations: Iterable[ConceptRelation],
    report: Report,
) -> None:
    """Relate the closest mentions of each pair of related concepts. Their others stay unknown.

    If a concept has no mention, it may be any entity, so all pairs of its partner are unknown.

    Args:
        builder: Has the entities, keyed by their spans.
        mentions: The spans of each concept.
        relations: The head concept, label and tail concept of each relation.
        report: Receives the count of relations without mentions.
    """
    spans = sorted({(raw.entity.start, raw.entity.end) for raw in builder.entities})
    related_pairs: set[frozenset[Span]] = set()
    unknown_pairs: set[frozenset[Span]] = set()
    for head, label, tail in relations:
        heads, tails = mentions.get(head, []), mentions.get(tail, [])
        unknown_pairs.update(
            frozenset((a, b)) for a in heads or spans for b in tails or spans if a != b
        )
        if pair := find_closest_pair(heads, tails, builder.document.text):
            builder.relations.append(RawRelation(*pair, label))
            related_pairs.add(frozenset(pair))
        else:
            report.count(ItemKind.RELATION, "omitted: an argument has no mention of its own")
    if unknown_pairs := unknown_pairs - related_pairs:
        builder.document.extra[KNOWN_PAIRS_KEY] = [
            [*a, *b] for a, b in combinations(spans, 2) if frozenset((a, b)) not in unknown_pairs
        ]
