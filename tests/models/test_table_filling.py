"""The model on the fixture corpus: what it learns, what it saves, and its training settings."""

from dataclasses import replace

import pytest
import torch
from allennlp.models.archival import load_archive

from nnre_allennlp import InputError
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents
from nnre_allennlp.formats.records import to_record
from nnre_allennlp.nn.table_filling.stages import Stage
from tests.support.small_models import (
    FIXTURES,
    assert_same_records,
    load_predictor,
    read_final_metrics,
)

DEV = list(read_documents(FIXTURES / "dev.jsonl"))
EVERY_NOISE = {
    "model.scheduled_sampling": 0.5,
    "model.word_dropout": 0.2,
    "model.adversarial_norm": 1,
    "model.encoder.dropout": 0.3,
    "model.relation_scorer.dropout": 0.3,
}


@pytest.fixture(scope="module")
def model(extractor_archive):
    return load_archive(extractor_archive).model.eval()


def in_training(archive, stage, settings=None, progress=1.0):
    model = load_archive(archive, overrides=settings or {}).model.train()
    model.begin_epoch(stage, progress)
    return model


def compute_dev_loss(model):
    split = [model.layout.split_document(document) for document in DEV[:12]]
    passages = [passage for document in split for passage in document.passages]
    torch.manual_seed(0)
    return model(
        passages=passages, gold=[gold for item in split for gold in item.build_gold_annotations()]
    )["loss"]


def test_table_filling_archive_reproduces_training_scores(model, extractor_archive):
    scores = Scores.of(zip(DEV, model.extract(DEV), strict=True)).metrics()
    in_run = read_final_metrics(extractor_archive.parent)
    assert scores == {name: in_run[f"best_validation_{name}"] for name in scores}
    assert scores["entity_f1"] > 0.6
    assert scores["relation_f1"] > 0.3


def test_table_filling_is_batch_invariant(model, monkeypatch):
    alone = [to_record(*model.extract([document])) for document in DEV[:30]]
    assert_same_records(list(map(to_record, model.extract(DEV)))[:30], alone)
    monkeypatch.setattr("nnre_allennlp.models.extractor.BATCH_WORD_COUNT", 100)
    assert_same_records(list(map(to_record, model.extract(DEV[29::-1])))[::-1], alone)


def test_table_filling_prediction_ignores_gold(model):
    unannotated = [replace(document, entities=[], relations=[]) for document in DEV]
    inside_words = [
        replace(document, entities=[replace(e, start=e.start + 1) for e in document.entities])
        for document in DEV
    ]
    assert model.extract(DEV) == model.extract(unannotated) == model.extract(inside_words)


def test_table_filling_vocabulary_excludes_dev(model):
    def words_in(documents):
        return {
            form.lower() for d in documents for form in model.layout.split_document(d).words.forms
        }

    known = set(model.vocab.get_token_to_index_vocabulary("words"))
    trained_on = words_in(read_documents(FIXTURES / "train.jsonl"))
    assert words_in(DEV) - trained_on
    assert known - {"@@PADDING@@", "@@UNKNOWN@@"} == trained_on


def test_table_filling_prediction_is_deterministic(predictor, extractor_archive):
    records = list(map(to_record, DEV))
    noisy = load_predictor(extractor_archive, **EVERY_NOISE, **{"model.mixed_precision": True})
    assert noisy.predict_batch_json(records) == predictor.predict_batch_json(records)


@pytest.mark.parametrize("stage", Stage)
def test_table_filling_trains_each_weight_in_its_stage(extractor_archive, stage):
    model = in_training(extractor_archive, stage, {**EVERY_NOISE, "model.mixed_precision": True})
    compute_dev_loss(model).backward()
    for name, weight in model.named_parameters():
        if stage is Stage.ENTITIES and "relation_scorer" in name:
            assert weight.grad is None, name
        else:
            assert weight.grad.isfinite().all() and weight.grad.any(), name


@pytest.mark.parametrize("stage", [Stage.LOCAL, Stage.GLOBAL])
def test_table_filling_adversarial_training_increases_loss(extractor_archive, stage):
    plain = compute_dev_loss(in_training(extractor_archive, stage))
    both = compute_dev_loss(in_training(extractor_archive, stage, {"model.adversarial_norm": 0.5}))
    assert both - plain > plain


def test_table_filling_word_dropout_increases_loss(extractor_archive):
    plain = compute_dev_loss(in_training(extractor_archive, Stage.LOCAL))
    dropped = compute_dev_loss(
        in_training(extractor_archive, Stage.LOCAL, {"model.word_dropout": 0.5})
    )
    assert dropped > 1.5 * plain


def test_table_filling_scheduled_sampling_grows_in_local_stage(extractor_archive):
    model = in_training(extractor_archive, Stage.LOCAL)
    sampling = in_training(extractor_archive, Stage.LOCAL, {"model.scheduled_sampling": 1})

    def changes_the_loss(stage, progress):
        model.begin_epoch(stage, progress)
        sampling.begin_epoch(stage, progress)
        return compute_dev_loss(sampling) != compute_dev_loss(model)

    assert changes_the_loss(Stage.LOCAL, progress=1)
    assert not changes_the_loss(Stage.LOCAL, progress=0)
    assert not changes_the_loss(Stage.ENTITIES, progress=1)


def test_table_filling_rejects_zero_beam_size(extractor_archive):
    with pytest.raises(InputError, match="beam_size must be 1 or more, got 0"):
        load_predictor(extractor_archive, **{"model.beam_size": 0})
