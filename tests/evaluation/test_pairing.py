import pytest

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.evaluation.pairing import pair_documents


def documents(name, texts, ids=None):
    return [
        Document(text, id=ids and ids[i], location=f"{name}, line {i + 1}")
        for i, text in enumerate(texts)
    ]


def error(id=None):
    extra = {"error": "not JSON", "input": "{"}
    return Document("", annotated=AnnotationLevel.NOTHING, id=id, extra=extra)


def get_order(gold, predicted):
    positions = {id(document): i for i, document in enumerate(predicted)}
    return [positions.get(id(document)) for _, document in pair_documents(gold, predicted)]


@pytest.mark.parametrize(
    ("gold_ids", "predicted_ids", "order"),
    [
        (["x", "y"], ["y", "x"], [1, 0]),
        ([0, 1], ["1", "0"], [1, 0]),
        ([["x"], ["y"]], [["y"], ["x"]], [1, 0]),
        (["x", "y"], ["z", "y", "x"], [2, 1]),
        (["x", "x"], ["y", "x"], [0, 1]),
        (["x", "y"], [None, "x"], [0, 1]),
        ([None, None], [None, None], [0, 1]),
    ],
)
def test_pair_documents_uses_unique_ids_or_order(gold_ids, predicted_ids, order):
    gold, predicted = (documents("", "a" * len(ids), ids) for ids in (gold_ids, predicted_ids))
    assert get_order(gold, predicted) == order


def test_pair_documents_pairs_error_records():
    predicted = [Document("c", id=3), error(), error(id=1)]
    assert get_order(documents("gold", "abc", [1, 2, 3]), predicted) == [2, 1, 0]
    assert get_order(documents("gold", "ab"), [error(), Document("b")]) == [0, 1]


def test_pair_documents_needs_no_prediction_for_unannotated_gold():
    gold = [Document("a", annotated=AnnotationLevel.NOTHING, id=1), Document("b", id=2)]
    assert get_order(gold, [Document("b", id=2)]) == [None, 0]


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (("ab", [1, 2]), ("a", [1]), "gold, line 2: no prediction has this document's id, 2"),
        (("ab",), ("abc",), "found, line 3: .* the gold has 2 and the predictions have 3"),
        ((["Ada"],), (["Ada "],), r"found, line 1: the text differs .*gold, line 1\) at offset 3"),
    ],
)
def test_pair_documents_reports_location_of_mismatch(gold, predicted, message):
    with pytest.raises(InputError, match=message):
        pair_documents(documents("gold", *gold), documents("found", *predicted))
