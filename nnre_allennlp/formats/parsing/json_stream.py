"""Streams the objects of a JSON file: one per line, pretty-printed, or in an array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import (
    ENCODING_HINT,
    MAX_DOCUMENT_LENGTH,
    check_length,
    format_line_location,
    has_suffix,
    open_text,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import JsonObject, format_value
from nnre_allennlp.formats.report import ItemKind

_CHUNK_SIZE = 1 << 15
_LOOKAHEAD = 256
_DECODER = json.JSONDecoder()
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")  # concatenated files contain byte-order marks
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*[{\]]")
_BROKEN_LINE_CANDIDATE = re.compile(r"\[[ \t]*\{")
"""In JSON lines, such an array is decoded whole, so that an invalid one affects only its line."""
_PRETTY_OBJECT = re.compile(r"\{[ \t]*\n")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_NEXT_LINE = re.compile(r"\n")
_NEXT_UNINDENTED = re.compile(r"\n[^\s}]")


def read_objects(path: Path, collector: ErrorCollector) -> Iterator[tuple[str, JsonObject]]:
    """Yield the location and value of each object in `path`. Invalid ones go to `collector`."""
    errors = "surrogateescape" if collector.is_predicting else "strict"
    with open_text(path, collector.options.encoding, errors=errors) as file:
        buffer = _Buffer(file, path)
        is_json_lines = has_suffix(path, ".jsonl", ".ndjson")
        while buffer.skip_to(_NEXT_VALUE):
            is_json_lines |= not buffer.is_at(_ARRAY_OF_OBJECTS)
            for location, value in _read_values(buffer, collector, is_json_lines):
                if _UNDECODED_BYTE.search(buffer.last_value):
                    reason = f"this is not in {collector.options.encoding}. {ENCODING_HINT}"
                    collector.reject(ItemKind.DOCUMENT, location, reason, value)
                elif isinstance(value, dict):
                    yield location, value
                else:
                    reason = (
                        f'expected an object, such as {{"text": "..."}}, not {format_value(value)}.'
                    )
                    collector.reject(ItemKind.DOCUMENT, location, reason, buffer.last_value)


def _read_values(
    buffer: _Buffer, collector: ErrorCollector, is_json_lines: bool
) -> Iterator[tuple[str, Any]]:
    is_array = buffer.is_at(_ARRAY_OF_OBJECTS)
    if is_array and not (is_json_lines and buffer.is_at(_BROKEN_LINE_CANDIDATE)):
        yield from _read_array_items(buffer)
        return
    location = buffer.location
    try:
        value = buffer.decode()
    except _InvalidJsonError as error:
        collector.reject(
            ItemKind.DOCUMENT, location, f"this is not valid JSON: {error}", buffer.peek_line()
        )
        buffer.skip_to(_NEXT_UNINDENTED if buffer.is_at(_PRETTY_OBJECT) else _NEXT_LINE)
        return
    if is_array:
        yield from ((f"{location}, item {n}", item) for n, item in enumerate(value, 1))
    else:
        yield location, value


def _read_array_items(buffer: _Buffer) -> Iterator[tuple[str, Any]]:
    buffer.advance(1)
    item_number = 0
    while buffer.skip_to(_NEXT_VALUE):
        if buffer.character == "]":
            buffer.advance(1)
            return
        item_number += 1
        location = f"{buffer.location}, item {item_number}"
        try:
            yield location, buffer.decode()
        except _InvalidJsonError as error:
            # Unlike a line, an item has no end that can be found without parsing it.
            raise InputError(
                f"{location}: the array is not valid JSON from here: {error}"
            ) from None
    raise InputError(f'{buffer.location}: the array has no closing "]". The file may be truncated.')


class _InvalidJsonError(Exception):
    pass


class _Buffer:
    """The part of a file that is being parsed. It grows only to hold one complete value."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._position, self._line = "", 0, 1
        self.last_value = ""
        """The text that `decode` last parsed."""

    @property
    def location(self) -> str:
        return format_line_location(self._path, self._line)

    @property
    def character(self) -> str:
        return self._text[self._position]

    def peek_line(self) -> str:
        while (end := self._text.find("\n", self._position)) < 0 and self._grow():
            pass
        return self._text[self._position : None if end < 0 else end]

    def advance(self, length: int) -> None:
        self._line += self._text.count("\n", self._position, self._position + length)
        self._position += length

    def is_at(self, pattern: re.Pattern[str]) -> bool:
        if len(self._text) - self._position < _LOOKAHEAD:
            self._grow()
        return pattern.match(self._text, self._position) is not None

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        """Move to the next match of one or two characters, or else to the end of the file."""
        while (match := pattern.search(self._text, self._position)) is None:
            self.advance(max(len(self._text) - self._position - 1, 0))
            if not self._grow():
                self.advance(len(self._text) - self._position)
                return False
        self.advance(match.start() - self._position)
        return True

    def decode(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_near_end = error.pos + _LOOKAHEAD > len(self._text)
                reason = self._describe(error)
                if not ((is_near_end or error.msg.startswith("Unterminated")) and self._grow()):
                    raise _InvalidJsonError(reason) from None
            except (RecursionError, ValueError):  # fmt: skip
                raise _InvalidJsonError(
                    "it is nested too deeply, or a number is too long."
                ) from None
            else:
                self.last_value = self._text[self._position : end]
                self.advance(end - self._position)
                return value

    def _describe(self, error: json.JSONDecodeError) -> str:
        line = self._line + self._text.count("\n", self._position, error.pos)
        before = self._text[max(error.pos - 30, self._position) : error.pos]
        position_text = f"after {format_value(before)}" if before else "at its start"
        return f"{error.msg.removesuffix(' at')}, on line {line} {position_text}."

    def _grow(self) -> bool:
        """Double the unparsed text, so that a long value is parsed in linear time."""
        unparsed = len(self._text) - self._position
        check_length(unparsed, self.location)
        more = self._file.read(min(max(unparsed, _CHUNK_SIZE), MAX_DOCUMENT_LENGTH + 1 - unparsed))
        if more:
            self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)
