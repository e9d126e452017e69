"""CoNLL-U, the format of Universal Dependencies: https://universaldependencies.org/format.html"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import read_numbered_lines

COLUMN_COUNT = 10


class Tree(NamedTuple):
    """A sentence with its part-of-speech tags and dependency tree."""

    words: tuple[str, ...]
    tags: list[str]
    heads: list[int]  # Words count from 1, and 0 is the root.
    dependencies: list[str]  # without subtypes: nmod for nmod:poss


def read_trees(path: Path, encoding: str = "utf-8") -> Iterator[Tree]:
    """Yield the trees of `path` in `encoding`, without multiword tokens and empty nodes.

    Raises:
        InputError: If the file is missing, empty or invalid.
    """
    if not path.is_file():
        raise InputError(
            f"{path}: there is no such treebank. https://universaldependencies.org has many."
        )
    has_trees = False
    lines = read_numbered_lines(path, encoding)
    for is_blank, block in groupby(lines, key=lambda line: not line[1].strip()):
        if not is_blank and (tree := _read_tree(path, list(block))):
            has_trees = True
            yield tree
    if not has_trees:
        raise InputError(f"{path} has no sentences. Provide a treebank in CoNLL-U.")


def _read_tree(path: Path, lines: list[tuple[int, str]]) -> Tree | None:
    words: dict[int, tuple[str, str, int, str]] = {}  # by line number
    for line_number, line in lines:
        try:
            if not line.startswith("#") and (word := _read_word(line, len(words) + 1)):
                words[line_number] = word
        except InputError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from error
    if not words:
        return None
    forms, tags, heads, dependencies = zip(*words.values(), strict=True)
    for position, (line_number, head) in enumerate(zip(words, heads, strict=True), start=1):
        if head == position or head > len(words):
            raise InputError(
                f"{path}, line {line_number}: HEAD is {head}. It must be 0 for the root, or the "
                f"ID of another of the sentence's {len(words)} words."
            )
    return Tree(forms, list(tags), list(heads), list(dependencies))


def _read_word(line: str, position: int) -> tuple[str, str, int, str] | None:
    """Return FORM, UPOS, HEAD and DEPREL, if `line` is a syntactic word."""
    columns = [column.strip(" ") for column in line.rstrip().split("\t")]
    if len(columns) != COLUMN_COUNT:
        raise InputError(
            f"CoNLL-U has 10 columns with tabs between, and this line has {len(columns)}. "
            "Write _ in an empty column, and # before a comment."
        )
    identifier, form, _, tag, _, _, head, dependency, _, _ = columns
    if re.fullmatch(r"\d+[-.]\d+", identifier):  # a multiword token or an empty node
        return None
    if identifier != str(position):
        raise InputError(
            f"ID is {identifier}, expected {position}. Words count from 1, "
            "and a blank line ends a sentence."
        )
    if head == "_" or not all((form, tag, head, dependency)):
        raise InputError("The parser learns from FORM, UPOS, HEAD and DEPREL. Fill them in.")
    if not head.isdecimal():
        raise InputError(f"HEAD is {head}. It must be a word's ID, or 0 for the root.")
    return form, tag, int(head), dependency.partition(":")[0]
