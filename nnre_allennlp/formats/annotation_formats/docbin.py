"""spaCy's DocBin, with relations in `doc._.rel` as its relation extraction tutorial stores them.

`rel` maps a pair of entities' first token indices to a score for each label.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import (
    KNOWN_SPANS_KEY,
    AnnotationLevel,
    Document,
    Entity,
    merge_spans,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

_RELATIONS_KEY: Any = ("._.", "rel", None, None)
_MIN_RELATION_SCORE = 0.5


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the documents of `input_file`, reporting invalid annotations to `collector`."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = list(DocBin(store_user_data=True).from_disk(input_file.path).get_docs(Vocab()))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{input_file.path}: this cannot be read as a spaCy DocBin.") from error
    for ordinal, doc in enumerate(docs, start=1):
        location = f"{input_file.path}, document {ordinal}"
        document = Document(doc.text, id=doc.user_data.get("id"), location=location)
        builder = DocumentBuilder(document, collector)
        if not (collector.options.annotations and doc.has_annotation("ENT_IOB")):
            collector.report.count("span group", "omitted: only doc.ents is read", len(doc.spans))
            yield builder.build(AnnotationLevel.NOTHING)
            continue
        for span in doc.ents:
            builder.declare_key(span.start)
            entity = Entity(span.start_char, span.end_char, span.label_)
            builder.entities.append(RawEntity(span.start, entity))
        if not doc.has_annotation("ENT_IOB", require_complete=True):
            known_spans = ((t.idx, t.idx + len(t.text_with_ws)) for t in doc if t.ent_iob)
            document.extra[KNOWN_SPANS_KEY] = list(map(list, merge_spans(known_spans)))
        relations = doc.user_data.get(_RELATIONS_KEY)
        builder.relations += [
            RawRelation(head, tail, label)
            for (head, tail), scores in (relations or {}).items()
            for label, score in scores.items()
            if score >= _MIN_RELATION_SCORE
        ]
        yield builder.build(AnnotationLevel.ENTITIES if relations is None else AnnotationLevel.ALL)


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path`, counting omissions in `report`."""
    import spacy
    from spacy.tokens import DocBin

    nlp, documents = spacy.blank("xx"), list(documents)
    labels = sorted({relation.label for d in documents for relation in d.relations})
    docs = (_build_doc(document, nlp, labels, report) for document in documents)
    with write_atomically(path) as temporary_path:
        DocBin(docs=docs, store_user_data=True).to_disk(temporary_path)


def _build_doc(document: Document, nlp: Any, labels: list[str], report: Report) -> Any:
    from spacy.tokens import Doc
    from spacy.util import filter_spans, get_words_and_spaces

    report_unsupported_features(document, report, ~Feature.ENTITIES_ONLY)
    text = document.text
    boundaries = {b for token in nlp.tokenizer(text) for b in (token.idx, token.idx + len(token))}
    boundaries.update(b for entity in document.entities for b in (entity.start, entity.end))
    words = [text[start:end] for start, end in pairwise(sorted(boundaries))]
    doc = Doc(nlp.vocab, *get_words_and_spaces(words, text), user_data={"id": document.id})
    if document.annotated is AnnotationLevel.NOTHING:
        return doc
    spans = [doc.char_span(e.start, e.end, e.label) for e in document.entities]
    doc.set_ents(filter_spans(filter(None, spans)))
    report.count(ItemKind.ENTITY, "omitted: it overlaps another", len(spans) - len(doc.ents))
    if document.annotated is AnnotationLevel.ALL:
        starts = [span.start if span and span in doc.ents else None for span in spans]
        scores = {
            (a.start, b.start): dict.fromkeys(labels, 0.0) for a in doc.ents for b in doc.ents
        }
        for relation in document.relations:
            head, tail = starts[relation.head], starts[relation.tail]
            if head is None or tail is None:
                report.count(ItemKind.RELATION, "omitted: an argument was omitted")
            else:
                scores[head, tail][relation.label] = 1.0
        doc.user_data[_RELATIONS_KEY] = scores
    return doc


FORMAT = FormatSpec(
    "docbin", read, (".spacy",), is_binary=True, write=write, output_suffixes=(".spacy",)
)
