from collections import Counter

import pytest

from nnre_allennlp.data.dataset_readers.relation_extraction import RelationExtractionReader
from nnre_allennlp.formats import read_documents
from nnre_allennlp.training.passage_data_loader import PassageLoader
from tests.support.small_models import FIXTURES


@pytest.fixture(scope="module")
def loader():
    return PassageLoader(RelationExtractionReader(), FIXTURES / "dev.jsonl", batch_size=7)


def test_passage_loader_yields_each_passage_once_with_its_gold(loader):
    batches = list(loader)
    assert len(batches) == len(loader)
    assert max(len(batch["passages"]) for batch in batches) == 7
    names = Counter(
        ("".join(passage.words[mention.start : mention.end]), mention.label)
        for batch in batches
        for passage, gold in zip(batch["passages"], batch["gold"], strict=True)
        for mention in gold.mentions
    )
    assert names == Counter(
        (document.text_of(entity).replace(" ", ""), entity.label)
        for document in loader.documents
        for entity in document.entities
    )


def test_passage_loader_varies_batches_between_epochs(loader):
    first, second = ({frozenset(batch["passages"]) for batch in loader} for _ in range(2))
    assert first != second


def test_loader_leaves_words_unknown_only_beside_known_negatives():
    pairs_path = str(FIXTURES / "exports" / "marked-pairs" / "tacred.json")
    reader = RelationExtractionReader()
    assert PassageLoader(reader, pairs_path).examples[0][1].unknown_words == set()
    mixed = PassageLoader(reader, [pairs_path, str(FIXTURES / "train.jsonl")])
    assert mixed.examples[0][1].unknown_words == {2, 4, 6}


def test_added_examples_keep_the_unknown_words_of_a_corpus_with_known_negatives():
    loader = PassageLoader(RelationExtractionReader(), str(FIXTURES / "train.jsonl"))
    example_count = len(loader.examples)
    pairs_path = FIXTURES / "exports" / "marked-pairs" / "tacred.json"
    loader.add_examples(list(read_documents(pairs_path)))
    assert loader.examples[example_count][1].unknown_words == {2, 4, 6}
