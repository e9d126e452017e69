"""The transformer recipes, on a tiny random encoder."""

import json
import shutil

import pytest
import torch

from nnre_allennlp.common.archives import unpack_archive
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    assert_same_records,
    load_predictor,
    read_final_metrics,
    read_records,
    read_sample_records,
    run_allennlp,
    write_records,
)

UNSEEN = read_records(FIXTURES / "unseen.jsonl")


def train(directory, encoder, records, settings, name="transformer"):
    corpus = write_records(directory / "train.jsonl", records)
    overrides = {
        "train_data_path": corpus,
        "validation_data_path": corpus,
        "model.embedder.source": encoder,
        "model.relation_scorer.argument_dim": 24,
        "model.relation_scorer.hidden_dim": 48,
        "trainer.optimizer": {"type": "adamw", "lr": 0.01},
    }
    config, overrides = CONFIG.with_name(f"{name}.jsonnet"), overrides | settings
    run_allennlp("train", config, "-s", directory / "run", "-o", json.dumps(overrides, default=str))
    return directory / "run" / "model.tar.gz"


@pytest.fixture(scope="module")
def archive(encoders, tmp_path_factory):
    """Its encoder's directory is deleted."""
    directory = tmp_path_factory.mktemp("transformer")
    shutil.copytree(encoders["roberta"], directory / "encoder")
    settings = {"trainer.usual_epochs": 7, "data_loader.batch_size": 3, "model.adversarial_norm": 0}
    archive = train(directory, directory / "encoder", read_sample_records(6), settings)
    shutil.rmtree(directory / "encoder")
    return archive


def test_transformer_archive_reproduces_training_scores(archive):
    gold = list(read_documents(archive.parents[1] / "train.jsonl"))
    scores = Scores.of(
        zip(gold, load_predictor(archive)._model.extract(gold), strict=True)
    ).metrics()
    in_run = read_final_metrics(archive.parent)
    assert scores == {name: in_run[f"best_validation_{name}"] for name in scores}
    assert scores["relation_f1"] > 0.5


def test_transformer_archive_stores_frozen_weights_exactly_in_float16(archive, tmp_path):
    unpack_archive(archive, tmp_path)
    stored, trained = torch.load(tmp_path / "weights.th"), torch.load(archive.with_name("best.th"))
    assert [key for key, weight in stored.items() if weight.dtype == torch.float16] == [
        "_embedder.pretrained.embeddings.word_embeddings.weight"
    ]
    torch.testing.assert_close(stored, trained, rtol=0, atol=0, check_dtype=False)


def test_transformer_scales_epochs_for_small_corpus(archive):
    assert read_final_metrics(archive.parent)["epoch"] + 1 == 28


def test_transformer_is_batch_invariant_in_float32(archive):
    predictor = load_predictor(archive, **{"model.embedder.precision": "float32"})
    records = [*UNSEEN, {"text": ""}, {"text": "Omar Haddad left Northwind and " * 60}]
    alone = list(map(predictor.predict_json, records))
    assert_same_records(predictor.predict_batch_json(records), alone)


def test_transformer_fast_recipe_supports_syntax_and_nesting(encoders, parser_archive, tmp_path):
    settings = {
        "model.syntax": {"source": parser_archive, "tag_dim": 3, "encoder": {"hidden_dim": 8}},
        "trainer.num_epochs": 2,
    }
    records = read_records(FIXTURES / "tangled.jsonl")
    archive = train(tmp_path, encoders["bert"], records, settings, "transformer_fast")
    model = load_predictor(archive)._model.train()
    assert model.layout.labels.diagonals > 1
    split = [
        model.layout.split_document(document)
        for document in read_documents(tmp_path / "train.jsonl")
    ]
    passages = [passage for document in split for passage in document.passages]
    model.begin_epoch(type(model.stage).LOCAL, 0)
    model.compute_loss(
        passages, [gold for document in split for gold in document.build_gold_annotations()]
    ).backward()
    for name, weight in model.named_parameters():
        assert not weight.requires_grad or weight.grad.isfinite().all(), name
    assert all(weight.grad.any() for weight in model._syntax.parameters() if weight.requires_grad)
