"""Any annotation can be written in a table that is large enough, and read back."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.data.labels import LabelScheme, assign_diagonals, collect_cell_labels
from tests.support.documents import QUICK_SETTINGS

LENGTH = 6
SPANS = list(combinations(range(LENGTH + 1), 2))
MENTIONS = [Mention(start, end, label) for start, end in SPANS for label in "AB"]


@st.composite
def annotations(draw):
    mentions = draw(st.lists(st.sampled_from(MENTIONS), min_size=2, max_size=6, unique=True))
    argument = st.sampled_from(mentions)
    relation_mentions = draw(
        st.lists(st.builds(RelationMention, argument, st.sampled_from("rs"), argument))
    )
    return Annotation(
        dict.fromkeys(mentions, 1.0),
        {relation: 1.0 for relation in relation_mentions if relation.head != relation.tail},
    )


def get_words(mention):
    return set(range(mention.start, mention.end))


@QUICK_SETTINGS
@given(annotations())
def test_decode_table_inverts_encode_annotation(annotation):
    cells = collect_cell_labels([annotation], symmetric=())
    labels = LabelScheme(("A", "B"), cells, diagonals=len(annotation.mentions))
    assert labels.decode_table(*labels.encode_annotation(annotation, LENGTH)) == annotation


@QUICK_SETTINGS
@given(annotations())
def test_assign_diagonals_uses_first_free_diagonal(annotation):
    diagonals = assign_diagonals(annotation.mentions)
    assert sorted(m for diagonal in diagonals for m in diagonal) == sorted(annotation.mentions)
    for depth, diagonal in enumerate(diagonals):
        assert not any(get_words(a) & get_words(b) for a, b in combinations(diagonal, 2))
        for previous in diagonals[:depth]:
            assert all(any(get_words(a) & get_words(b) for b in previous) for a in diagonal)
