"""Relations between entities that the user gives."""

import json
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnre_allennlp
from nnre_allennlp import Document, Entity, InputError
from nnre_allennlp.common.annotations import Annotation, RelationMention
from nnre_allennlp.data.given_entities import GivenEntities
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.formats import read_documents
from tests.support.documents import QUICK_SETTINGS, parse_markup
from tests.support.given_entities import assert_reproduces_relations
from tests.support.small_models import (
    FIXTURES,
    patch_load_archive,
    read_records,
    run_allennlp,
    write_records,
)

WORKS = [("Ada Okonedu", "works_for", "Brellin Systems")]


@pytest.fixture
def load_predictor(extractor_archive, predictor, monkeypatch):
    patch_load_archive(predictor._model, monkeypatch)
    return lambda **settings: nnre_allennlp.load(extractor_archive, **settings)


def relate_all_pairs(document, diagonals=1, sentences=1):
    """The pairs of entities' numbers. Each table must survive being written on the diagonals."""
    labels = LabelScheme(("A", "B"), ((),), diagonals=diagonals)
    split = GivenEntities(Layout("en", "words", sentences, labels), {}).split_document(document)
    actual = []
    for passage, known in split.tables:
        mentions = sorted(
            labels.decode_table(labels.encode_annotation(known, len(passage.words))[0], {}).mentions
        )
        assert mentions == sorted(known.mentions)
        actual.append(
            Annotation(
                relations={RelationMention(a, "r", b): 1.0 for a, b in combinations(mentions, 2)}
            )
        )
    result = split.merge_predictions(iter(actual))
    assert result.entities == document.entities
    return sorted(tuple(sorted((r.head, r.tail))) for r in result.relations)


SPANS = st.tuples(st.integers(0, 5), st.integers(1, 3), st.sampled_from("AB"))


@QUICK_SETTINGS
@given(st.lists(SPANS, max_size=8, unique=True), st.integers(1, 2))
def test_given_entities_score_each_representable_pair_once(spans, diagonals):
    entities = [Entity(3 * start, 3 * (start + size) - 1, label) for start, size, label in spans]
    expected = [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(entities), 2)
        if diagonals > 1 or a.end < b.start or b.end < a.start
    ]
    document = Document("xx " * 8, entities)
    assert relate_all_pairs(document, diagonals) == expected


@pytest.mark.parametrize(
    ("markup", "sentences", "pairs"),
    [
        ("[Ada|A] saw [Stop it. Go home|B] twice. [Omar|A] left.", 1, [(0, 1)]),
        ("[Ada|A] left. [Omar|A] came. [Eve|A] sat.", 2, [(0, 1), (1, 2)]),
        ("[Oslo|A][ish|A] and[ |A][B|B]ergen", 1, [(0, 3), (1, 3)]),
        ("[Ada|A] [" + "word " * 300 + "end|B] [Omar|A] [Eve|A]", 1, [(2, 3)]),
        ("word " * 126 + "[Ada Okoro of Oslo|A] [Omar|A]" + " word" * 253, 1, [(0, 1)]),
    ],
    ids=["over a break", "in two passages", "inside words", "overlong", "over two chunks"],
)
def test_given_entities_handle_unaligned_spans(markup, sentences, pairs):
    assert relate_all_pairs(parse_markup(markup), sentences=sentences) == pairs


def test_given_entities_reproduce_relations_of_predicted_entities(predictor):
    documents = list(read_documents(FIXTURES / "test.jsonl"))
    long = Document(" ".join(document.text for document in documents))
    assert_reproduces_relations(predictor._model, [*documents, long, Document("")])


def test_given_entities_map_labels_or_warn_once(load_predictor, caplog):
    document = parse_markup("[Ada Okonedu|PERSON] works for [[Brellin|ORG] Systems|ORG].")
    first, second = load_predictor(given_entities=True).pipe([document] * 2)
    assert first == second == document
    assert caplog.text.count("has no label") == caplog.text.count('has no label "ORG"') == 1

    actual = load_predictor(given_entities=True, label_map={"ORG": "Company"})(document)
    assert actual.entities == document.entities
    assert set(WORKS) <= set(actual.triples())


def test_given_entities_threshold_filters_only_relations(load_predictor, predictor, monkeypatch):
    document = parse_markup(
        "[Ada Okonedu|Person] works for [Brellin Systems|Company].", (1, "x", 0)
    )
    document.entities[0] = replace(document.entities[0], score=0.01)
    model = load_predictor(given_entities=True)
    [relation] = model(document).relations
    for threshold, triples in (relation.score, WORKS), (relation.score + 1e-5, []):
        monkeypatch.setattr(predictor._model, "_threshold", threshold)
        assert model(document).entities == document.entities
        assert list(model(document).triples()) == triples


@pytest.mark.parametrize(
    ("settings", "text", "message"),
    [
        ({"given_entities": True}, "Ada left.", "no entities to relate"),
        ({"given_entities": True}, Document("Ada", [Entity(0, 4, "Person")]), "offsets 0-4"),
        ({"given_entities": "false"}, "", "must be true or false"),
        ({"label_map": {"ORG": "Company"}}, "", "applies only to given entities"),
        ({"given_entities": True, "label_map": {"ORG": "Firm"}}, "", "It has: .*Company"),
    ],
)
def test_given_entities_reject_invalid_input(load_predictor, settings, text, message):
    with pytest.raises(InputError, match=message):
        load_predictor(**settings)(text)


def test_given_entities_work_in_allennlp_predict(extractor_archive, tmp_path):
    entities = [{"start": 0, "end": 11, "label": "P"}, {"start": 22, "end": 37, "label": "company"}]
    record = {"text": "Ada Okonedu works for Brellin Systems.", "entities": entities}
    texts, output = write_records(tmp_path / "texts.jsonl", [record]), tmp_path / "found.jsonl"
    settings = json.dumps({"given_entities": True, "label_map": {"P": "Person"}})
    flags = "--output-file", output, "--silent", "--predictor-args", settings
    run_allennlp("predict", extractor_archive, texts, *flags)
    [actual] = read_records(output)
    assert [entity["label"] for entity in actual["entities"]] == ["P", "company"]
    assert [(r["head_text"], r["label"], r["tail_text"]) for r in actual["relations"]] == WORKS
