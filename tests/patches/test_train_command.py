"""What `allennlp train` does before it builds anything."""

import os
import shutil
import sys

import pytest
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.training import util

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.patches.train_command import patch_train_command
from tests.support.small_models import (
    CONFIG,
    format_overrides,
    load_predictor,
    read_sample_records,
    run_allennlp,
    train,
    write_records,
)

ONE_EPOCH = {"trainer.num_epochs": 1}


@pytest.fixture(autouse=True)
def patched_command(monkeypatch):
    monkeypatch.setattr(util, "create_serialization_dir", util.create_serialization_dir)
    monkeypatch.setattr(os, "environ", {})
    patch_train_command()


@pytest.fixture
def corpus(tmp_path):
    return write_records(tmp_path / "train.jsonl", read_sample_records(2))


@pytest.mark.parametrize("leftover", ["no directory", "an empty directory", "half a config"])
def test_recover_handles_run_killed_at_start(leftover, corpus, tmp_path):
    run = tmp_path / "run"
    if leftover != "no directory":
        run.mkdir()
    if leftover == "half a config":
        (run / "config.json").write_text('{"dataset_reader": {')
        (run / ".nnre-leftover" / "unfinished").mkdir(parents=True)
    assert load_predictor(
        train(run, corpus, settings=ONE_EPOCH, recover=True)
    )._model.layout.labels.entities
    assert not list(run.glob(".nnre-*"))


def test_recover_rejects_other_config_or_unrelated_directory(corpus, tmp_path):
    train(tmp_path / "run", corpus, settings=ONE_EPOCH)
    with pytest.raises(ConfigurationError, match="does not match"):
        train(tmp_path / "run", corpus, recover=True)
    with pytest.raises(ConfigurationError, match="wrong directory"):
        train(tmp_path, corpus, recover=True)


def test_distributed_recover_rebuilds_vocabulary_and_divides_threads(corpus, tmp_path, monkeypatch):
    run, settings = tmp_path / "run", {"distributed": {"cuda_devices": [-1, -1]}}
    monkeypatch.setattr("torch.multiprocessing.spawn", lambda *args, **kwargs: sys.exit())
    monkeypatch.setattr("torch.get_num_threads", lambda: 8)
    command = ["train", CONFIG, "-s", run, "-o", format_overrides(corpus, settings=settings)]
    with pytest.raises(SystemExit):
        run_allennlp(*command)
    complete = Vocabulary.from_files(run / "vocabulary")
    (run / "vocabulary" / "words.txt").write_text("")
    with pytest.raises(SystemExit):
        run_allennlp(*command, "--recover")
    assert Vocabulary.from_files(run / "vocabulary") == complete
    assert os.environ["OMP_NUM_THREADS"] == "4"


def test_force_does_not_delete_warm_start_archive(extractor_archive, corpus, tmp_path):
    (tmp_path / "run").mkdir()
    archive = shutil.copy(extractor_archive, tmp_path / "run")
    settings = format_overrides(corpus, settings={"data_loader.start_from": archive})
    with pytest.raises(InputError, match=r"--force would delete .*model\.tar\.gz"):
        run_allennlp("train", CONFIG, "-s", tmp_path / "run", "--force", "-o", settings)
    assert (tmp_path / "run" / "model.tar.gz").exists()


def test_force_does_not_delete_data_that_a_glob_names(corpus, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(corpus, tmp_path / "run" / "corrected.jsonl")
    settings = format_overrides(
        corpus, settings={"train_data_path": str(tmp_path / "*" / "*.jsonl")}
    )
    with pytest.raises(InputError, match=r"--force would delete .*corrected\.jsonl"):
        run_allennlp("train", CONFIG, "-s", tmp_path / "run", "--force", "-o", settings)


def test_train_logs_to_stderr_and_ends_with_archive_path(corpus, tmp_path, capfd, monkeypatch):
    with open(1, "w", closefd=False) as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)  # pytest's stream bypasses the descriptor
        archive = train(tmp_path / "run", corpus, settings=ONE_EPOCH)
        monkeypatch.undo()
    out, err = capfd.readouterr()
    assert out == ""
    assert str(archive) in err.partition("was best on train")[2]
