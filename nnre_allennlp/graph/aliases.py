"""User-defined aliases, which override the automatic merging of names."""

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import format_line_location, has_suffix, read_text
from nnre_allennlp.graph.names import Category, Name, join_words, parse_name, split_words


class AliasTable:
    """Looks up canonical names, ignoring case and punctuation.

    Args:
        aliases: The canonical name of each alias.

    Raises:
        InputError: If an alias has two canonical names, or a canonical name is an alias of another.
    """

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._canonical_names: dict[str, str] = {}
        _check_consistency(aliases.items())
        for alias, name in aliases.items():
            self._canonical_names[_normalize(alias)] = self._canonical_names[_normalize(name)] = (
                name
            )

        self._separate_names = {name for alias, name in aliases.items() if alias == name}
        for category in Category:
            keys = {name: parse_name(name, category).key for name in aliases.values()}
            key_counts = Counter(keys.values())
            self._separate_names.update(name for name in keys if key_counts[keys[name]] > 1)

    def find_name(self, text: str, resolved_name: Name, category: Category) -> Name | None:
        """Return the canonical name of an entity, or None if no alias applies.

        Args:
            text: The entity's text, which takes precedence.
            resolved_name: The entity's name after resolution within its document.
            category: The category of the entity's label.
        """
        spelling = self._canonical_names.get(_normalize(text))
        spelling = spelling or self._canonical_names.get(_normalize(resolved_name.spelling))
        if spelling is None:  # Try without titles and company suffixes.
            spelling = self._canonical_names.get(_normalize(resolved_name.key))
            if spelling is None or spelling in self._separate_names:
                return None
        if spelling in self._separate_names:
            return Name(spelling, key=f"\n{spelling}")  # No parsed name has a newline in its key.
        return parse_name(spelling, category)


def read_aliases(path: str | os.PathLike[str], encoding: str = "utf-8") -> dict[str, str]:
    """Read a file of aliases.

    Args:
        path: A .json file with one object, or a table with the columns alias and name.
        encoding: The file's encoding.

    Returns:
        The canonical name of each alias.

    Raises:
        InputError: If the file is malformed or contradicts itself.
    """
    path = Path(path)
    text = read_text(path, encoding)
    pairs = _parse_json(text, path) if has_suffix(path, ".json") else _parse_table(text, path)
    try:
        _check_consistency(pairs)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return dict(pairs)


def _normalize(text: str) -> str:
    return join_words(split_words(text))


def _check_consistency(pairs: Iterable[tuple[str, str]]) -> None:
    canonical_names: dict[str, str] = {}
    for alias, name in pairs:
        for spelling in (alias, name):
            previous_name = canonical_names.setdefault(_normalize(spelling), name)
            if previous_name != name:
                raise InputError(
                    f"the aliases map {spelling!r} to both {previous_name!r} and {name!r}. "
                    "Map every alias directly to one canonical name."
                )


def _parse_json(text: str, path: Path) -> list[tuple[str, str]]:
    try:
        members = json.loads(text, object_pairs_hook=tuple)  # A dict would hide duplicate keys.
    except json.JSONDecodeError as error:
        raise InputError(
            f"{format_line_location(path, error.lineno)}: invalid JSON ({error.msg})."
        ) from error
    if isinstance(members, tuple):
        pairs = []
        for key, value in members:
            pairs += [(alias, key) for alias in value] if type(value) is list else [(key, value)]
        if all(isinstance(cell, str) and cell.strip() for pair in pairs for cell in pair):
            return pairs
    raise InputError(f'{path}: expected {{"alias": "name"}} or {{"name": ["alias", ...]}}.')


def _parse_table(text: str, path: Path) -> list[tuple[str, str]]:
    first_line = text.lstrip().partition("\n")[0]
    delimiter = next((separator for separator in "\t;" if separator in first_line), ",")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    pairs = []
    try:
        for row in reader:
            if cells := [cell.strip() for cell in row if cell.strip()]:
                if len(cells) != 2:
                    raise csv.Error(f"expected 2 cells, alias and name, got {len(cells)}")
                pairs.append((cells[0], cells[1]))
    except csv.Error as error:
        raise InputError(f"{format_line_location(path, reader.line_num)}: {error}.") from error
    header = [cell.casefold() for cell in pairs[0]] if pairs else []
    if header[1:] == ["alias"]:
        return [(alias, name) for name, alias in pairs[1:]]
    return pairs[1:] if header[:1] == ["alias"] else pairs
