"""The description of a file format. Each format's module defines one, named `FORMAT`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.file_io import InputFile
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import JsonObject
from nnre_allennlp.formats.report import Report

type LocatedObject = tuple[str, JsonObject]
"""A JSON object and its location, such as "train.jsonl, line 14"."""


@dataclass
class LabelInventory:
    """The labels that a labeling interface offers, and the keys that all of its documents have."""

    entities: set[str] = field(default_factory=set)
    relations: set[str] = field(default_factory=set)
    shared_keys: set[str] | None = None

    def add(self, document: Document) -> Document:
        """Add the labels of `document`, and return it."""
        self.entities.update(entity.label for entity in document.entities)
        self.relations.update(relation.label for relation in document.relations)
        keys = set(document.extra)
        self.shared_keys = keys if self.shared_keys is None else keys & self.shared_keys
        return document


@dataclass(frozen=True)
class FormatSpec:
    """How to recognize, read and write one format. It sets only the fields that apply."""

    name: str
    """The value of `--from` and `--to`."""

    read_file: Callable[[InputFile, ErrorCollector], Iterator[Document]] | None = None
    suffixes: tuple[str, ...] = ()
    """The suffixes of the files for `read_file`."""
    is_binary: bool = False
    is_document_type: bool = False
    """Whether it is an ordinary document, which is skipped in a directory of annotations."""
    is_single_document: bool = False
    """Whether a file is always one document, so that counting needs no parsing."""
    is_superseded: Callable[[Path], bool] | None = None
    """Recognizes the files of a tool's directory that hold no final annotations."""
    unpack: Callable[[Path, Path], Path] | None = None
    """For a container, replaces `read_file`. It fills a directory, and returns what to read."""
    text_suffix: str | None = None
    """The suffix of the paired file that holds the text, if the annotations are standoff."""
    matches_prefix: Callable[[str], bool] | None = None
    """Recognizes the format from the first characters of a file, whatever its suffix."""

    parse_object: Callable[[JsonObject, str, ErrorCollector], Document] | None = None
    """For a JSON format, replaces `read_file`. It receives an object and its location."""
    matches_object: Callable[[JsonObject], bool] | None = None
    merge_objects: (
        Callable[[Iterable[LocatedObject], ErrorCollector], Iterator[LocatedObject]] | None
    ) = None
    """Combines the objects that describe the same text, before `parse_object`."""
    merges_across_files: bool = False
    """Whether `merge_objects` receives the objects of consecutive files together."""

    write: Callable[[Iterable[Document], Path, Report], None] | None = None
    output_suffixes: tuple[str, ...] = ()
    """The suffixes that the output may have. A format that writes a directory has none."""
    write_interface: Callable[[Path, LabelInventory], None] | None = None
    """Writes the tool's labeling interface, to the output's path followed by `interface_suffix`."""
    interface_suffix: str = ""
