from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.data.corpus.validation_split import select_validation_indices
from tests.support.documents import QUICK_SETTINGS, build_relation_document, parse_markup

documents = st.builds(
    build_relation_document,
    st.sampled_from(["Zoé Li", "Zoe\u0301\r\nLi", "Ada", "Bo", "Cy"]),
    st.sampled_from(["Northwind", "Vessa"]),
    st.sampled_from(["works_for", "founded", "owns"]),
)


@QUICK_SETTINGS
@given(st.lists(documents, max_size=20), st.integers(0, 9))
def test_select_validation_indices_groups_equal_texts_and_retains_labels(corpus, seed):
    indices = select_validation_indices(corpus, seed)
    dev = [corpus[index] for index in indices]
    train = [document for index, document in enumerate(corpus) if index not in indices]

    def texts(side):
        return {document.text.replace("e\u0301\r\n", "é ") for document in side}

    assert texts(dev).isdisjoint(texts(train))
    assert {d.relations[0].label for d in train} == {d.relations[0].label for d in corpus}


def test_select_validation_indices_is_deterministic_per_seed():
    corpus = [build_relation_document(f"Ada {index:03}") for index in range(200)]
    assert len(select_validation_indices(corpus, 0)) == 30
    assert (
        select_validation_indices(corpus, 0)
        == select_validation_indices(corpus, 0)
        != select_validation_indices(corpus, 1)
    )


def test_select_validation_indices_includes_rare_relation():
    corpus = [
        build_relation_document("Ada"),
        build_relation_document("Bo"),
        *(parse_markup(f"Day {n}") for n in range(100)),
    ]
    assert all(len(select_validation_indices(corpus, seed) & {0, 1}) == 1 for seed in range(10))


def test_select_validation_indices_leaves_half_of_new_texts_to_warm_start():
    corpus = [build_relation_document(f"Ada {index:03}") for index in range(200)]
    trained_digests = {compute_text_digest(document.text) for document in corpus[:180]}
    indices = select_validation_indices(corpus, 0, trained_digests)
    assert len(indices) == 10 and min(indices) >= 180
