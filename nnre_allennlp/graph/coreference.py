"""Resolves surnames and defined abbreviations to full names within one document."""

import re
from collections import defaultdict
from collections.abc import Collection

from nnre_allennlp.common.document import Document
from nnre_allennlp.graph.names import SPOUSE_MARKER, Category, Name, parse_name

_GENERATION_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
_SURNAME_PARTICLES = {"van", "von", "de", "der", "den", "del", "da", "di", "la", "le", "al", "bin"}
_PARENTHESIS = re.compile(r"""\s{0,3}\(\s?(?:the )?["“]?([^()"“”]{2,120}?)["”]?\s?\)""")
_MAX_ABBREVIATION_LENGTH = 12
_MAX_NAMES_PER_SURNAME = 50
"""Comparison is quadratic, and a surname with more names than this is ambiguous anyway."""


def resolve_names(document: Document, categories: list[Category]) -> list[Name]:
    """Return the fullest unambiguous name of each entity.

    Args:
        document: The document whose entities are resolved.
        categories: The category of each entity.
    """
    texts = [document.text_of(entity) for entity in document.entities]
    if "(" in document.text:
        texts = _expand_abbreviations(document, texts)
    names = list(map(parse_name, texts, categories, strict=True))

    is_person = [category is Category.PERSON for category in categories]
    full_names = _resolve_surnames({name for i, name in enumerate(names) if is_person[i]})
    if not full_names:
        return names
    for relation in document.relations:
        # The arguments of "Holt hired James Holt" are two people.
        head, tail = names[relation.head], names[relation.tail]
        if full_names.get(head, head).key == full_names.get(tail, tail).key:
            full_names.pop(head, None)
            full_names.pop(tail, None)
    return [full_names.get(name, name) if is_person[i] else name for i, name in enumerate(names)]


def _expand_abbreviations(document: Document, texts: list[str]) -> list[str]:
    """Replace each abbreviation that has one definition, "long (short)" or "short (long)"."""
    definitions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for entity, text in zip(document.entities, texts, strict=True):
        # The parenthesis follows the entity or is its last part.
        outside = text.partition("(")[0].rstrip()
        match = _PARENTHESIS.match(document.text, entity.start + len(outside))
        if match is None or match.end() < entity.end:
            continue
        short_form, long_form = sorted([outside, match[1]], key=len)
        if _is_abbreviation(short_form, long_form):
            for form in {short_form, text} - {long_form}:
                definitions[form.replace(".", "")][long_form.casefold()] = long_form
    expansions = {
        form: long_forms.popitem()[1]
        for form, long_forms in definitions.items()
        if len(long_forms) == 1
    }
    return [expansions.get(text.replace(".", ""), text) for text in texts]


def _is_abbreviation(short_form: str, long_form: str) -> bool:
    """Return whether both start alike and `long_form` has the letters of `short_form` in order."""
    if len(short_form) > _MAX_ABBREVIATION_LENGTH or sum(map(str.isupper, short_form)) < 2:
        return False
    letters = [letter for letter in short_form.casefold() if letter.isalnum()]
    long_form = long_form.casefold().removeprefix("the ")
    remaining = iter(long_form)
    return long_form.startswith(letters[0]) and all(letter in remaining for letter in letters)


def _resolve_surnames(names: Collection[Name]) -> dict[Name, Name]:
    """Map each name such as "Ms. Okoro" or "A. Okoro" to the one full name that it can denote."""
    all_words = " ".join([name.key for name in names]).split()
    if len(set(all_words)) == len(all_words):  # No two names share a word.
        return {}
    families: defaultdict[str, dict[Name, list[str]]] = defaultdict(dict)
    for name in names:
        words = name.key.split() or [""]
        if len(words) > 1 and words[-1] in _GENERATION_SUFFIXES:
            words.pop()
        given_names = [word for word in words[:-1] if word not in _SURNAME_PARTICLES]
        families[words[-1]][name] = [word for word in given_names if word != SPOUSE_MARKER]

    full_names: dict[Name, Name] = {}
    for family in families.values():
        if not 1 < len(family) <= _MAX_NAMES_PER_SURNAME:
            continue
        # Names with initials come first, since an unresolved one is a candidate for a surname.
        for name in sorted(family, key=lambda name: not family[name]):
            candidates = [
                other
                for other in family
                if other not in full_names and _is_short_form(family[name], family[other])
            ]
            if full_name := _select_full_name(name, candidates, family):
                full_names[name] = full_name
    return full_names


def _is_short_form(given_names: list[str], other_given_names: list[str]) -> bool:
    if not given_names:
        return bool(other_given_names)
    initials = [word[0] for word in other_given_names]
    return initials != other_given_names and given_names == initials[: len(given_names)]


def _select_full_name(name: Name, candidates: list[Name], family: Collection[Name]) -> Name | None:
    if name.key.rpartition(" ")[2] in _GENERATION_SUFFIXES:
        candidates = [other for other in candidates if other.key[-3:] == name.key[-3:]]
    genders = {other.gender for other in family} - {""}
    if len(genders) > 1 or name.key.startswith(f"{SPOUSE_MARKER} "):
        # Only a title on the full name shows which member of the family it denotes.
        excluded_keys = {other.key for other in candidates if other.gender not in {"", name.gender}}
        candidates = [other for other in candidates if other.key not in excluded_keys]
        if not name.gender or all(other.gender != name.gender for other in candidates):
            return None
    if len({other.key for other in candidates}) != 1:
        return None
    return min(candidates, key=lambda other: (other.gender != name.gender, other))
