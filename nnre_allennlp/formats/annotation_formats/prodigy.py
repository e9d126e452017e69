"""Prodigy's JSON lines. Only the character offsets are read, whose ends are exclusive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.document_builder import (
    DocumentBuilder,
    RawEntity,
    RawRelation,
    mark_only_entities_known,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    get_first_object,
    get_objects,
    get_optional,
    get_required,
    omit_keys,
)
from nnre_allennlp.formats.parsing.offsets import UTF16
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec, LocatedObject

_KEYS = frozenset({"id", "text", "spans", "relations", "tokens", "answer"})
_ARGUMENTS = ("head_span", "child_span")
_BINARY_VIEWS = ("ner", "spans")
_CLASSIFICATION_VIEWS = ("classification", "choice", "text", "text_input", "html")
_IS_PARTIAL_KEY = "_nnre_is_partial"
_VERDICTS = {"reject": "rejected", "ignore": "ignored"}


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    return "entities" not in item and (
        "_input_hash" in item
        or "start" in get_first_object(item.get("spans"))
        or item.get("answer") in ("accept", *_VERDICTS)
    )


def select_answers(
    tasks: Iterable[tuple[str, JsonObject]], collector: ErrorCollector
) -> Iterator[tuple[str, JsonObject]]:
    """Yield one of `tasks` per input: the merged answers that the options of `collector` accept.

    Each answer is a separate line anywhere in the file, so from the first answer on, tasks are
    buffered until the end of the file.
    """
    groups: defaultdict[object, list[LocatedObject]] = defaultdict(list)
    for index, (location, task) in enumerate(tasks):
        is_answer = "answer" in task and "_input_hash" in task
        if not is_answer and not groups:
            yield location, task
            continue
        key = (str(task["_input_hash"]), str(task.get("text"))) if is_answer else index
        groups[key].append((location, omit_keys(task, {"tokens"})))
    for group in groups.values():
        collector.report.count(
            "annotation", "superseded by another of the same task", len(group) - 1
        )
        group.sort(key=lambda located: _get_precedence(located[1], collector))
        location, latest = group[-1]
        accepted = [task for _, task in group if _get_skip_reason(task, collector) is None]
        with suppress(InputError):  # `parse` reports it
            latest = latest | _merge_answers(accepted)
        yield location, latest


def _merge_answers(answers: list[JsonObject]) -> JsonObject:
    """A manual answer replaces the spans and a binary one adds to them. Relations outlive both."""
    merged: JsonObject = {_IS_PARTIAL_KEY: all(map(_is_partial, answers))}
    for answer in answers:
        spans = get_objects(answer, "spans")
        if answer.get("_view_id") in _BINARY_VIEWS:
            offsets = set(map(_parse_offsets, spans))
            spans += [s for s in merged.get("spans", ()) if _parse_offsets(s) not in offsets]
            spans.sort(key=_parse_offsets)
        merged["spans"] = spans
        if answer.get("relations") is not None:
            merged["relations"] = answer["relations"]
        elif "relations" in merged:
            offsets = set(map(_parse_offsets, spans))
            merged["relations"] = [
                relation
                for relation in get_objects(merged, "relations")
                if all(
                    _parse_offsets(get_required(relation, k, dict)) in offsets for k in _ARGUMENTS
                )
            ]
    return merged


def _is_partial(answer: JsonObject) -> bool:
    """A binary question is about its spans alone. Without any, it asks if the text has none."""
    return answer.get("_view_id") in _BINARY_VIEWS and bool(answer.get("spans"))


def parse(task: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `task`, found at `location`, and report invalid annotations to `collector`."""
    extra = {key: value for key, value in omit_keys(task, _KEYS).items() if not key.startswith("_")}
    document = Document(
        get_required(task, "text", str), id=task.get("id"), extra=extra, location=location
    )
    builder = DocumentBuilder(document, collector, [UTF16])
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    if reason := _get_skip_reason(task, collector):
        collector.report.count("task", f"read as text only: {reason}")
        return builder.build(AnnotationLevel.NOTHING)

    for span in get_objects(task, "spans"):
        with builder.collect_errors(ItemKind.ENTITY):
            offsets = _parse_offsets(span)
            builder.declare_key(offsets, repeatable=True)
            entity = Entity(*offsets, get_required(span, "label", str))
            builder.entities.append(RawEntity(offsets, entity, get_optional(span, "text", str)))
    labeled_spans = {raw_entity.key for raw_entity in builder.entities}
    for relation in get_objects(task, "relations"):
        with builder.collect_errors(ItemKind.RELATION):
            arguments = [get_required(relation, key, dict) for key in _ARGUMENTS]
            if all(
                span.get("label") or _parse_offsets(span) in labeled_spans for span in arguments
            ):
                head, tail = map(_parse_offsets, arguments)
                builder.relations.append(
                    RawRelation(head, tail, get_required(relation, "label", str))
                )
            else:
                collector.report.count(
                    ItemKind.RELATION, "omitted: an argument is a token with no label"
                )
    builder.build(
        AnnotationLevel.ENTITIES if task.get("relations") is None else AnnotationLevel.ALL
    )
    if task.get(_IS_PARTIAL_KEY, _is_partial(task)):
        mark_only_entities_known(document)
    return document


def _parse_offsets(span: JsonObject) -> Span:
    return get_required(span, "start", int), get_required(span, "end", int)


def _get_skip_reason(task: JsonObject, collector: ErrorCollector) -> str | None:
    options, answer = collector.options, task.get("answer")
    if task.get("_view_id") in _CLASSIFICATION_VIEWS:
        return "not a task about spans"
    if answer is None:
        if task.get("spans") is None:
            return "not yet annotated"
        return (
            None
            if options.pre_annotations
            else "only pre-annotated (--pre-annotations reads those)"
        )
    if options.annotator is not None and not _is_by_annotator(task, options.annotator):
        return f"not annotated by {options.annotator}"
    return None if answer == "accept" else _VERDICTS.get(str(answer), "not accepted")


def _is_by_annotator(task: JsonObject, annotator: str) -> bool:
    """Prodigy names an annotator as the dataset, a hyphen and the session."""
    names = (str(task.get(key)) for key in ("_annotator_id", "_session_id"))
    return any(name == annotator or name.endswith(f"-{annotator}") for name in names)


def _get_precedence(task: JsonObject, collector: ErrorCollector) -> tuple[bool, float]:
    time = task.get("_timestamp")
    return _get_skip_reason(task, collector) is None, time if isinstance(time, int | float) else 0


FORMAT = FormatSpec(
    "prodigy", parse_object=parse, matches_object=is_match, merge_objects=select_answers
)
