"""`--recover` after a kill at the worst moments. A copy of the run directory simulates it."""

import shutil
from pathlib import Path

import pytest
import torch
from allennlp.models.archival import load_archive
from torch.testing import assert_close

from tests.support.small_models import copy_weights, read_final_metrics

DEV_SCORES = [0.9, 0.9, 0.9, 0.9, 0.2, 0.1]
STAGES = ["entities", "entities", "local", "local", "global", "global"]
BEST_EPOCH = 4


@pytest.fixture
def kill_during_write(scripted_training, tmp_path):
    """Returns the run directory as it was halfway through writing a file, and the weights."""

    def run_until(file_name, settings=None):
        run, killed, save = tmp_path / "run", tmp_path / "killed", torch.save

        def save_in_two_halves(contents, path):
            if Path(path).name == file_name:
                save(contents, path)
                Path(path).write_bytes(Path(path).read_bytes()[:1000])
                shutil.copytree(run, killed)
            save(contents, path)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(torch, "save", save_in_two_halves)
            scripted_training(run, DEV_SCORES, settings)
        shutil.rmtree(run)
        return killed, scripted_training.weights

    return run_until


@pytest.mark.parametrize(
    ("file_name", "first_epoch"),
    [
        ("model_state_e1_b0.th", 0),
        ("training_state_e4_b0.th", 3),
        ("model_state_e5_b0.th", 4),
    ],
)
def test_recover_resumes_last_complete_checkpoint_in_correct_stage(
    scripted_training, kill_during_write, file_name, first_epoch
):
    run, _ = kill_during_write(file_name)
    archive = scripted_training(run, DEV_SCORES, recover=True)
    assert scripted_training.stages == dict(list(enumerate(STAGES))[first_epoch:])
    assert read_final_metrics(run)["best_epoch"] == BEST_EPOCH
    assert_close(copy_weights(load_archive(archive).model), scripted_training.weights[BEST_EPOCH])


@pytest.mark.parametrize("best", ["missing", "of the epoch before"])
def test_recover_archives_best_epoch_from_before_kill(scripted_training, kill_during_write, best):
    run, weights = kill_during_write("training_state_e6_b0.th")
    if best == "missing":
        (run / "best.th").unlink()
    else:
        torch.save(weights[BEST_EPOCH - 1], run / "best.th")
    archive = scripted_training(run, DEV_SCORES, recover=True)
    assert scripted_training.stages == {5: "global"}
    assert read_final_metrics(run)["best_epoch"] == BEST_EPOCH
    assert_close(copy_weights(load_archive(archive).model), weights[BEST_EPOCH])


def test_recover_after_last_epoch_only_writes_archive(scripted_training, tmp_path):
    run = tmp_path / "run"
    scripted_training(run, DEV_SCORES).unlink()
    weights = scripted_training.weights[BEST_EPOCH]
    archive = scripted_training(run, DEV_SCORES, recover=True)
    assert scripted_training.stages == {}
    assert_close(copy_weights(load_archive(archive).model), weights)


@pytest.mark.parametrize("is_best_missing", [False, True])
def test_recover_restores_moving_average(scripted_training, kill_during_write, is_best_missing):
    """With a decay of 1 the average stays the first weights, however the others move."""
    settings = {"trainer.moving_average": {"decay": 1, "numerator": 1, "denominator": 1}}
    file_name = "training_state_e6_b0.th" if is_best_missing else "training_state_e4_b0.th"
    run, _ = kill_during_write(file_name, settings)
    average = torch.load(run / "best.th")
    if is_best_missing:
        (run / "best.th").unlink()
    model = load_archive(scripted_training(run, DEV_SCORES, settings, recover=True)).model
    archived = dict(model.named_parameters())
    assert_close(archived, {name: average[name] for name in archived})
