"""Normalizes the spelling of a name: case, punctuation, titles and company suffixes."""

import unicodedata
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import regex

_GENDER_BY_TITLE = {
    **dict.fromkeys(["mr", "sir", "lord", "herr", "monsieur", "señor"], "male"),
    **dict.fromkeys(["ms", "mrs", "miss", "dame", "lady", "frau", "mme", "señora"], "female"),
}
ABBREVIATED_TITLES = {
    *("mr", "ms", "mrs", "mx", "dr", "prof", "rev", "hon", "sen", "rep", "gov"),
    *("gen", "col", "maj", "capt", "lt", "sgt", "adm"),
}
_TITLES = {
    *_GENDER_BY_TITLE,
    *ABBREVIATED_TITLES,
    *("doctor", "professor", "reverend", "president", "vice", "prime", "minister", "senator"),
    *("officer", "detective", "inspector", "chancellor", "secretary", "ambassador"),
    *("governor", "mayor", "judge", "general", "colonel", "captain", "lieutenant", "sergeant"),
}
SPOUSE_MARKER = "mrs"
"""Stays in the key of "Mrs. Holt", who is usually not the "Holt" of the same text."""
_SPOUSE_TITLES = {"mrs", "lady"}
_COMPANY_SUFFIXES = {"ltd", "inc", "incorporated", "corp", "llc", "llp", "plc", "gmbh", "pty"}
# Under other labels these can be part of the name, as in "Aurora, CO".
_ORGANIZATION_SUFFIXES = {
    *_COMPANY_SUFFIXES,
    *("limited", "corporation", "company", "co", "ag", "sa", "nv", "bv", "ab", "oy", "srl", "lp"),
}
_PERSON_LABELS = {"per", "pers", "person", "persons", "peop", "people", "employee", "author"}
_ORGANIZATION_LABELS = {"org", "organization", "organisation", "company", "employer"}

# Punctuation separates words, except where it has a value: "3.5", "-5", "5%", "C#".
_WORD = regex.compile(r"(?:[^\p{P}\s]|[#%]|(?<=\d)[.,:/-](?=\d)|(?<!\S)[-.](?=\d))+")
_IGNORED = regex.compile(r"['’\p{Cf}]")
_DOTTED_SUFFIX = regex.compile(r"(?<=[ ,])(?:\pL\.){1,3}\pL\.?$")
_STRAY_PUNCTUATION = regex.compile(r"(?r)(?:\w{5}\.|[,;:])$")
_OPTIONAL_SPACE = regex.compile(r"(?<!\d) | (?!\d)")


class Category(IntEnum):
    """Selects the normalization rules of an entity label."""

    PERSON = auto()
    ORGANIZATION = auto()
    OTHER = auto()


class Name(NamedTuple):
    """A parsed name.

    Attributes:
        spelling: The name as written, with whitespace collapsed.
        key: The normalized form that all spellings of the name share.
        gender: "male" or "female" if a title implies one, else "".
        has_affix: Whether `spelling` has a personal title, a possessive or stray punctuation.
    """

    spelling: str
    key: str
    gender: str = ""
    has_affix: bool = False


@lru_cache(maxsize=1024)
def get_category(label: str) -> Category:
    """Return the category that the entity label `label` conventionally denotes."""
    if label.casefold() in _PERSON_LABELS:
        return Category.PERSON
    return Category.ORGANIZATION if label.casefold() in _ORGANIZATION_LABELS else Category.OTHER


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text`, without punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    if folded.isascii() and folded.replace(" ", "").isalnum():  # the common case, much faster
        return folded.split()
    return _WORD.findall(_IGNORED.sub("", folded)) or [folded]


def join_words(words: list[str]) -> str:
    """Concatenate `words`, so that "Wal-Mart" equals "Walmart". Numbers stay separated."""
    return _OPTIONAL_SPACE.sub("", " ".join(words))


@lru_cache(maxsize=2**16)
def parse_name(text: str, category: Category) -> Name:
    """Parse the entity text `text` with the rules of `category`."""
    spelling = " ".join(text.split())
    if category is Category.PERSON:
        return _parse_person(spelling)
    words = split_words(_DOTTED_SUFFIX.sub(lambda match: match[0].replace(".", ""), spelling))
    suffixes = _ORGANIZATION_SUFFIXES if category is Category.ORGANIZATION else _COMPANY_SUFFIXES
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and words[-1] in suffixes:
        words.pop()
    key = join_words([word for word in words if word != "and"] or words)
    return Name(spelling, key, has_affix=bool(_STRAY_PUNCTUATION.search(spelling)))


def _parse_person(spelling: str) -> Name:
    is_possessive = spelling.endswith(("'s", "’s"))
    words = split_words(spelling[:-2] if is_possessive else spelling)
    titles = []
    while len(words) > 1 and words[0] in _TITLES:
        titles.append(words.pop(0))
    gender = next((_GENDER_BY_TITLE[title] for title in titles if title in _GENDER_BY_TITLE), "")
    if len(words) == 1 and _SPOUSE_TITLES.intersection(titles):
        words.insert(0, SPOUSE_MARKER)
    return Name(
        spelling,
        " ".join(words),
        gender,
        bool(titles) or is_possessive or spelling.endswith((".", ",")),
    )
