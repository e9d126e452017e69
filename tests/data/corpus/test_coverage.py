import time
from dataclasses import replace
from pathlib import Path

import pytest

from nnre_allennlp.common.document import Document, Entity, Relation
from nnre_allennlp.data.corpus import coverage
from nnre_allennlp.data.corpus.coverage import Coverage
from nnre_allennlp.data.layout import LayoutSettings, learn_layout
from nnre_allennlp.formats import read_documents
from tests.support.documents import build_relation_document, parse_markup

FIXTURES = Path(__file__).parents[3] / "fixtures"
WORKS_FOR = (0, "works_for", 1)


def losses(documents, train=None, **settings):
    actual = Coverage.from_documents(
        documents, learn_layout(train or documents, LayoutSettings(**settings))
    )
    return actual.entities.misses, actual.relations.misses


@pytest.mark.parametrize(("name", "symmetric"), [("train", []), ("tangled", ["partners_with"])])
def test_coverage_of_fixtures_is_complete(name, symmetric):
    documents = list(read_documents(FIXTURES / f"{name}.jsonl"))
    assert losses(documents, symmetric=symmetric) == ({}, {})


@pytest.mark.parametrize(
    ("markup", "relations", "entity_reason", "relation_reason"),
    [
        ("[Ada|Robot] and [Bo|Company]", [WORKS_FOR], "UNKNOWN_LABEL", "ARGUMENT_MISSED"),
        ("[Ada|Person]s", [], "INSIDE_A_WORD", None),
        ("[Wham! The Firm|Company]", [], "LONGER_THAN_A_PASSAGE", None),
        ("[[Ada|Person] and Sons|Company]", [], "TOO_DEEP", None),
        ("[Ada|Person] sued [Bo|Company]", [(0, "sued", 1)], None, "UNKNOWN_LABEL"),
        ("[Ada|Person]", [(0, "works_for", 0)], None, "SELF_RELATION"),
        ("[Ada|Person] left. [Bo|Company] won.", [WORKS_FOR], None, "TOO_FAR_APART"),
        ("[Ada|Person] and [Bo|Person]", [WORKS_FOR], None, "OUTSIDE_THE_SCHEMA"),
        ("[Ada|Person] [Bo|Company]", [WORKS_FOR, (0, "owns", 1)], None, "UNKNOWN_COMBINATION"),
    ],
)
def test_coverage_reports_reason_of_each_miss(markup, relations, entity_reason, relation_reason):
    reasons = entity_reason, relation_reason
    expected = tuple({getattr(coverage, reason): 1} if reason else {} for reason in reasons)
    assert (
        losses(
            [parse_markup(markup, *relations)],
            [build_relation_document(), build_relation_document(label="owns")],
        )
        == expected
    )


def test_coverage_counts_duplicates_once_with_example():
    document = parse_markup("[Ada|Person] met [Bo|Person]b.", (0, "met", 1), (1, "met", 0))
    document = replace(document, entities=document.entities * 2, location="a.jsonl, line 3")
    layout = learn_layout([document], LayoutSettings(symmetric=["met"], grain="words"))
    actual = Coverage.from_documents([document], layout)
    assert (actual.entities.gold, actual.entities.max_recall, actual.relations.gold) == (2, 0.5, 1)
    assert actual.entities.examples == {coverage.INSIDE_A_WORD: "a.jsonl, line 3: 'Bo'"}


@pytest.mark.parametrize(
    ("unit", "count"),
    [
        ("Ada met Bo in Oslo. ", 2_000),
        ("Ada met Bo in Oslo ", 4_000),
        ("Ada Okoro, ", 2_000),
        ("Ada,Bo/Cy+", 2_000),
    ],
    ids=["many sentences", "no full stop", "a list of names", "no spaces"],
)
def test_coverage_of_long_document_is_complete(unit, count):
    def seconds(repeats):
        entities = [Entity(n * len(unit), n * len(unit) + 3, "Person") for n in range(repeats)]
        relations = [Relation(n, n + 1, "met") for n in range(0, repeats - 1, 2)]
        start = time.process_time()
        assert losses([Document(unit * repeats, entities, relations)]) == ({}, {})
        return time.process_time() - start

    assert seconds(count) < 40 * seconds(count // 10) + 0.5
