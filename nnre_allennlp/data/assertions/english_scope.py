"""Decides whether an English sentence negates a pair of entities, or only asks about it.

A cue counts only in the clause that links the pair. What a noun phrase presupposes, as in
"Ada Okoro of Northwind did not call", is asserted whatever the clause says.
"""

import re
from typing import NamedTuple

from nnre_allennlp.common.document import Document, Entity

MAX_CONTEXT_LENGTH = 300
"""The characters examined on each side of a pair."""
MAX_CUE_DISTANCE = 7
"""The words between a negation and the entity that it governs."""


def _compile_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.IGNORECASE)


_AUXILIARY = "is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|might"
_NEGATION = _compile_words(
    r"not|never|no(?!\.)|neither|nor|cannot|\w*n['’]t|den(?:y|ies|ied|ying)|untrue|false(?:ly)?"
    r"|wrongly|(?:acquitted|cleared|innocent) of|(?:refus|fail|declin)(?:e|es|ed) to"
)
_PSEUDO_NEGATION = _compile_words(
    r"not (?:only|just|until|far)|no (?:doubt|secret|surprise|fewer|less|more than)"
    r"|(?:not|never|\w*n['’]t|no one|nobody) (?:den|doubt|disput|regret|stop|mean|intend)\w*"
)
_INDIRECT_QUESTION = _compile_words(r"whether|(?:ask|wonder|unclear|know|sure)\w*(?: \w+)? if")
_CLAUSE_BOUNDARY = re.compile(
    r"[,;:\"“”]|--|—|(?<![\w-])(?:but|because|although|though|while|whereas|when|after|before|since"
    rf"|until|why|how|where|who|which|(?<!have )(?:his|her|its|their)"
    rf"|and(?= (?:{_AUXILIARY}|\w+s|\w+ed|now)\b))\b"
)
_PARENTHETICAL = re.compile(r"\([^()]*\)|, ?[^,]*,(?! ?(?:not|never)\b)|(--|—).*?\1")
_NOUN_PHRASE_LINK = re.compile(
    r"(?:[,(].*|['’]s\b.*|(?:of|who|whose|which|based|headquartered)\b.*"
    r"|(?:in|at|from)(?: \w+ern)?|-?based"
    r"|(?:\w+ )?(?:spokes\w+|chair\w*|president|director|chief|executive|manager|officer|\w+ist"
    r"|leader|founder|minister|lawyer|engineer|employee|official|resident|native)|)",
    re.IGNORECASE,
)
_COPULA = re.compile(r"\b(?:is|are|was|were)(?: ?n['’]t)?(?: the)?$", re.IGNORECASE)
_PREDICATE_LINK = re.compile(r"(?:\w+ )?(?:in|at|from)")
_YES_NO_QUESTION = re.compile(
    rf"(?:^|[,:\"“] ?)(?:(?:so|but|and) )?(?:{_AUXILIARY})(?: ?n['’]t)?\b", re.IGNORECASE
)
_OPEN_QUESTION = _compile_words("why|when|how|where|what|who|which")
_REPORTED_CLAIM = _compile_words(r"(?:claim|report|rumou?r|allegation|stor[yi])e?s? that")
_REFUTATION = _compile_words("false|untrue|not true|unfounded|baseless|denied|wrong|incorrect")
_SENTENCE_END = re.compile(r"[?!]|(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)\.(?!\w)|\n\s*\n")
_ANY_CUE = re.compile(
    "|".join([r"\?", _NEGATION.pattern, _INDIRECT_QUESTION.pattern, _REFUTATION.pattern]),
    re.IGNORECASE,
)


class PairContext(NamedTuple):
    """The parts of a sentence around two entities. `terminator` is the mark that ends it."""

    before: str
    between: str
    after: str
    terminator: str


class EnglishScope:
    """The scope of the cues in `document`. A word within an entity is never a cue."""

    def __init__(self, document: Document) -> None:
        characters = list(document.text)
        for entity in document.entities:
            characters[entity.start : entity.end] = "X" * (entity.end - entity.start)
        self._text = "".join(characters)

    def get_context(self, first: Entity, second: Entity) -> PairContext | None:
        """Return the sentence around `first` and the later `second`, if it may have a cue."""
        before = self._text[max(first.start - MAX_CONTEXT_LENGTH, 0) : first.start]
        between = self._text[first.end : second.start]
        after = self._text[second.end : second.end + MAX_CONTEXT_LENGTH]
        end = _SENTENCE_END.search(after)
        terminator, after = (end[0], after[: end.start()]) if end else ("", after)
        parts = (_SENTENCE_END.split(before)[-1], between, after, terminator)
        if _SENTENCE_END.search(between) or not _ANY_CUE.search(" ".join(parts)):
            return None
        return PairContext(*(_PSEUDO_NEGATION.sub("", " ".join(part.split())) for part in parts))


def is_negated(context: PairContext) -> bool:
    """Return whether the pair in `context` is in the scope of a negation."""
    before = _get_last_clause(context.before)
    if _ends_with_negation(context.between):
        return True
    if re.search(r"(?:not|n['’]t|never)$", before) and re.match(r"(?:who|that) ", context.between):
        return True  # It was not A who hired B.
    if _is_noun_phrase(context):
        return False
    is_refuted = _REPORTED_CLAIM.search(before) and _REFUTATION.search(context.after)
    return bool(is_refuted) or _ends_with_negation(context.before)


def is_questioned(context: PairContext) -> bool:
    """Return whether the sentence in `context` only asks whether the pair is related."""
    if _INDIRECT_QUESTION.search(_get_last_clause(context.between)):
        return True
    is_yes_no = context.terminator == "?" and bool(
        _YES_NO_QUESTION.search(context.before) or not _OPEN_QUESTION.search(context.before)
    )
    is_predicate = _COPULA.search(context.before) and _PREDICATE_LINK.fullmatch(context.between)
    if is_yes_no and is_predicate and not context.after:
        return True  # Is A in B?
    is_asked = is_yes_no or _INDIRECT_QUESTION.search(_get_last_clause(context.before))
    return bool(is_asked) and not _is_noun_phrase(context)


def _ends_with_negation(text: str) -> bool:
    words = _get_last_clause(text).split()[-MAX_CUE_DISTANCE - 1 :]
    return bool(_NEGATION.search(" ".join(words)))


def _is_noun_phrase(context: PairContext) -> bool:
    return bool(_NOUN_PHRASE_LINK.fullmatch(_PARENTHETICAL.sub("", context.between).strip()))


def _get_last_clause(text: str) -> str:
    return _CLAUSE_BOUNDARY.split(_PARENTHETICAL.sub(" ", text))[-1].strip()
