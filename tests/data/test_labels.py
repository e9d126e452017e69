"""Which labels a corpus needs, and what is omitted from a table that cannot hold everything."""

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.data.labels import (
    DirectedLabel,
    LabelScheme,
    assign_diagonals,
    collect_cell_labels,
)

ADA, BANK, TOWN = Mention(0, 1, "Person"), Mention(1, 4, "Company"), Mention(3, 4, "Place")
FOUNDED, WORKS = DirectedLabel("founded", True), DirectedLabel("works_for", True)
ENTITIES = ("Company", "Person", "Place")


def annotation(*relation_mentions):
    return Annotation(
        dict.fromkeys([ADA, BANK, TOWN], 1.0),
        {RelationMention(*relation): 1.0 for relation in relation_mentions},
    )


def test_assign_diagonals_prefers_longer_mentions():
    crossing = Mention(3, 5, "Place")
    assert assign_diagonals([TOWN, crossing, ADA, BANK]) == [[BANK, ADA], [crossing], [TOWN]]


def test_collect_cell_labels_has_directions_and_observed_sets():
    seen = annotation((ADA, "founded", BANK), (ADA, "works_for", BANK), (TOWN, "near", BANK))
    null, *others = collect_cell_labels([seen], symmetric={"near"})
    assert null == ()
    assert set(others) == {
        (FOUNDED,),
        (DirectedLabel("founded", False),),
        (WORKS,),
        (DirectedLabel("works_for", False),),
        (FOUNDED, WORKS),
        (DirectedLabel("near", True),),
    }


def test_encode_annotation_ignores_symmetric_direction():
    labels = LabelScheme(
        ENTITIES, ((), (DirectedLabel("near", True),)), symmetric=frozenset({"near"})
    )
    for relation in [(ADA, "near", BANK), (BANK, "near", ADA)]:
        assert labels.encode_annotation(annotation(relation), length=4)[1] == {(ADA, BANK): 1}


def test_encode_annotation_omits_mention_without_diagonal():
    labels = LabelScheme(ENTITIES, ((), (WORKS,)), diagonals=1)
    tags, cells = labels.encode_annotation(
        annotation((ADA, "works_for", BANK), (ADA, "works_for", TOWN)), 4
    )
    assert tags == [8, 1, 2, 3]  # U-Person, then B, I and L-Company
    assert cells == {(ADA, BANK): 1}


def test_encode_annotation_omits_relation_outside_schema():
    schema = frozenset({("Person", "works_for", "Company")})
    labels = LabelScheme(ENTITIES, ((), (FOUNDED,), (WORKS,), (FOUNDED, WORKS)), schema)
    _, cells = labels.encode_annotation(
        annotation((ADA, "founded", BANK), (ADA, "works_for", BANK)), 4
    )
    assert cells == {(ADA, BANK): 2}
