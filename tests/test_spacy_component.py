import shutil

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

import nnre_allennlp
from nnre_allennlp import Document, Entity, Relation
from nnre_allennlp.spacy_component import relations_of
from tests.support.small_models import FIXTURES, read_records

TEXTS = ["", *(record["text"] for record in read_records(FIXTURES / "unseen.jsonl"))]


def create_pipeline(archive, **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("nnre", config={"archive": str(archive), **settings})
    return nlp


def list_triples(doc):
    return [(head.text, label, tail.text) for head, label, tail, _ in doc._.relations]


@pytest.fixture(scope="module")
def expected(extractor_archive):
    predicted = [
        list(document.triples()) for document in nnre_allennlp.load(extractor_archive).pipe(TEXTS)
    ]
    assert any(predicted)
    return predicted


def test_component_relations_match_model_and_survive_docbin(extractor_archive, expected):
    nlp = create_pipeline(extractor_archive)
    docs = list(nlp.pipe(TEXTS))
    assert list(map(list_triples, docs)) == [list_triples(nlp(text)) for text in TEXTS] == expected
    stored = DocBin().from_bytes(DocBin(docs=docs).to_bytes())
    assert list(map(list_triples, stored.get_docs(spacy.blank("en").vocab))) == expected


def test_saved_pipeline_needs_no_original_archive(extractor_archive, expected, tmp_path):
    archive = shutil.copy(extractor_archive, tmp_path)
    create_pipeline(archive).to_disk(tmp_path / "saved")
    (tmp_path / extractor_archive.name).unlink()
    nlp = spacy.load(tmp_path / "saved")
    shutil.rmtree(tmp_path / "saved")
    assert list(map(list_triples, nlp.pipe(TEXTS))) == expected
    nlp.to_disk(tmp_path / "saved")
    assert list(map(list_triples, spacy.load(tmp_path / "saved").pipe(TEXTS))) == expected


@pytest.mark.parametrize("source", [True, "mine"])
def test_component_relates_given_entities_without_changing_them(extractor_archive, source):
    nlp = create_pipeline(extractor_archive, given_entities=source, label_map={"ORG": "Company"})
    doc = nlp.make_doc("Ada Okonedu works for Brellin Systems today.")
    spans = [Span(doc, 0, 2, "PERSON", kb_id="Q1"), Span(doc, 4, 6, "ORG"), Span(doc, 6, 7, "DATE")]
    if source is True:
        doc.ents = spans
    else:
        with pytest.raises(ValueError, match="Put the component that fills it before"):
            nlp.get_pipe("nnre")(doc)
        doc.spans[source] = spans
    [doc] = nlp.pipe([doc])
    assert list_triples(doc) == [("Ada Okonedu", "works_for", "Brellin Systems")]
    assert list(doc.spans["nnre"]) == spans
    assert list(doc.ents) == (spans if source is True else [])


def test_component_stores_overlaps_in_spans_and_retains_disjoint_ents():
    text = "Bank of Northwind opened in May"
    entities = [Entity(0, 17, "Company", 0.9), Entity(8, 13, "Place", 0.8)]
    predicted = Document(text, entities, [Relation(0, 1, "based_in", 0.7)])
    nlp = create_pipeline("never opened")
    nlp.get_pipe("nnre")._model = lambda _: predicted
    doc = nlp.make_doc(text)
    doc.ents = [Span(doc, 2, 4, "EVENT"), Span(doc, 5, 6, "DATE")]
    doc = nlp(doc)
    assert [span.text for span in doc.spans["nnre"]] == ["Bank of Northwind", "Northwind"]
    assert doc.spans["nnre"].attrs["scores"] == [0.9, 0.8]
    assert [span.label_ for span in doc.ents] == ["Company", "DATE"]
    assert relations_of(doc) == [(doc.spans["nnre"][0], "based_in", doc.spans["nnre"][1], 0.7)]


def test_relations_survive_token_merge_and_serialization(extractor_archive, expected):
    nlp = create_pipeline(extractor_archive)
    nlp.add_pipe("merge_entities")
    docs = list(nlp.pipe(TEXTS))
    assert list(map(list_triples, docs)) == expected
    stored = DocBin().from_bytes(DocBin(docs=docs).to_bytes())
    assert list(map(list_triples, stored.get_docs(nlp.vocab))) == expected
    assert list(map(list_triples, nlp.pipe(TEXTS, n_process=2))) == expected


def test_relations_of_rejects_copy_without_attributes(extractor_archive):
    docs = list(create_pipeline(extractor_archive).pipe(TEXTS))
    with pytest.raises(nnre_allennlp.InputError, match="DocBin"):
        list_triples(Doc.from_docs(docs))
