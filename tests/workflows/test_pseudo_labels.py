from dataclasses import replace

import pytest

from nnre_allennlp import Document, Entity, Relation
from nnre_allennlp.common.annotations import Mention, RelationMention
from nnre_allennlp.data.passages import align_annotations
from nnre_allennlp.data.tokenization.tokenizer import Tokenizer
from nnre_allennlp.workflows.pseudo_labels import merge_predictions

TEXT = "Ada met Tom and Kim in Oslo"
ADA, TOM, KIM = (Entity(start, start + 3, "Person", 0.8) for start in (0, 8, 16))


def get_training_labels(document):
    return align_annotations(document, Tokenizer("en", "words")(document))


def test_merge_predictions_averages_agreement_and_leaves_disagreement_unknown():
    first = Document(
        TEXT, [ADA, TOM, KIM], [Relation(0, 1, "met", 0.32), Relation(0, 2, "met", 0.5)]
    )
    entities = [ADA, TOM, replace(KIM, score=0.4), Entity(23, 27, "City", 0.9)]
    second = Document(TEXT, entities, [Relation(1, 0, "met", 0.64)])
    labels = get_training_labels(merge_predictions([first, second], {"met"}))
    ada, tom, kim = (Mention(index, index + 1, "Person") for index in (0, 2, 4))
    assert labels.mentions == pytest.approx({ada: 0.8, tom: 0.8, kim: 0.6})
    assert labels.relations == pytest.approx({RelationMention(ada, "met", tom): 0.75})
    assert (labels.unknown_words, labels.unknown_pairs) == ({6}, {frozenset((ada, kim))})


def test_scores_of_corrected_predictions_are_not_soft_labels():
    assert get_training_labels(Document(TEXT, [ADA, TOM], [Relation(0, 1, "met", 0.3)])).is_certain


def test_merge_predictions_leaves_entity_around_disputed_one_unknown():
    meeting = Entity(0, 11, "Event", 0.9)
    predictions = [Document(TEXT, [meeting, KIM]), Document(TEXT, [meeting, TOM, KIM])]
    labels = get_training_labels(merge_predictions(predictions, ()))
    assert (list(labels.mentions), labels.unknown_words) == ([Mention(4, 5, "Person")], {0, 1, 2})
