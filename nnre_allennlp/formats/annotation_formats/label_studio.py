"""Label Studio's JSON: an array of tasks. Ends are exclusive.

Offsets count characters, but some versions count UTF-16 units, or CRLF as one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from nnre_allennlp.common.document import CONTEXT_KEY, AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    format_value,
    get_identifier,
    get_objects,
    get_optional,
    get_required,
    get_score,
    omit_keys,
)
from nnre_allennlp.formats.parsing.offsets import CRLF_AS_ONE, UTF16, UTF16_AND_CRLF
from nnre_allennlp.formats.parsing.output_files import open_output_file, write_json_array
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec, LabelInventory, LocatedObject

DEFAULT_RELATION_LABEL = "unlabelled"
_FIELD_KEY, _SUFFIX_KEY = "nnre_field", "nnre_id_suffix"
_SAMPLE_TASK_COUNT = 1000
_REFERENCE = re.compile(
    r"(?:(?:s3|gs|azure-blob)://|/data/(?:upload|local-files)/|https?://(?=\S*\.txt))\S+"
)
_UNITS = (UTF16, CRLF_AS_ONE, UTF16_AND_CRLF)


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    is_task = isinstance(item.get("data"), dict) and not {"text", "sentence", "tokens"} & set(item)
    return is_task or _is_minimal(item)


def assign_fields(
    tasks: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[LocatedObject]:
    """Yield each of `tasks` once per annotated text field, unless `collector` names the fields."""
    tasks = iter(tasks)
    sample = list(islice(tasks, _SAMPLE_TASK_COUNT))
    fields = collector.options.text_keys or _infer_fields([t for _, t in sample], collector.report)
    for location, task in chain(sample, tasks):
        for name in fields:
            yield location, task | {_FIELD_KEY: name, _SUFFIX_KEY: f"/{name}" if fields[1:] else ""}


def parse(task: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `task`, found at `location`, and report invalid annotations to `collector`."""
    if _is_minimal(task):
        raise InputError("this is Label Studio's JSON-MIN, which has no relations. Export JSON.")
    data = get_required(task, "data", dict)
    annotation = _select_annotation(task, collector) if collector.options.annotations else None
    text_key, task_id = task[_FIELD_KEY], data.get("id", task.get("id"))
    if _REFERENCE.fullmatch(get_required(data, text_key, str)):
        raise InputError(
            f"the task holds the address {format_value(data[text_key])} instead of its text. "
            f'Replace "{text_key}" in the export with the contents of that file.'
        )
    document = Document(
        get_required(data, text_key, str),
        id=f"{task_id}{task[_SUFFIX_KEY]}" if task[_SUFFIX_KEY] else task_id,
        extra=omit_keys(data, {text_key, "id"}),
        location=location,
    )
    builder = DocumentBuilder(document, collector, _UNITS)
    if annotation is None:
        return builder.build(AnnotationLevel.NOTHING)
    results = get_objects(annotation, "result")
    other_ids = {
        str(r.get("id")) for r in results if _get_named_field(r, data) not in (None, text_key)
    }
    for index, result in enumerate(results):
        ids = {str(result[key]) for key in ("id", "from_id", "to_id") if key in result}
        if ids & other_ids:
            if not ids <= other_ids:
                collector.report.count(ItemKind.RELATION, "omitted: it joins two text fields")
        elif result.get("type") == "relation":
            with builder.collect_errors(ItemKind.RELATION):
                builder.relations += _parse_relations(result, collector.report)
        else:
            with builder.collect_errors(ItemKind.ENTITY):
                key = get_identifier(result, "id") if "id" in result else index
                builder.declare_key(key, repeatable=True)  # A region has one result per tag.
                builder.entities += _parse_entities(key, result, collector.report)
    return builder.build(AnnotationLevel.ALL)


def _build_task(document: Document, report: Report) -> JsonObject:
    """Return a task whose annotations are predictions, for an annotator to correct."""
    report_unsupported_features(
        document, report, Feature.FRAGMENTS | Feature.TOKENS | Feature.ANNOTATION_KEYS
    )
    data = {**document.extra, "text": document.text}
    if document.id is not None:
        data["id"] = document.id
    task: JsonObject = {"data": data}
    if document.annotated is not AnnotationLevel.NOTHING:
        prediction: JsonObject = {
            "model_version": "nnre",
            "result": list(_encode_results(document)),
        }
        scores = [r.score for r in document.relations] + [e.score for e in document.entities]
        if known_scores := [score for score in scores if score is not None]:
            prediction |= {"score": min(known_scores)}
        task["predictions"] = [prediction]
    score_count = sum(relation.score is not None for relation in document.relations)
    report.count("relation score", "omitted: the format has none", score_count)
    return task


def _is_minimal(item: JsonObject) -> bool:
    return {"annotation_id", "annotator"} <= item.keys() and "entities" not in item


def _get_named_field(result: JsonObject, data: JsonObject) -> str | None:
    name = result.get("to_name")
    return name if isinstance(name, str) and isinstance(data.get(name), str) else None


def _infer_fields(tasks: Sequence[JsonObject], report: Report) -> list[str]:
    """The export omits the labeling interface, which specifies the annotated fields."""
    lengths: Counter[str] = Counter()
    matches: Counter[str] = Counter()
    named_fields: dict[str, None] = {}
    for task in tasks:
        with suppress(InputError):  # `parse` reports it
            texts = {
                k: v for k, v in get_required(task, "data", dict).items() if isinstance(v, str)
            }
            lengths.update({key: len(text) for key, text in texts.items()})
            for annotation in get_objects(task, "annotations") + get_objects(task, "completions"):
                for result in get_objects(annotation, "result"):
                    region = get_optional(result, "value", dict) or {}
                    keys = [key for key, text in texts.items() if _is_region_in(region, text)]
                    matches.update(keys)
                    if (name := _get_named_field(result, texts)) in keys:
                        named_fields[str(name)] = None
    best = max(lengths, key=lambda k: (matches[k], k == "text", lengths[k]), default="text")
    fields = list(named_fields) or [best]
    if fields != ["text"] and len(lengths) > 1:
        names = " and ".join(map(format_value, fields))
        report.count("export", f"read from {names} (--text-key names another field)")
    return fields


def _is_region_in(region: JsonObject, text: str) -> bool:
    start, stored_text = region.get("start"), region.get("text")
    return (
        isinstance(start, int)
        and isinstance(stored_text, str)
        and text.startswith(stored_text, start)
    )


def _select_annotation(task: JsonObject, collector: ErrorCollector) -> JsonObject | None:
    """Return the ground truth, or else the latest, of the submitted and unrejected annotations."""
    options, report = collector.options, collector.report
    annotations = get_objects(task, "annotations") or get_objects(task, "completions")
    # The usual export lists only the ids of the predictions.
    predictions = [p for p in get_optional(task, "predictions", list) or [] if isinstance(p, dict)]
    by_annotator = [a for a in annotations if options.annotator in (None, *_get_annotator_names(a))]
    submitted = [a for a in by_annotator if not a.get("was_cancelled")]
    accepted = [a for a in submitted if a.get("last_action") != "rejected"]
    if accepted:
        report.count("annotation", "superseded by another of the same task", len(accepted) - 1)
        return max(reversed(accepted), key=_get_precedence)
    if predictions and options.pre_annotations and not annotations:
        return max(reversed(predictions), key=_get_precedence)

    if by_annotator:
        reason = "rejected" if submitted else "cancelled"
    elif annotations:
        reason = f"not annotated by {options.annotator}"
    elif predictions:
        reason = "only pre-annotated (--pre-annotations reads those)"
    else:
        reason = "not yet annotated"
    report.count("task", f"read as text only: {reason}")
    return None


def _get_annotator_names(annotation: JsonObject) -> list[str]:
    user = annotation.get("completed_by")
    return [str(user.get("id")), str(user.get("email"))] if isinstance(user, dict) else [str(user)]


def _get_precedence(annotation: JsonObject) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _parse_entities(key: str | int, result: JsonObject, report: Report) -> list[RawEntity]:
    kind = get_optional(result, "type", str) or "labels"
    if kind in ("hypertextlabels", "paragraphlabels"):
        raise InputError(
            f"offsets of {kind} do not index a text. Annotate with <Text> and <Labels>."
        )
    value = get_optional(result, "value", dict) or {}
    if kind != "labels" and "labels" not in value:
        report.count("result", f"omitted: of the type {format_value(kind)}")
        return []
    start, end = get_required(value, "start", int), get_required(value, "end", int)
    stored_text = get_optional(value, "text", str)
    labels = _get_labels(value)
    if not labels:
        report.count("region", "omitted: no label")
    return [
        RawEntity(key, Entity(start, end, label, get_score(result)), stored_text)
        for label in labels
    ]


def _parse_relations(result: JsonObject, report: Report) -> list[RawRelation]:
    source, target = get_identifier(result, "from_id"), get_identifier(result, "to_id")
    direction = get_optional(result, "direction", str) or "right"
    forward, backward = (source, target), (target, source)
    pairs = {"right": [forward], "left": [backward], "bi": [forward, backward]}.get(direction)
    if pairs is None:
        raise InputError(f'"direction" must be right, left or bi, not {format_value(direction)}.')
    if direction == "bi":
        report.count(ItemKind.RELATION, "with direction bi, read as one in each direction")
    labels = _get_labels(result)
    if not labels:
        report.count(ItemKind.RELATION, f'without a label, read as "{DEFAULT_RELATION_LABEL}"')
    return [
        RawRelation(head, tail, label)
        for label in labels or [DEFAULT_RELATION_LABEL]
        for head, tail in pairs
    ]


def _get_labels(item: JsonObject) -> list[str]:
    return [check_type(label, str, "a label") for label in get_optional(item, "labels", list) or []]


def _encode_results(document: Document) -> Iterator[JsonObject]:
    for index, entity in enumerate(document.entities):
        value = {"start": entity.start, "end": entity.end, "text": document.text_of(entity)}
        region: dict[str, Any] = {
            "id": f"e{index}",
            "type": "labels",
            "from_name": "label",
            "to_name": "text",
            "value": {**value, "labels": [entity.label]},
        }
        yield region if entity.score is None else {**region, "score": entity.score}

    # Label Studio stores one relation per ordered pair, which may have several labels.
    labels_by_pair: dict[tuple[int, int], list[str]] = {}
    for relation in document.relations:
        labels_by_pair.setdefault((relation.head, relation.tail), []).append(relation.label)
    for (head, tail), labels in labels_by_pair.items():
        ends = {"from_id": f"e{head}", "to_id": f"e{tail}"}
        yield {"type": "relation", **ends, "direction": "right", "labels": labels}


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path` as tasks, counting omissions in `report`."""
    write_json_array((_build_task(document, report) for document in documents), path)


def write_interface(path: Path, inventory: LabelInventory) -> None:
    """Write the interface for `inventory` to `path`. It shows the context of selected passages."""
    view = ElementTree.Element("View")
    relations = ElementTree.SubElement(view, "Relations")
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for parent, tag, values in (
        (relations, "Relation", inventory.relations),
        (labels, "Label", inventory.entities),
    ):
        for value in sorted(values):
            ElementTree.SubElement(parent, tag, value=value)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if CONTEXT_KEY in (inventory.shared_keys or ()):
        ElementTree.SubElement(view, "Header", value="Context", size="6")
        ElementTree.SubElement(view, "Text", name="context", value=f"${CONTEXT_KEY}")
    ElementTree.indent(view)
    with open_output_file(path) as file:
        print(ElementTree.tostring(view, encoding="unicode"), file=file)


FORMAT = FormatSpec(
    "label-studio",
    parse_object=parse,
    matches_object=is_match,
    merge_objects=assign_fields,
    write=write,
    output_suffixes=(".json",),
    write_interface=write_interface,
    interface_suffix=".interface.xml",
)
