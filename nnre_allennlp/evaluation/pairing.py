"""Pairs each gold document with its prediction."""

from collections.abc import Sequence
from itertools import zip_longest

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.evaluation.matching import DocumentPair
from nnre_allennlp.formats.records import is_error


def pair_documents(gold: Sequence[Document], predicted: Sequence[Document]) -> list[DocumentPair]:
    """Pair documents by id if both sides have unique ids, and otherwise by order.

    Args:
        gold: The gold documents.
        predicted: The predictions. An error record is empty, so its gold counts as missed.

    Returns:
        One pair per gold document.

    Raises:
        InputError: If a gold document has no prediction, or the texts of a pair differ.
    """
    # An unparsable line gives an error record without an id.
    errors_without_id = [d for d in predicted if d.id is None and is_error(d)]
    identified = [d for d in predicted if d.id is not None or not is_error(d)]
    if _has_unique_ids(gold) and _has_unique_ids(identified):
        pairs = _pair_by_id(gold, identified, errors_without_id)
    else:
        pairs = _pair_by_order(gold, predicted)
    for pair in pairs:
        _check_texts(*pair)
    return pairs


def _has_unique_ids(documents: Sequence[Document]) -> bool:
    # As strings, because a format that keeps ids in file names turns 7 into "7".
    ids = {str(document.id) for document in documents if document.id is not None}
    return len(ids) == len(documents)


def _pair_by_id(
    gold: Sequence[Document], predicted: Sequence[Document], errors_without_id: Sequence[Document]
) -> list[DocumentPair]:
    by_id = {str(document.id): document for document in predicted}
    remaining_errors = iter(errors_without_id)
    pairs = []
    for document in gold:
        prediction = by_id.get(str(document.id))
        if prediction is None and document.annotated is AnnotationLevel.NOTHING:
            prediction = Document(document.text)
        prediction = prediction or next(remaining_errors, None)
        if prediction is None:
            raise InputError(
                f"{document.location}: no prediction has this document's id, {document.id!r}.\n"
                "Predict the whole gold file, and keep its ids."
            )
        pairs.append((document, prediction))
    return pairs


def _pair_by_order(gold: Sequence[Document], predicted: Sequence[Document]) -> list[DocumentPair]:
    if len(gold) != len(predicted):
        shorter, longer = sorted([gold, predicted], key=len)
        raise InputError(
            f"{longer[len(shorter)].location}: nothing to pair this document with, as the gold has "
            f"{len(gold)} and the predictions have {len(predicted)}.\n"
            "Without unique ids, documents pair by order. Predict the whole gold file, or give "
            'every document its own "id".'
        )
    return list(zip(gold, predicted, strict=True))


def _check_texts(gold: Document, predicted: Document) -> None:
    if gold.text == predicted.text or is_error(gold) or is_error(predicted):
        return
    characters = zip_longest(gold.text, predicted.text)
    offset = next(i for i, (expected, actual) in enumerate(characters) if expected != actual)
    excerpt = slice(max(0, offset - 15), offset + 25)
    raise InputError(
        f"{predicted.location}: the text differs from its gold's ({gold.location}) "
        f"at offset {offset}: "
        f"{predicted.text[excerpt]!r} against {gold.text[excerpt]!r}.\n"
        "Offsets compare only in the same text. Predict the gold file itself, and keep its order "
        "or its ids."
    )
