"""The order of the work in `extract`, with the settings of a GPU."""

import pytest

import nnre_allennlp
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.formats import read_documents
from nnre_allennlp.models import extractor, table_extractor, table_filling
from tests.support.small_models import FIXTURES

DOCUMENTS = list(read_documents(FIXTURES / "dev.jsonl"))


@pytest.fixture
def model(extractor_archive):
    return nnre_allennlp.load(extractor_archive, cuda_device=-1)._model


def use_gpu_groups(monkeypatch, character_count):
    monkeypatch.setattr(extractor.Extractor, "_is_on_gpu", lambda _: True)
    monkeypatch.setattr(extractor, "GPU_GROUP_CHARACTER_COUNT", character_count)


def test_extract_gives_the_same_documents_in_gpu_groups(model, monkeypatch):
    def list_annotations():
        return [
            (
                d.text,
                [(e.start, e.end, e.label) for e in d.entities],
                [(r.head, r.tail, r.label) for r in d.relations],
            )
            for d in model.extract([*DOCUMENTS, nnre_allennlp.Document("")])
        ]

    expected = list_annotations()
    assert any(entities for _, entities, _ in expected)
    use_gpu_groups(monkeypatch, 300)
    assert list_annotations() == expected
    assert model.extract([]) == []


def test_extract_tokenizes_the_next_group_between_encoding_and_decoding(model, monkeypatch):
    events = []

    def record_calls(owner, name):
        function = getattr(owner, name)

        def record_call(*args, **kwargs):
            events.append(name)
            return function(*args, **kwargs)

        monkeypatch.setattr(owner, name, record_call)

    record_calls(Layout, "split_document")
    record_calls(table_filling.TableFilling, "_encode")
    record_calls(table_extractor, "decode_tables")
    use_gpu_groups(monkeypatch, 1)
    model.extract([nnre_allennlp.Document("Ada left."), nnre_allennlp.Document("Bo came.")])
    assert events == [
        *("split_document", "_encode"),
        *("split_document", "decode_tables"),
        *("_encode", "decode_tables"),
    ]
