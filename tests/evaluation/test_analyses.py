from hypothesis import given

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Relation
from nnre_allennlp.evaluation.analyses import (
    Accuracy,
    relation_f1_by_distance,
    sentence_accuracy_by_length,
)
from nnre_allennlp.evaluation.scores import Counts, Scores
from tests.support.strategies import QUICK_SETTINGS, corpora

TEXT = "Ada met Bo, twice. Oslo was cold. Rain fell."
SENTENCES = [(0, 18), (19, 33), (34, 44)]
ENTITIES = [Entity(0, 3, "Person"), Entity(8, 10, "Person"), Entity(19, 23, "Place")]


def test_sentence_accuracy_counts_relation_error_at_both_arguments():
    gold = Document(TEXT, ENTITIES, [Relation(0, 2, "in")], sentences=SENTENCES)
    assert sentence_accuracy_by_length([(gold, Document(TEXT, ENTITIES))], starts=(1, 3, 4)) == {
        "1-2": Accuracy(sentences=1, correct=1),
        "3": Accuracy(sentences=1, correct=0),
        "4+": Accuracy(sentences=1, correct=0),
    }


def test_sentence_accuracy_uses_provided_tokens():
    pair = (Document("東京は寒い", tokens=[(0, 2), (2, 3), (3, 5)]), Document("東京は寒い"))
    assert sentence_accuracy_by_length([pair], starts=(1, 3))["3+"].sentences == 1


@QUICK_SETTINGS
@given(corpora)
def test_sentence_accuracy_matches_scores(pairs):
    scored = [Scores.of([p], ["near"]) for p in pairs if p[0].annotated != AnnotationLevel.NOTHING]
    right = sum(
        all(c.gold == c.predicted == c.correct for c in (s.entities.total, s.relations.total))
        for s in scored
    )
    assert sentence_accuracy_by_length(pairs, ["near"])["1-10"] == Accuracy(len(scored), right)


@QUICK_SETTINGS
@given(corpora)
def test_relation_distance_counts_words_between_arguments(pairs):
    def at_distance(document, distance):
        retained = []
        for relation in document.relations:
            a, b = document.entities[relation.head], document.entities[relation.tail]
            if len(document.text[min(a.end, b.end) : max(a.start, b.start)].split()) == distance:
                retained.append(relation)
        return Document(document.text, document.entities, retained, document.annotated)

    expected = {
        name: Scores.of(
            [[at_distance(d, distance) for d in pair] for pair in pairs]
        ).relations.total
        for distance, name in enumerate(["0", "1", "2"])
    }
    assert relation_f1_by_distance(pairs, starts=(0, 1, 2, 3)) == {**expected, "3+": Counts()}
