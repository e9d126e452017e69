"""Splits a run of non-space characters into words, word parts or characters.

The rules see one letter per user-perceived character. So an accent stays with its letter, and the
splits do not depend on the Unicode normalization form.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from itertools import accumulate
from typing import cast

import regex
import spacy

from nnre_allennlp.common.document import Span
from nnre_allennlp.formats.parsing.tokens import TREEBANK_ESCAPES

WordSpans = tuple[tuple[int, int, str], ...]
"""The start, end and form of each word of a run."""

UNSPACED_LANGUAGES = {"bo", "ja", "km", "lo", "my", "th", "yue", "zh"}
EXTERNAL_TOKENIZER_LANGUAGES = {"ja", "ko", "th", "vi", "zh"}
MULTI_LANGUAGE = "xx"

CACHE_SIZE = 100_000
MAX_CACHED_LENGTH = 40
MAX_WORD_LENGTH = 200
"""spaCy's time is superlinear in the length of a run, so a longer run is split first."""

INVISIBLE = r"\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff"
ATTACHED = r"\u200d\p{Extended_Pictographic}|[\p{M}\p{Emoji_Modifier}\u1160-\u11ff\u200c\u200d]"
CHARACTER = regex.compile(rf"[{INVISIBLE}]|.(?:{ATTACHED}){{0,30}}")
STANDALONE = (
    r"\p{Extended_Pictographic}\p{Regional_Indicator}\ufffd[\p{Sentence_Terminal}--\p{ASCII}]"
)
SEGMENT = regex.compile(rf"(?V1)[{STANDALONE}]|[^{STANDALONE}{INVISIBLE}]{{1,{MAX_WORD_LENGTH}}}")
PART = re.compile(r"[^\W\d_]+|\d+|\S")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class WordSplitter:
    """Applies `rule` to runs of text, and caches the results for short ones."""

    def __init__(self, rule: Callable[[str], Iterable[Span]]) -> None:
        self._rule = rule
        self._split_cached = lru_cache(CACHE_SIZE)(self._apply_rule)

    def split(self, run: str) -> WordSpans:
        """Return the words of `run`."""
        return self._split_cached(run) if len(run) <= MAX_CACHED_LENGTH else self._apply_rule(run)

    def _apply_rule(self, run: str) -> WordSpans:
        if run.isascii():
            return tuple((start, end, run[start:end]) for start, end in self._rule(run))
        characters = CHARACTER.findall(LONE_SURROGATE.sub("\ufffd", run))
        offsets = [0, *accumulate(map(len, characters))]
        composed = [unicodedata.normalize("NFC", character) for character in characters]
        letters = "".join([character[0] for character in composed])
        return tuple(
            (offsets[start], offsets[end], "".join(composed[start:end]))
            for start, end in self._rule(letters)
        )


class SpacyRules:
    """spaCy's tokenizer for a language, which needs no download."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._load()

    def __call__(self, letters: str) -> Iterator[Span]:
        """Yield the span of each word in `letters`."""
        for segment in SEGMENT.finditer(letters):
            if segment[0].isalpha() and segment[0] not in self._tokenizer.rules:
                yield segment.span()  # the common case: no rule splits it, and spaCy is slow
                continue
            if len(self._tokenizer.vocab) > self._max_vocab_size:  # spaCy caches every word
                self._load()
            for token in self._tokenizer(segment[0]):
                start = segment.start() + token.idx
                yield start, start + len(token)

    def _load(self) -> None:
        self._tokenizer = cast("spacy.tokenizer.Tokenizer", spacy.blank(self._code).tokenizer)
        self._tokenizer.vocab.lex_attr_getters = {}  # unused attributes, such as word shapes
        self._max_vocab_size = len(self._tokenizer.vocab) + CACHE_SIZE


def split_into_parts(letters: str) -> Iterator[Span]:
    """Yield the spans in `letters` of letter runs, digit runs and other single characters."""
    return (part.span() for part in PART.finditer(letters))


def split_into_characters(letters: str) -> Iterator[Span]:
    """Yield the span of each character in `letters`."""
    return ((start, start + 1) for start in range(len(letters)))


@lru_cache(maxsize=8)
def get_word_splitter(language: str) -> WordSplitter:
    """Return the cached splitter for `language`, since its rules are slow to load."""
    code = get_primary_language(language)
    is_usable = _has_spacy_rules(code) and code not in EXTERNAL_TOKENIZER_LANGUAGES
    return WordSplitter(SpacyRules(code if is_usable else MULTI_LANGUAGE))


def get_primary_language(language: str) -> str:
    """Return the primary subtag of `language`, such as "pt" for "pt-BR"."""
    return re.split("[-_]", language.lower())[0]


def is_supported_language(language: str) -> bool:
    """Return whether `language` has tokenization rules of its own."""
    code = get_primary_language(language)
    return code in UNSPACED_LANGUAGES or _has_spacy_rules(code)


def normalize_token(token: str) -> str:
    """Return the form that a provided `token` would have as a word of raw text."""
    if token.isascii() and token.isprintable():
        return TREEBANK_ESCAPES.get(token, token)
    return unicodedata.normalize("NFC", " ".join(LONE_SURROGATE.sub("\ufffd", token).split()))


def _has_spacy_rules(code: str) -> bool:
    return find_spec(f"spacy.lang.{code}") is not None
