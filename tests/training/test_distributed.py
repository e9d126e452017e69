"""One run of two workers on the CPU. They take seconds to start, so the tests share it."""

import json
from collections import Counter

import pytest

from nnre_allennlp.formats import read_documents
from tests.support.small_models import (
    CONFIG,
    ROOT,
    format_overrides,
    load_predictor,
    read_final_metrics,
    read_sample_records,
    run_allennlp,
    write_records,
)

EPOCHS = 16


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Nine passages leave one over after four steps of two workers."""
    directory = tmp_path_factory.mktemp("distributed")
    settings = {
        "distributed": {"cuda_devices": [-1, -1]},
        "data_loader.batch_size": 1,
        "validation_data_loader.batch_size": 2,
        "model.adversarial_norm": 0.1,
        "trainer.num_epochs": EPOCHS,
        "trainer.stages": {"entities": 1, "local": 14, "global": 1},
        "trainer.callbacks": ["summary", "batch_recorder"],
    }
    train = write_records(directory / "train.jsonl", read_sample_records(9))
    dev = write_records(directory / "dev.jsonl", read_sample_records(16)[9:])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        flags = [
            "-o",
            format_overrides(train, dev, settings),
            "--include-package",
            "tests.support.batch_recorder",
        ]
        run_allennlp("train", CONFIG, "-s", directory / "run", *flags)
    return directory / "run"


@pytest.fixture(scope="module")
def workers(run):
    return [json.loads((run / f"worker{rank}.json").read_text()) for rank in range(2)]


def test_distributed_training_sees_each_passage_once_per_epoch(run, workers):
    layout = load_predictor(run / "model.tar.gz")._model.layout
    documents = read_documents(run.parent / "train.jsonl")
    passages = [
        " ".join(p.words)
        for document in documents
        for p in layout.split_document(document).passages
    ]
    assert len(passages) == 9
    trained_passages = Counter(
        (epoch, words) for worker in workers for epoch, words in worker["trained_passages"]
    )
    assert trained_passages == Counter(
        (epoch, words) for epoch in range(EPOCHS) for words in passages
    )


def test_distributed_workers_end_with_equal_models(workers):
    first, second = workers
    assert (first["layout"], first["weights"]) == (second["layout"], second["weights"])


def test_distributed_metrics_equal_evaluation_of_archive(run):
    output = run.parent / "evaluated.json"
    run_allennlp(
        "evaluate", run / "model.tar.gz", run.parent / "dev.jsonl", "--output-file", output
    )
    evaluated, in_run = json.loads(output.read_text()), read_final_metrics(run)
    assert evaluated == {name: in_run[f"best_validation_{name}"] for name in evaluated}
    assert 0 < evaluated["entity_f1"] < 1


def test_distributed_log_is_written_by_primary_worker(run):
    logs = [(run / f"out_worker{rank}.log").read_text() for rank in range(2)]
    assert [log.count("was best on dev") for log in logs] == [1, 0]
