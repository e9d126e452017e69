import pytest
from hypothesis import given

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Relation
from nnre_allennlp.evaluation.scores import Scores, label_table
from tests.support.strategies import QUICK_SETTINGS, corpora

TEXT = "Ada met Bo in Oslo"
ADA, BO, OSLO = Entity(0, 3, "Person"), Entity(8, 10, "Person"), Entity(14, 18, "Place")


def compute_oracle_counts(items_of_each_pair, same):
    """Precision, recall and F1 from a test of sameness alone, with no sets and no keys."""

    def distinct(items):
        return [x for i, x in enumerate(items) if not any(same(x, y) for y in items[:i])]

    hits = expected_item = actual = 0
    for gold, predicted in items_of_each_pair:
        expected_item += len(distinct(gold))
        actual += len(distinct(predicted))
        hits += sum(any(same(x, y) for y in gold) for x in distinct(predicted))
    if not hits:
        return 0, 0, 0
    return hits / actual, hits / expected_item, 2 / (actual / hits + expected_item / hits)


def is_same_span(a, b):
    return (a.start, a.end) == (b.start, b.end)


def is_same_entity(a, b):
    return is_same_span(a, b) and a.label == b.label


def is_same_relation(same_argument):
    def same(a, b):
        forwards = same_argument(a[0], b[0]) and same_argument(a[1], b[1])
        backwards = same_argument(a[0], b[1]) and same_argument(a[1], b[0])
        return a[2] == b[2] and (forwards or (backwards and a[2] == "near"))

    return same


def spell_features(document):
    return [
        (document.entities[r.head], document.entities[r.tail], r.label) for r in document.relations
    ]


@QUICK_SETTINGS
@given(corpora)
def test_scores_match_pairwise_oracle(pairs):
    entities = [
        (g.entities, p.entities) for g, p in pairs if g.annotated != AnnotationLevel.NOTHING
    ]
    relations = [
        (spell_features(g), spell_features(p))
        for g, p in pairs
        if g.annotated == AnnotationLevel.ALL
    ]
    expected = {
        "relation_boundaries_f1": compute_oracle_counts(relations, is_same_relation(is_same_span))[
            2
        ]
    }
    for kind, items, same, label_of in [
        ("entity", entities, is_same_entity, lambda entity: entity.label),
        ("relation", relations, is_same_relation(is_same_entity), lambda relation: relation[2]),
    ]:
        names = [f"{kind}_precision", f"{kind}_recall", f"{kind}_f1"]
        expected.update(zip(names, compute_oracle_counts(items, same), strict=True))
        for label in {label_of(x) for pair in items for side in pair for x in side}:
            only = [[[x for x in side if label_of(x) == label] for side in pair] for pair in items]
            expected[f"{kind}_f1/{label}"] = compute_oracle_counts(only, same)[2]

    assert Scores.of(pairs, symmetric=["near"]).metrics() == pytest.approx(expected)


@pytest.mark.parametrize(("symmetric", "f1"), [([], 0), (["met"], 1)])
def test_scores_respect_direction_unless_symmetric(symmetric, f1):
    gold = Document(TEXT, [ADA, BO], [Relation(0, 1, "met")])
    predicted = Document(TEXT, [ADA, BO], [Relation(1, 0, "met")])
    assert Scores.of([(gold, predicted)], symmetric).metrics()["relation_f1"] == f1


def test_scores_are_zero_without_documents():
    assert list(Scores().metrics(per_label=False).values()) == [0] * 7


def test_scores_penalize_wrong_argument_label_only_when_strict():
    gold = Document(TEXT, [ADA, OSLO], [Relation(0, 1, "in")])
    predicted = Document(TEXT, [ADA, Entity(14, 18, "Person")], [Relation(0, 1, "in")])
    assert label_table(Scores.of([(gold, predicted)])).splitlines() == [
        "                            precision  recall     F1  gold  predicted",
        "entities                         50.0    50.0   50.0     2          2",
        "  Person                         50.0   100.0   66.7     1          2",
        "  Place                           0.0     0.0    0.0     1          0",
        "relations                         0.0     0.0    0.0     1          1",
        "  in                              0.0     0.0    0.0     1          1",
        "relations, boundaries only      100.0   100.0  100.0     1          1",
    ]
