"""A text that a model or an ancestor was trained on never counts in its dev score."""

import json

import pytest

from tests.support.edited_archives import copy_archive, read_members
from tests.support.small_models import (
    CONFIG,
    read_final_metrics,
    read_sample_records,
    run_allennlp,
    write_records,
)

RECORDS = read_sample_records(20)


def train_generation(directory, train_records, dev_records, start_from=None):
    directory.mkdir()
    settings = {
        "train_data_path": write_records(directory / "train.jsonl", train_records),
        "validation_data_path": write_records(directory / "dev.jsonl", dev_records),
        "data_loader.start_from": start_from,
        "model.hash_bits": 12,
        "trainer.num_epochs": 2,
    }
    overrides = json.dumps(settings, default=str)
    run_allennlp("train", CONFIG.with_stem("perceptron"), "-s", directory / "run", "-o", overrides)
    return directory / "run"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return train_generation(tmp_path_factory.mktemp("runs") / "first", RECORDS[:5], RECORDS[15:])


def test_dev_excludes_texts_of_every_generation(first_run, tmp_path):
    second_run = train_generation(tmp_path / "second", RECORDS[5:10], RECORDS[15:], first_run)
    third_run = train_generation(tmp_path / "third", RECORDS[10:15], RECORDS, second_run)
    assert "Excluded from dev: 15 texts" in (third_run / "out.log").read_text()

    held_out, output_path = tmp_path / "second" / "dev.jsonl", tmp_path / "metrics.json"
    run_allennlp("evaluate", third_run, held_out, "--output-file", output_path)
    expected, actual = json.loads(output_path.read_text()), read_final_metrics(third_run)
    assert expected == {name: actual[f"best_validation_{name}"] for name in expected}


def test_dev_of_only_ancestor_texts_reports_no_score(first_run, tmp_path):
    run = train_generation(tmp_path / "second", RECORDS[5:10], RECORDS[:5], first_run)
    assert not any("validation" in name for name in read_final_metrics(run))


def test_archive_without_digests_reports_no_dev_score(first_run, tmp_path):
    members = {"training_digests.txt": None}
    archive = copy_archive(first_run / "model.tar.gz", tmp_path / "old.tar.gz", members=members)
    run = train_generation(tmp_path / "second", RECORDS[5:10], RECORDS[15:], archive)
    assert not any("validation" in name for name in read_final_metrics(run))
    assert "does not record its training texts" in (run / "out.log").read_text()
    assert "training_digests.txt" not in read_members(run / "model.tar.gz")
