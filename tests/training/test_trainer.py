"""One run goes through the stages, and keeps an epoch of the last."""

from allennlp.models.archival import load_archive
from torch.testing import assert_close

from nnre_allennlp.nn.table_filling.stages import Stage
from tests.support.small_models import copy_weights, read_final_metrics


def test_trainer_selects_best_epoch_from_last_stage(scripted_training, tmp_path):
    archive = scripted_training(tmp_path / "run", dev_scores=[0.9, 0.8, 0.9, 0.7, 0.2, 0.1])
    assert (
        list(scripted_training.stages.values()) == ["entities"] * 2 + ["local"] * 2 + ["global"] * 2
    )
    assert read_final_metrics(tmp_path / "run")["best_epoch"] == 4
    assert_close(copy_weights(load_archive(archive).model), scripted_training.weights[4])


def test_trainer_stops_early_only_in_last_stage(scripted_training, tmp_path):
    decreasing_scores = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
    scripted_training(tmp_path / "run", decreasing_scores, {"trainer.patience": 1})
    assert (
        list(scripted_training.stages.values()) == ["entities"] * 3 + ["local"] * 3 + ["global"] * 2
    )
    assert read_final_metrics(tmp_path / "run")["best_epoch"] == 6


def test_trainer_saves_final_stage_in_archive(scripted_training, tmp_path):
    archive = scripted_training(tmp_path / "run", [0.5, 0.6], {"trainer.stages": {"local": 1}})
    assert load_archive(archive).model.stage is Stage.LOCAL


def test_trainer_keeps_last_epoch_without_dev_data(scripted_training, tmp_path):
    archive = scripted_training(tmp_path / "run", [0, 0, 0], {"validation_data_path": None})
    assert_close(copy_weights(load_archive(archive).model), scripted_training.weights[2])


def test_summary_logs_one_line_per_epoch(scripted_training, tmp_path):
    scripted_training(tmp_path / "run", dev_scores=[0.1, 0.2, 0.345])
    log = (tmp_path / "run" / "out.log").read_text()
    assert "Epoch 1/3, entities: loss" in log
    assert "Epoch 3/3, global: loss" in log
    assert "train F1 34.5 for entities" in log
    assert "Epoch 3 was best on train" in log
