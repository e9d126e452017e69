"""The oracle for given entities, which holds for every kind of model."""

from dataclasses import replace

from nnre_allennlp.data.given_entities import GivenEntities


def assert_reproduces_relations(model, documents):
    own = model.extract(documents)
    given = [replace(document, relations=[]) for document in own]
    again = model.extract(given, GivenEntities(model.layout, {}))
    assert any(document.relations for document in own)
    assert list(map(_unscored, again)) == list(map(_unscored, own))


def _unscored(document):
    return replace(document, relations=[replace(r, score=None) for r in document.relations])
