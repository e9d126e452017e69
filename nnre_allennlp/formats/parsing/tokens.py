"""Converts between words, token indices and character offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from nnre_allennlp.common.document import Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.json_fields import format_value

TREEBANK_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
}
"""The Penn Treebank's escaped tokens, and their characters in raw text."""


def is_string_list(value: object) -> bool:
    """Return whether `value` is a list of strings."""
    return isinstance(value, list) and set(map(type, value)) <= {str}


def join_words(words: Sequence[str]) -> tuple[str, list[Span]]:
    """Return `words` joined by spaces, and the span of each. Non-strings raise InputError."""
    if not is_string_list(words):
        raise InputError(f"tokens must be a list of strings, not {format_value(words)}.")
    tokens, start = [], 0
    for word in words:
        end = start + len(word)
        tokens.append((start, end))
        start = end + 1
    return " ".join(words), tokens


def locate_words(words: Sequence[str], text: str) -> list[Span]:
    """Return the span of each of `words` in `text`, or raise InputError if one is missing."""
    if text == " ".join(words):
        return join_words(words)[1]
    tokens, end = [], 0
    for index, word in enumerate(words):
        start = text.find(word, end)
        if start < 0:
            raise InputError(
                f"token {index}, {format_value(word)}, is not in the text after character {end}. "
                "Write the tokens as in the text, or provide only one of the two."
            )
        end = start + len(word)
        tokens.append((start, end))
    return tokens


def to_character_span(tokens: Sequence[Span], first: int, stop: int) -> Span:
    """Return the character span of `tokens[first:stop]`, or raise InputError if it is invalid."""
    if not 0 <= first < stop <= len(tokens):
        raise InputError(
            f"an entity runs from token {first} to token {stop - 1} inclusive, "
            f"but the text has {len(tokens)} tokens, counted from 0."
        )
    return tokens[first][0], tokens[stop - 1][1]


def to_token_span(tokens: Sequence[Span], start: int, end: int) -> Span:
    """Return the range of the `tokens` that overlap the characters from `start` to `end`."""
    return (
        bisect_right(tokens, start, key=itemgetter(1)),
        bisect_left(tokens, end, key=itemgetter(0)),
    )
