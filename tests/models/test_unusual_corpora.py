"""Corpora that the paper's table was not made for."""

import pytest

from nnre_allennlp.formats import read_documents
from tests.support.given_entities import assert_reproduces_relations
from tests.support.small_models import (
    FIXTURES,
    load_predictor,
    read_final_metrics,
    read_records,
    read_sample_records,
    train,
    write_records,
)

OVERFITTING_OVERRIDES = {
    "trainer.num_epochs": 20,
    "trainer.stages": {"entities": 1, "local": 11, "global": 8},
    "data_loader.batch_size": 2,
}


def remove_relations(records):
    return [{key: record[key] for key in ("text", "entities")} for record in records]


def test_training_fits_nested_multi_label_and_cross_sentence_data(tmp_path):
    corpus = FIXTURES / "tangled.jsonl"
    settings = {
        **OVERFITTING_OVERRIDES,
        "trainer.num_epochs": 28,
        "dataset_reader.symmetric": ["partners_with"],
    }
    archive = train(tmp_path, corpus, settings=settings)
    metrics = read_final_metrics(tmp_path)
    assert (metrics["best_validation_entity_f1"], metrics["best_validation_relation_f1"]) == (1, 1)

    gold = read_records(corpus)
    actual = load_predictor(archive).predict_batch_json(gold)
    for key in ("entities", "relations"):  # so a symmetric relation is given once
        assert [len(record[key]) for record in actual] == [len(record[key]) for record in gold]
    assert all(record["nnre_symmetric"] == ["partners_with"] for record in actual)
    assert_reproduces_relations(load_predictor(archive)._model, list(read_documents(corpus)))


def test_training_supports_corpus_without_relations(tmp_path):
    records = [{**record, "relations": []} for record in read_sample_records(2)]
    corpus = write_records(tmp_path / "train.jsonl", records)
    actual = load_predictor(
        train(tmp_path / "run", corpus, settings=OVERFITTING_OVERRIDES)
    ).predict_batch_json(records)
    assert read_final_metrics(tmp_path / "run")["best_validation_entity_f1"] == 1
    assert [record["relations"] for record in actual] == [[], []]


def test_training_treats_missing_relations_key_as_unknown(tmp_path):
    records = read_sample_records(2)
    corpus = write_records(tmp_path / "train.jsonl", records + remove_relations(records) * 3)
    dev = write_records(tmp_path / "dev.jsonl", records)
    train(tmp_path / "run", corpus, dev, OVERFITTING_OVERRIDES)
    assert read_final_metrics(tmp_path / "run")["best_validation_relation_f1"] == 1


def test_training_counts_dev_only_labels_as_missed(tmp_path):
    [record] = read_sample_records(1)
    new_entity = {**record["entities"][0], "label": "Ship"}
    new_relation = {**record["relations"][0], "label": "sank"}
    entities, relations = record["entities"], record["relations"]
    in_dev = {
        **record,
        "entities": [*entities, new_entity],
        "relations": [*relations, new_relation],
    }
    corpus = write_records(tmp_path / "train.jsonl", [record])
    train(
        tmp_path / "run",
        corpus,
        write_records(tmp_path / "dev.jsonl", [in_dev]),
        OVERFITTING_OVERRIDES,
    )

    expected = {
        "entity_precision": 1,
        "entity_recall": len(entities) / (len(entities) + 1),
        "entity_f1/Ship": 0,
        "relation_precision": 1,
        "relation_recall": len(relations) / (len(relations) + 1),
        "relation_f1/sank": 0,
    }
    metrics = read_final_metrics(tmp_path / "run")
    assert {name: metrics[f"best_validation_{name}"] for name in expected} == pytest.approx(
        expected
    )


def test_training_accepts_empty_and_unannotated_records(tmp_path):
    unusual = [
        {"text": text, "entities": [], "relations": []} for text in ("", " \n", "Rain", "🎉")
    ]
    records = [*read_sample_records(1), *unusual, {"text": "Nobody has annotated this."}]
    corpus = write_records(tmp_path / "train.jsonl", records)
    train(tmp_path / "run", corpus, settings={"data_loader.batch_size": 1})
    assert 0 <= read_final_metrics(tmp_path / "run")["training_loss"] < float("inf")
