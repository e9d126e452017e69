"""`nnre train` with the default recipe and its variants, on a tiny random encoder."""

import json
from dataclasses import replace

import pytest
import torch

import nnre_allennlp
from nnre_allennlp import InputError
from nnre_allennlp.common.archives import unpack_archive
from nnre_allennlp.formats import read_documents
from nnre_allennlp.formats.records import to_record
from tests.support.documents import parse_markup
from tests.support.small_models import FIXTURES, read_records, read_sample_records, write_records


@pytest.fixture
def train(encoders, tmp_path):
    def train_model(name, records, **options):
        corpus = write_records(tmp_path / f"{name}.jsonl", records)
        encoder = None if "start_from" in options else encoders["roberta"]
        return nnre_allennlp.train(
            corpus, output_directory=tmp_path / name, encoder=encoder, **options
        )

    return train_model


def test_default_recipe_refits_on_own_dev_split_only(train):
    records = read_sample_records(12)
    metrics = train("split", records).metrics
    assert metrics["is_refit"] and metrics["training_data"]["documents"] == 12
    assert "is_refit" not in train("given", records, dev_data=FIXTURES / "tangled.jsonl").metrics


def test_refit_trains_on_documents_that_dev_excludes(train):
    shared = parse_markup("[Ada|Person] left.")
    records = [
        to_record(replace(shared, text=f"{shared.text} It was day {index}.")) for index in range(12)
    ]
    assert train("run", records).metrics["training_data"]["documents"] == 12


def test_start_from_refit_run_trains_on_same_texts_without_dev(train, raw_path, tmp_path):
    records = read_sample_records(8)
    train("first", records)
    metrics = train("second", records, start_from=tmp_path / "first", unlabeled=raw_path).metrics
    assert not (tmp_path / "second/teacher-2").exists()
    assert "entity_f1" not in metrics and metrics["training_data"]["documents"] == len(records)


def test_start_from_pretraining_drops_labels_once(train, tmp_path):
    def rename_labels(prefix, records):
        for item in (item for r in records for item in r["entities"] + r["relations"]):
            item["label"] = prefix + item["label"]
        return records

    records = read_sample_records(30)
    train("base", rename_labels("base_", records[:10]), recipe="pretraining")
    first = train("first", records[10:20], start_from=tmp_path / "base")
    assert not any(
        label.startswith("base_") for label in first.entity_labels + first.relation_labels
    )
    second = train("second", rename_labels("new_", records[20:]), start_from=tmp_path / "first")
    assert set(first.relation_labels) < set(second.relation_labels)


def test_distilled_recipe_trains_student_on_teacher_labels(train, raw_path, tmp_path):
    records = read_sample_records(12)
    with pytest.raises(InputError, match="--unlabeled"):
        train("run", records, recipe="distilled")
    student = train("run", records, recipe="distilled", unlabeled=raw_path)
    teacher = nnre_allennlp.load(tmp_path / "run/teacher-1")
    labeled = list(read_documents(tmp_path / "run/model-labeled.jsonl"))
    assert [d.entities for d in labeled] == [teacher(d.text).entities for d in labeled] != []
    student_count, teacher_count = (
        m.metrics["training_data"]["documents"] for m in (student, teacher)
    )
    assert teacher_count < len(records) == student_count - len(labeled)
    assert f"model_labeled_documents: {len(labeled)}" in (tmp_path / "run/README.md").read_text()


def test_ensemble_recipe_stores_frozen_weights_once_and_distills_into_one_network(
    train, raw_path, tmp_path
):
    train("run", read_sample_records(4), recipe="ensemble", unlabeled=raw_path)
    run = tmp_path / "run"
    configs = run.glob("*/config.json")
    types = {path.parent.name: json.loads(path.read_text())["model"]["type"] for path in configs}
    assert types == {"teacher-1": "ensemble", "student": "table_filling"}
    assert (run / "model.tar.gz").read_bytes() == (run / "student/model.tar.gz").read_bytes()

    unpack_archive(run / "teacher-1", tmp_path / "teacher")
    weights = torch.load(tmp_path / "teacher/weights.th")
    pointers = [weight.data_ptr() for key, weight in weights.items() if "word_embeddings" in key]
    assert pointers == [pointers[0]] * 3


@pytest.fixture
def raw_path(tmp_path):
    texts = [{"text": record["text"]} for record in read_records(FIXTURES / "test.jsonl")[:9]]
    return write_records(tmp_path / "raw.jsonl", texts)


def test_rejected_student_without_refit_reuses_first_teacher(
    train, raw_path, tmp_path, monkeypatch
):
    monkeypatch.setattr("nnre_allennlp.workflows.self_training._get_f1", lambda _: 0.0)
    train("run", read_sample_records(4), dev_data=FIXTURES / "tangled.jsonl", unlabeled=raw_path)
    run = tmp_path / "run"
    assert (run / "model.tar.gz").read_bytes() == (run / "teacher-1/model.tar.gz").read_bytes()
    assert not (run / "supervised").exists()
