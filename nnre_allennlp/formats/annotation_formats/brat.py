"""brat's standoff format: a .txt, and an .ann of character offsets with exclusive ends."""

import codecs
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, count
from pathlib import Path

from nnre_allennlp.common.atomic_write import create_directory_atomically
from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import (
    InputFile,
    format_line_location,
    read_numbered_lines,
    read_text,
)
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import format_value
from nnre_allennlp.formats.parsing.offsets import (
    CRLF_AS_ONE,
    LF_AS_TWO,
    UTF16,
    WITH_BOM,
    OffsetUnit,
)
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

_OFFSETS = r"\d{1,12} \d{1,12}"
_ENTITY = re.compile(rf"\S+\s+(\S+) ({_OFFSETS}(?:;{_OFFSETS})*)(?:\s(.*))?")
_RELATION = re.compile(r"\S+\s+(\S+) ([^\s:]+):(\S+) ([^\s:]+):(\S+)(?:\t.*)?")
_OTHER_KINDS = {"A": "attribute", "M": "attribute", "N": "normalization", "#": "note"}
_LINE_SEGMENT = re.compile("[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]+")
_EVENT = re.compile(r"\S+\s+[^\s:]+:(\S+)((?: [^\s:]+:\S+)*)\s*(?:\t.*)?")
_MAX_NAME_LENGTH = 60  # Characters: at four bytes each, a file name stays under 255 bytes.
_UNSUPPORTED = (
    Feature.SCORES
    | Feature.TOKENS
    | Feature.DOCUMENT_KEYS
    | Feature.ANNOTATION_KEYS
    | Feature.ENTITIES_ONLY
)


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the document of the .ann `input_file`, reporting errors to `collector`."""
    path, options = input_file.path, collector.options
    text = read_text(input_file.text_path, options.encoding, newline="")
    units = _list_offset_units(input_file.text_path)
    builder = DocumentBuilder(
        Document(text, id=input_file.name, location=str(path)), collector, units
    )
    lines = read_numbered_lines(path, options.encoding) if options.annotations else []
    is_annotated = False
    triggers: dict[Hashable, str] = {}
    for line_number, line in lines:
        if line := line.strip():
            is_annotated = True
            location = format_line_location(path, line_number)
            kind = ItemKind.RELATION if line[0] in "R*" else ItemKind.ENTITY
            with builder.collect_errors(
                kind if collector.is_predicting else ItemKind.LINE, location
            ):
                _add_line(line, location, builder, collector, triggers, path)
    if options.annotations and not is_annotated:
        collector.report.count("brat file", "read as text only: no annotation")
    builder.relations = [  # An event stands for its trigger.
        r._replace(head=triggers.get(r.head, r.head), tail=triggers.get(r.tail, r.tail))
        for r in builder.relations
    ]
    builder.entities = [_remove_note(entity, text) for entity in builder.entities]
    document = builder.build(AnnotationLevel.ALL if is_annotated else AnnotationLevel.NOTHING)
    document.entities = [_merge_line_fragments(entity, text) for entity in document.entities]
    yield document


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to the new directory `path`, counting omissions in `report`."""
    if str(path) == STANDARD_OUTPUT:
        raise InputError("brat needs an output directory. Specify one with -o.")
    with create_directory_atomically(path) as directory:
        _write_files(documents, directory, report)


def _write_files(documents: Iterable[Document], directory: Path, report: Report) -> None:
    """Write a .txt and an .ann per document, and an annotation.conf that declares the labels."""
    used_names: set[str] = set()
    entity_labels: set[str] = set()
    relation_labels: set[str] = set()
    for ordinal, document in enumerate(documents, 1):
        report_unsupported_features(document, report, _UNSUPPORTED)
        if document.annotated is not AnnotationLevel.NOTHING and not document.entities:
            report.count(
                ItemKind.DOCUMENT, "annotated as empty, which brat shows as not yet annotated"
            )
        name = _choose_file_name(document, ordinal, used_names, report)
        _write_text(directory / f"{name}.txt", document.text)
        _write_text(directory / f"{name}.ann", "".join(_format_lines(document, report)))
        entity_labels |= {_escape_label(entity.label) for entity in document.entities}
        relation_labels |= {_escape_label(relation.label) for relation in document.relations}

    argument_types = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    configuration = [
        "[entities]",
        *sorted(entity_labels),
        "[relations]",
        f"<OVERLAP>\t{argument_types}, <OVL-TYPE>:<ANY>",
        *(f"{label}\t{argument_types}" for label in sorted(relation_labels)),
        "[events]",
        "[attributes]\n",
    ]
    _write_text(directory / "annotation.conf", "\n".join(configuration))


def _list_offset_units(text_path: Path) -> list[OffsetUnit]:
    """Line ends change when files are copied, and brat counts a byte-order mark as a character."""
    with text_path.open("rb") as file:
        has_bom = file.read(3) == codecs.BOM_UTF8
    return [CRLF_AS_ONE, LF_AS_TWO, UTF16, *([WITH_BOM] if has_bom else [])]


def _add_line(
    line: str,
    location: str,
    builder: DocumentBuilder,
    collector: ErrorCollector,
    triggers: dict[Hashable, str],
    path: Path,
) -> None:
    key, *fields = line.split()
    if key[0] == "T":
        builder.declare_key(key)
        builder.entities.append(_parse_entity(key, line, location))
    elif key[0] == "R":
        builder.relations.append(_parse_relation(line, location, path.parent, collector))
    elif key[0] == "E" and (event := _EVENT.fullmatch(line)):
        triggers[key] = event[1]
        arguments = [pair.split(":", 1) for pair in event[2].split()]
        for role, argument in arguments:
            base = role.rstrip("0123456789")  # brat numbers a repeated role from its second use
            label = base if base in dict(arguments) else role
            builder.relations.append(RawRelation(event[1], argument, label, location=location))
    elif key[0] == "*" and collector.options.brat_equivalences:
        for head, tail in combinations(fields[1:], 2):
            builder.relations.append(RawRelation(head, tail, fields[0], location=location))
    elif key[0] == "*":
        collector.report.count("equivalence", "omitted (--brat-equivalences makes relations)")
    elif key[0] in _OTHER_KINDS:
        collector.report.count(
            _OTHER_KINDS[key[0]], "omitted: only entities and relations are read"
        )
    else:
        raise InputError(f"{format_value(line)} does not start with an id, such as T1 or R1.")


def _parse_entity(key: str, line: str, location: str) -> RawEntity:
    match = _ENTITY.fullmatch(line)
    if match is None:
        raise InputError(
            f'expected an entity, as in "T1\\tPerson 0 3\\tAda", not {format_value(line)}.'
        )
    label, offsets, stored_text = match.groups()
    raw_spans = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
    spans = sorted(raw_spans)
    entity = Entity(
        spans[0][0],
        spans[-1][1],
        _unescape_label(label),
        fragments=tuple(spans) if spans[1:] else (),
    )
    # The stored text follows the order of the fragments, so sorted ones cannot be checked.
    return RawEntity(key, entity, stored_text if spans == raw_spans else None, location)


def _remove_note(raw_entity: RawEntity, text: str) -> RawEntity:
    """brat allows a note after a tab, where the span itself has none."""
    start, end = raw_entity.entity.start, raw_entity.entity.end
    if raw_entity.stored_text is None or "\t" in text[start:end]:
        return raw_entity
    return raw_entity._replace(stored_text=raw_entity.stored_text.partition("\t")[0])


def _find_head_role(label: str, roles: tuple[str, str], directory: Path) -> str:
    """Return the first role of `label` in the nearest annotation.conf, or else of `roles`."""
    if set(roles) == {"Arg1", "Arg2"}:
        return "Arg1"
    paths = (parent / "annotation.conf" for parent in (directory, *directory.parents))
    path = next(filter(Path.is_file, paths), None)
    configuration = path.read_text(encoding="utf-8", errors="replace") if path else ""
    match = re.search(rf"^\s*{re.escape(label)}\s+([^\s:]+):", configuration, re.MULTILINE)
    return match[1] if match and match[1] in roles else roles[0]


def _parse_relation(
    line: str, location: str, directory: Path, collector: ErrorCollector
) -> RawRelation:
    match = _RELATION.fullmatch(line)
    if match is None:
        raise InputError(
            f'expected a relation, as in "R1\\tKnows Arg1:T1 Arg2:T2", not {format_value(line)}.'
        )
    label, first_role, head, second_role, tail = match.groups()
    roles = first_role, second_role
    if (key := ("brat", label, frozenset(roles))) not in collector.conventions:
        collector.conventions[key] = _find_head_role(label, roles, directory)
    if first_role != collector.conventions[key]:
        head, tail = tail, head
    return RawRelation(head, tail, _unescape_label(label), location=location)


def _merge_line_fragments(entity: Entity, text: str) -> Entity:
    """brat splits a span at each line break, which does not make it discontinuous."""
    if not entity.fragments:
        return entity
    spans = [entity.fragments[0]]
    for start, end in entity.fragments[1:]:
        gap = text[spans[-1][1] : start]
        if gap.isspace() and not _LINE_SEGMENT.fullmatch(gap):
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return replace(entity, fragments=tuple(spans) if spans[1:] else ())


def _choose_file_name(
    document: Document, ordinal: int, used_names: set[str], report: Report
) -> str:
    """Return the id without characters that are special in paths, unique regardless of case."""
    requested_name = f"{ordinal:06}" if document.id is None else str(document.id)
    safe_name = re.sub(r"[^\w.-]|^[.-]", "_", requested_name[:_MAX_NAME_LENGTH]) or "_"
    name, suffixes = safe_name, count(ordinal)
    while name.casefold() in used_names:
        name = f"{safe_name}-{next(suffixes)}"
    used_names.add(name.casefold())
    if name != requested_name:
        report.count("id", "changed to make a safe and unique file name")
    return name


def _format_lines(document: Document, report: Report) -> Iterator[str]:
    text = document.text
    for ordinal, entity in enumerate(document.entities, 1):
        spans: list[Span] = [
            segment.span()
            for start, end in entity.fragments or [(entity.start, entity.end)]
            for segment in _LINE_SEGMENT.finditer(text, start, end)
        ]
        offsets = ";".join(f"{start} {end}" for start, end in spans)
        stored_text = " ".join(text[start:end] for start, end in spans)
        yield f"T{ordinal}\t{_escape_label(entity.label)} {offsets}\t{stored_text}\n"
    for ordinal, relation in enumerate(document.relations, 1):
        arguments = f"Arg1:T{relation.head + 1} Arg2:T{relation.tail + 1}"
        yield f"R{ordinal}\t{_escape_label(relation.label)} {arguments}\n"
    labels = [entity.label for entity in document.entities] + [r.label for r in document.relations]
    report.count(
        "label",
        'written with "_" for whitespace, or with character codes',
        sum(x != _escape_label(x) for x in labels),
    )


def _escape_label(label: str) -> str:
    """brat allows only [a-zA-Z0-9_-]. Others become their code, so labels stay distinct."""
    return re.sub(
        r"[^\w-]", lambda m: "_" if m[0] == " " else f"-x{ord(m[0]):02X}-", label, flags=re.ASCII
    )


def _unescape_label(label: str) -> str:
    return re.sub(r"-x([0-9A-F]{2,5})-", lambda match: chr(int(match[1], 16)), label)


def _write_text(path: Path, text: str) -> None:
    # A lone surrogate, which JSON allows and UTF-8 does not, becomes "?" and shifts no offset.
    path.write_text(text, encoding="utf-8", errors="replace", newline="")


FORMAT = FormatSpec("brat", read, (".ann",), text_suffix=".txt", write=write)
