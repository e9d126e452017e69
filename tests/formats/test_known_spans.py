import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from nnre_allennlp import Document, Entity, InputError, Relation
from nnre_allennlp.common.document import KNOWN_SPANS_KEY, merge_spans, overlaps_any
from nnre_allennlp.data.corpus.partial_annotation import lacks_negative_words
from nnre_allennlp.data.corpus.statistics import CorpusStatistics
from nnre_allennlp.data.layout import LayoutSettings, learn_layout
from nnre_allennlp.evaluation.matching import match_entities, match_relations
from nnre_allennlp.formats import write_documents
from tests.support.documents import QUICK_SETTINGS, parse_markup
from tests.support.small_models import FIXTURES

TEXT = "Ada met Bo in Oslo."
ADA, BO, OSLO = Entity(0, 3, "P"), Entity(8, 10, "P"), Entity(14, 18, "L")
spans = st.builds(lambda start, size: (start, start + size), st.integers(0, 20), st.integers(1, 5))


def build_partial_document():
    return Document(TEXT, [ADA, BO], [Relation(0, 1, "met")], extra={KNOWN_SPANS_KEY: []})


def build_answer(view, entities, answer="accept"):
    rows = [{"start": e.start, "end": e.end, "label": e.label} for e in entities]
    return {"text": TEXT, "_input_hash": 1, "_view_id": view, "answer": answer, "spans": rows}


@QUICK_SETTINGS
@given(st.lists(spans), spans)
def test_overlaps_any_matches_character_sets(known_spans, span):
    characters = {index for known_span in known_spans for index in range(*known_span)}
    assert overlaps_any(merge_spans(known_spans), *span) == bool(characters & set(range(*span)))


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([("ner", [ADA]), ("ner", [BO], "reject"), ("ner", [OSLO])], [(0, 3), (14, 18)]),
        ([("ner_manual", [ADA]), ("ner", [BO])], None),
        ([("ner", [BO]), ("ner_manual", [ADA])], None),
        ([("ner", [BO]), ("ner_manual", [ADA], "ignore")], [(8, 10)]),
        ([("ner", [])], None),
    ],
)
def test_prodigy_binary_answers_leave_other_words_unknown(read, write, answers, expected):
    (document,) = read(write("a.jsonl", [build_answer(*answer) for answer in answers]))
    assert document.get_known_spans() == expected


def test_docbin_missing_tags_are_unknown(read, tmp_path):
    doc = spacy.blank("en")(TEXT)
    doc.set_ents([doc.char_span(0, 3, "P")], outside=[doc[1:2]], default="missing")
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert read(tmp_path / "a.spacy")[0].get_known_spans() == [(0, 8)]


def test_known_spans_round_trip_through_records_only(read, report, tmp_path):
    (document,) = read(FIXTURES / "exports" / "marked-pairs" / "tacred.json")
    assert document.get_known_spans() == [(0, 9), (17, 23), (27, 33)]
    write_documents([document], tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == [document]
    write_documents([document], tmp_path / "b.jsonl", "doccano", report=report)
    assert read(tmp_path / "b.jsonl")[0].get_known_spans() is None
    assert any("unknown pairs or words" in line for line in report.lines())


@pytest.mark.parametrize("rows", ["all", [0, 3], [[0]], [[0, "3"]], [[3, 0]], [[0, 99]]])
def test_record_rejects_invalid_known_spans(read, write, rows):
    with pytest.raises(InputError, match=f"line 1.*{KNOWN_SPANS_KEY}"):
        read(write("a.jsonl", [{"text": TEXT, "entities": [], KNOWN_SPANS_KEY: rows}]))


def test_prediction_outside_known_spans_is_not_scored():
    too_long = Entity(4, 10, "P")
    relations = [Relation(0, 1, "met"), Relation(0, 2, "in")]
    gold, predicted = build_partial_document(), Document(TEXT, [ADA, too_long, OSLO], relations)
    assert match_entities(gold, predicted).predicted == {(0, 3, "P"), (4, 10, "P")}
    assert [key.label for key in match_relations(gold, predicted, ()).predicted] == ["met"]


def test_unknown_words_are_relative_to_each_passage():
    document = parse_markup("[Ada|P] left. Then [Bo|P] came.")
    document.extra[KNOWN_SPANS_KEY] = [[4, 8]]
    passages = learn_layout([document], LayoutSettings()).split_document(document)
    assert [gold.unknown_words for gold in passages.build_gold_annotations()] == [{2}, {0, 2, 3}]
    assert passages.build_document(passages.build_gold_annotations()[0], ()).extra == {}


@pytest.mark.parametrize(("complete_count", "stays_unknown"), [(0, False), (1, False), (2, True)])
def test_unknown_words_need_enough_known_negatives(complete_count, stays_unknown):
    documents = [build_partial_document(), *[Document(TEXT, [ADA, BO])] * complete_count]
    documents += [build_partial_document()]
    assert lacks_negative_words(documents) != stays_unknown
    layout = learn_layout(documents, LayoutSettings())
    warnings = CorpusStatistics.from_documents(layout, documents, None).find_warnings()
    assert any("train as non-entities" in warning for warning in warnings) != stays_unknown
