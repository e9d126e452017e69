"""Lexicons that map phrases to classes, such as WordNet supersenses or a gazetteer."""

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import regex

from nnre_allennlp.common.annotations import Mention
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import format_line_location, has_suffix, open_text
from nnre_allennlp.data.tokenization.word_splitter import normalize_token

Entry = tuple[str, str]
"""A phrase and its class."""

DEFAULT_CLASS = "listed"
"""The class of a phrase that has no class column."""
FORMAT_HINT = (
    "Write a phrase on each line, alone or followed by a tab (in a .csv, a comma) and its class. "
    'A comment starts with "# ".'
)
_ASCII_PUNCTUATION = str.maketrans("‘’“”‐‑–—", "''\"\"----")
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN_PATTERN = regex.compile(rf"[^\W{_UNSPACED_SCRIPTS}]+|\S")


class Lexicon:
    """A phrase matcher over `entries`.

    Matching ignores case, except between entries that differ only in case. Among duplicate entries,
    the first takes precedence.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._exact_classes: dict[str, str] = {}
        self._lowercase_classes: dict[str, str] = {}
        self._prefixes: set[str] = set()
        for phrase, label in entries:
            key = _normalize_phrase(phrase)
            self._exact_classes.setdefault(key, label)
            self._lowercase_classes.setdefault(key.lower(), label)
            self._prefixes.update(accumulate(token + " " for token in key.lower().split()[:-1]))

    def find_phrases(self, words: Sequence[str], lemmas: Sequence[str] = ()) -> list[Mention]:
        """Return the leftmost-longest matches in `words`; a last word may match via `lemmas`."""
        keys, lemma_keys = (
            list(map(_normalize_word, words)),
            list(map(_normalize_word, lemmas or words)),
        )
        matches, start = [], 0
        while start < len(words):
            longest, prefix = None, ""
            for last_index in range(start, len(words)):
                phrase = prefix + keys[last_index]
                if label := self._get_class(phrase) or self._get_class(
                    prefix + lemma_keys[last_index]
                ):
                    longest = Mention(start, last_index + 1, label)
                if phrase.lower() not in self._prefixes:
                    break
                prefix = phrase
            matches += [longest] if longest else []
            start = longest.end if longest else start + 1
        return matches

    def _get_class(self, key: str) -> str | None:
        return self._exact_classes.get(key) or self._lowercase_classes.get(key.lower())


def read_lexicon_entries(path: Path, encoding: str) -> list[Entry]:
    """Return the entries of the TSV or CSV file `path`, decoded with `encoding`.

    Raises:
        InputError: If the file is missing, empty or malformed.
    """
    if not path.is_file():
        raise InputError(
            f"{path}: there is no such lexicon. The working directory is {Path.cwd()}."
        )
    with open_text(path, encoding) as file:
        lines = {
            line_number: line for line_number, line in enumerate(file, start=1) if line.strip()
        }
    delimiter = _detect_delimiter(
        path, [line for line in lines.values() if not line.startswith("# ")]
    )
    entries = []
    first_line_numbers: dict[int, int] = {}  # keyed by column count
    for line_number, line in lines.items():
        cells = [" ".join(cell.split()) for cell in _split_cells(line, delimiter)]
        while cells and not cells[-1]:
            cells.pop()
        if not cells or cells[0].startswith("# "):
            continue
        if len(cells) > 2 or not cells[0]:
            reason = f"there are {len(cells)} columns" if cells[0] else "the phrase is missing"
            raise InputError(f"{format_line_location(path, line_number)}: {reason}. {FORMAT_HINT}")
        first_line_numbers.setdefault(len(cells), line_number)
        if len(first_line_numbers) > 1:
            raise InputError(
                f"{format_line_location(path, first_line_numbers[1])}: the phrase has no class, "
                f"but line {first_line_numbers[2]} has one. {FORMAT_HINT}"
            )
        entries.append((cells[0], cells[1] if len(cells) == 2 else DEFAULT_CLASS))
    if problem := _diagnose_entries(entries):
        raise InputError(f"{path}: {problem}. {FORMAT_HINT}")
    return entries


def _diagnose_entries(entries: list[Entry]) -> str | None:
    """Describe a formatting error that would prevent all matches, or return None."""
    if not entries:
        return "the lexicon is empty"
    phrases, labels = map(set, zip(*entries, strict=True))
    if len(labels) >= 2 * len(phrases):
        return "there are far more classes than phrases, so the columns seem swapped"
    for separator in ",;|" if labels == {DEFAULT_CLASS} else "":
        if all(separator in phrase for phrase in phrases):
            return (
                f'every line has "{separator}" and none has a class, so the separator seems wrong'
            )
    return None


def _detect_delimiter(path: Path, lines: list[str]) -> str:
    """Return the file's delimiter. Spreadsheets also write .csv with tabs or semicolons."""
    if not has_suffix(path, ".csv"):
        return "\t"
    return next((separator for separator in "\t;" if all(separator in line for line in lines)), ",")


def _split_cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True))
    except csv.Error:  # the quotation marks are literal, not CSV quoting
        return line.split(delimiter)


def _normalize_phrase(phrase: str) -> str:
    """Return a key that is independent of tokenization: "St. Louis" becomes "St . Louis "."""
    return (
        " ".join(_TOKEN_PATTERN.findall(normalize_token(phrase).translate(_ASCII_PUNCTUATION)))
        + " "
    )


_normalize_word = lru_cache(2**16)(_normalize_phrase)
