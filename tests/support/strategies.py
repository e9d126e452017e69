"""Hypothesis strategies for tiny documents, crowded enough to match, nest and repeat."""

from hypothesis import settings
from hypothesis import strategies as st

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Relation

TEXT = "a b c d"
QUICK_SETTINGS = settings(max_examples=60, derandomize=True, deadline=None, database=None)

entities = st.builds(
    lambda span, label: Entity(*span, label),
    st.sampled_from([(0, 1), (0, 3), (2, 3), (6, 7)]),
    st.sampled_from(["A", "B"]),
)


@st.composite
def document_pairs(draw):
    """Gold and a prediction, which start from the same entities so that relations often match."""
    shared = draw(st.lists(entities, min_size=2, max_size=3))

    def document(annotated):
        own = draw(st.permutations([*shared[draw(st.integers(0, 1)) :], draw(entities)]))
        index = st.integers(0, len(own) - 1)
        relations = st.builds(Relation, index, index, st.sampled_from(["A", "near"]))
        return Document(TEXT, own, draw(st.lists(relations, max_size=6)), annotated)

    annotated = draw(st.sampled_from([AnnotationLevel.ALL, AnnotationLevel.ALL, *AnnotationLevel]))
    return document(annotated), document(AnnotationLevel.ALL)


corpora = st.lists(document_pairs(), min_size=1, max_size=4)
