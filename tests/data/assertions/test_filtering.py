import json

import pytest

from nnre_allennlp.common.document import Document, Entity, Relation
from nnre_allennlp.data.assertions.filtering import (
    AssertionFilter,
    Context,
    classify_relations,
    learn_assertion_filter,
)
from nnre_allennlp.data.layout import Layout, LayoutSettings, learn_layout
from tests.support.documents import build_relation_document, parse_markup
from tests.support.small_models import FIXTURES, read_records

ASSERTED = build_relation_document()


def build_negated_document(label="works_for"):
    return parse_markup("[Ada|Person] never joined [Northwind|Company].", (0, label, 1))


@pytest.mark.parametrize("case", read_records(FIXTURES / "assertions" / "tuning.jsonl"))
def test_classification_matches_labelled_case(case):
    text, (head, label, tail) = case["text"], case["triple"]
    names = [head, tail]
    if case["kind"] == "listed" and "\n" not in text:  # A series needs all of its members.
        names += [n for n in text.strip(".").replace(",", "").split()[1:] if n.istitle()]
    spans = dict.fromkeys((text.index(name), text.index(name) + len(name)) for name in names)
    document = Document(text, [Entity(*span, "Name") for span in spans], [Relation(0, 1, label)])
    assert (classify_relations(document, "en") == [None]) == (case["kind"] == "asserted")


def test_cue_within_entity_or_other_language_is_ignored():
    document = parse_markup("[Ada|Person] left [No Doubt|Band] for [Muse|Band].", (0, "joined", 2))
    assert classify_relations(document, "en") == [None]
    document = parse_markup("[Ada|Person] trabalha no [Banco Sul|Company].", (0, "works_for", 1))
    assert classify_relations(document, "pt") == [None]


@pytest.mark.parametrize(
    ("label", "negated_count", "is_kept"),
    [("works_for", 0, False), ("works_for", 1, False), ("works_for", 2, True), ("notAt", 0, True)],
)
def test_annotations_decide_whether_negated_pair_is_kept(label, negated_count, is_kept):
    negated = build_negated_document(label)
    corpus = [build_relation_document(label=label)] * 20 + [negated] * negated_count
    assert bool(learn_assertion_filter(corpus, "en").filter_relations(negated).relations) == is_kept


def test_punctuation_entity_is_removed_unless_annotated():
    document = parse_markup("[--|Person] [Ada|Person] [Acme|Company]", (0, "at", 2), (1, "at", 2))
    filtered = learn_assertion_filter([ASSERTED], "en").filter_entities(document)
    assert (len(filtered.entities), list(filtered.triples())) == (2, [("Ada", "at", "Acme")])
    assert learn_assertion_filter([document], "en").filter_entities(document) == document


def test_layout_stores_filter_and_warm_start_keeps_exemptions():
    layout = learn_layout([build_negated_document()], LayoutSettings())
    expected = AssertionFilter("en", frozenset({("works_for", Context.NEGATED)}))
    assert Layout.from_json(layout.to_json()).assertion_filter == expected
    assert learn_layout([ASSERTED], LayoutSettings(), layout).assertion_filter == expected
    stored = json.loads(layout.to_json())
    del stored["assertions"]
    assert Layout.from_json(json.dumps(stored)).assertion_filter is None
