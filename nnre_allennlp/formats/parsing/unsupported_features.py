"""Counts what an output format cannot represent."""

from enum import Flag, auto

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Relation
from nnre_allennlp.formats.report import ItemKind, Report


class Feature(Flag):
    """Something that a document may have and a format may lack."""

    SCORES = auto()
    FRAGMENTS = auto()
    TOKENS = auto()
    DOCUMENT_KEYS = auto()
    ANNOTATION_KEYS = auto()
    ENTITIES_ONLY = auto()


def report_unsupported_features(document: Document, report: Report, unsupported: Feature) -> None:
    """Count in `report` the uses of `unsupported` features in `document`."""
    annotations: list[Entity | Relation] = [*document.entities, *document.relations]
    if Feature.SCORES in unsupported:
        score_count = sum(annotation.score is not None for annotation in annotations)
        report.count("score", "omitted: the format has none", score_count)
    if Feature.FRAGMENTS in unsupported:
        discontinuous = sum(bool(entity.fragments) for entity in document.entities)
        report.count("discontinuous entity", "written as one covering span", discontinuous)
    if Feature.TOKENS in unsupported and (document.tokens or document.sentences):
        report.count(ItemKind.DOCUMENT, "written without the given tokens and sentences")
    if Feature.DOCUMENT_KEYS in unsupported and document.extra:
        report.count(ItemKind.DOCUMENT, "written without the input's other keys")
    if Feature.ANNOTATION_KEYS in unsupported:
        extra_count = sum(bool(annotation.extra) for annotation in annotations)
        report.count("annotation", "written without the input's other keys", extra_count)
    if Feature.ENTITIES_ONLY in unsupported and document.annotated is AnnotationLevel.ENTITIES:
        report.count(
            ItemKind.DOCUMENT, "annotated for entities only, written as having no relation"
        )
