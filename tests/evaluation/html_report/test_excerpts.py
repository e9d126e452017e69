from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Relation
from nnre_allennlp.evaluation.html_report.excerpts import EXCERPT_LENGTH, split_into_excerpts
from nnre_allennlp.evaluation.scores import Scores
from tests.support.strategies import QUICK_SETTINGS, document_pairs


def slice_as_javascript(text, start, end):
    return text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")


@QUICK_SETTINGS
@given(st.text("a😀 .\nש", min_size=1, max_size=8), st.integers(1, 500), st.data())
def test_excerpts_concatenate_to_text_and_entities(motif, repeats, data):
    text = motif * repeats
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    document = Document(text, [Entity(start, end, "A")])

    excerpts = split_into_excerpts(document, document, ())

    assert "".join(excerpt["text"] for excerpt in excerpts) == text
    assert all(0 < len(excerpt["text"]) <= EXCERPT_LENGTH for excerpt in excerpts)
    fragments = [(e["text"], fragment) for e in excerpts for fragment in e["entities"]]
    assert (
        "".join(slice_as_javascript(t, p["start"], p["end"]) for t, p in fragments)
        == text[start:end]
    )
    assert [fragment["continued"] for _, fragment in fragments] == [False] + [True] * (
        len(fragments) - 1
    )


@QUICK_SETTINGS
@given(document_pairs())
def test_excerpts_marks_match_scores(pair):
    [excerpt] = split_into_excerpts(*pair, ["near"])
    scores = Scores.of([pair], ["near"])
    for kind in ("entities", "relations"):
        outcomes = Counter(mark["outcome"] for mark in excerpt[kind])
        total = getattr(scores, kind).total
        assert outcomes["correct"] == total.correct
        assert outcomes["false_negative"] == total.gold - total.correct
        assert outcomes["false_positive"] == total.predicted - total.correct


def test_excerpts_show_relation_at_both_arguments():
    text = "Ada " + "word " * 500 + "Oslo"
    entities = [Entity(0, 3, "Person"), Entity(len(text) - 4, len(text), "Place")]
    predicted = Document(text, entities, [Relation(0, 1, "in")])
    gold = Document(text, entities, annotated=AnnotationLevel.ENTITIES)
    outcomes = [
        [r["outcome"] for r in e["relations"]] for e in split_into_excerpts(gold, predicted, ())
    ]
    assert outcomes == [["unscored"], [], ["unscored"]]
