"""Frozen epochs, refit epochs and their learning rates."""

import shutil
from unittest.mock import ANY

import pytest
import torch
from allennlp.models.archival import load_archive
from torch.testing import assert_close

from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.training.phase_scheduler import PhaseScheduler
from tests.support.small_models import copy_weights, read_sample_records, train, write_records

REFIT_SETTINGS = {
    "trainer.num_epochs": 4,
    "trainer.refit_epochs": 2,
    "trainer.stages": {"local": 1},
    "trainer.validate_last_epoch_only": True,
    "trainer.learning_rate_scheduler": {"type": "per_phase"},
    "trainer.checkpointer.keep_most_recent_by_count": 4,
}


def test_frozen_epochs_train_all_but_embedder(scripted_training, tmp_path):
    settings = {"trainer.frozen_epoch_fraction": 0.7, "trainer.stages": {"local": 1}}
    scripted_training(tmp_path / "run", [0.1, 0.2, 0.3], settings)
    first, second, third = scripted_training.weights.values()
    embedding, output = "_embedder._words.weight", "_entity_scorer.output.weight"
    assert first[embedding].equal(second[embedding]) and not first[output].equal(second[output])
    assert not second[embedding].equal(third[embedding])


@pytest.mark.parametrize("completed_epochs", [2, 3])
def test_refit_reports_held_out_scores_and_keeps_last_epoch(tmp_path, completed_epochs):
    records = read_sample_records(12)
    paths = [write_records(tmp_path / f"{n}.jsonl", records[n::2]) for n in range(2)]
    shorter = REFIT_SETTINGS | {"trainer.num_epochs": 2, "trainer.refit_epochs": 0}
    expected = load_archive(train(tmp_path / "held_out", *paths, shorter)).model

    archive = train(run := tmp_path / "run", *paths, REFIT_SETTINGS)
    for epoch in range(completed_epochs + 1, 5):  # as if the run had been killed
        for path in run.glob(f"*_state_e{epoch}_b0.th"):
            path.unlink()
    first_archive = shutil.move(archive, tmp_path / "first.tar.gz")
    for archive in first_archive, train(run, *paths, REFIT_SETTINGS, recover=True):
        model = load_archive(archive).model
        assert model.summary == expected.summary | {"is_refit": True, "training_data": ANY}
        assert_close(model._calibrator.lines, expected._calibrator.lines)
        assert {compute_text_digest(r["text"]) for r in records} <= model.training_digests
    last_weights = torch.load(run / "model_state_e4_b0.th")
    assert_close(copy_weights(model), {name: last_weights[name] for name in copy_weights(model)})


def test_refit_without_dev_keeps_last_epoch(tmp_path):
    path = write_records(tmp_path / "train.jsonl", read_sample_records(4))
    settings = REFIT_SETTINGS | {"validation_data_path": None}
    weights = copy_weights(load_archive(train(tmp_path / "run", path, settings=settings)).model)
    last_weights = torch.load(tmp_path / "run/model_state_e4_b0.th")
    assert_close(weights, {name: last_weights[name] for name in weights})


def test_phase_scheduler_restarts_below_previous_peak():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    scheduler, rates = PhaseScheduler(optimizer, warmup_fraction=0.5), []
    for index in range(2):
        scheduler.begin_phase(index, first_step=3 * index, step_count=3)
        for step in range(3 * index, 3 * index + 3):
            scheduler.step_batch(step + 1)
            rates.append(optimizer.param_groups[0]["lr"])
    assert rates == [0.5, 1, 0.5, 0.25, 0.5, 0.25]
