"""Prediction and global training on one thread, as ratios to a bare BiLSTM in the same run.

python benchmarks/speed.py runs/conll04/model.tar.gz data/conll04
"""

import argparse
import gc
import random
import resource
import statistics
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from allennlp.common import Params
from allennlp.common.util import lazy_groups_of
from allennlp.data import DataLoader
from allennlp.models.archival import Archive, load_archive
from allennlp.training import Trainer
from reporting import print_heading, print_row
from timing import Job, build_prediction_job, measure_bilstm_rate, measure_rate

import nnre_allennlp.plugin  # noqa: F401
from nnre_allennlp.common.document import Document
from nnre_allennlp.formats import read_documents

Round = tuple[Job, list[Document]]
ROUND_SENTENCE_COUNT = 1024
EPOCH_COUNT = 4


def iter_prediction_rounds(
    archive: Archive, documents: list[Document], batch_size: int
) -> Iterator[Round]:
    """Yield prediction jobs on disjoint groups of `documents`, so no text is cached."""
    for group in lazy_groups_of(documents, ROUND_SENTENCE_COUNT if batch_size > 1 else 100):
        yield build_prediction_job(archive, group, batch_size), group


def iter_training_rounds(archive: Archive, train: Path) -> Iterator[Round]:
    """Yield epochs of the archive's trainer: batching, search, loss, gradients and updates."""
    config = archive.config.duplicate()
    loader = DataLoader.from_params(
        config["data_loader"], reader=archive.dataset_reader, data_path=str(train)
    )
    settings = config["trainer"].as_dict(quiet=True) | {"stages": {"global": 1}, "callbacks": []}
    with TemporaryDirectory() as directory:
        trainer = Trainer.from_params(
            Params(settings), model=archive.model, data_loader=loader, serialization_dir=directory
        )
        for epoch in range(EPOCH_COUNT):
            yield partial(trainer._train_epoch, epoch), loader.documents


def measure_and_print(name: str, rounds: Iterable[Round]) -> None:
    """Time `rounds` against the baseline and print a row. The first round is a warm-up."""
    model_rates, baseline_rates = [], []
    for job, documents in rounds:
        model_rates.append(measure_rate(job, len(documents)))
        baseline_rates.append(measure_bilstm_rate([len(document.tokens) for document in documents]))
    slowdowns = sorted(b / a for a, b in zip(model_rates[1:], baseline_rates[1:], strict=True))
    rates = [f"{statistics.median(rates[1:]):,.0f}" for rates in (model_rates, baseline_rates)]
    ratios = [f"1/{x:.1f}" for x in (statistics.median(slowdowns), slowdowns[-1], slowdowns[0])]
    print_row(name, *rates, ratios[0], " to ".join(ratios[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", help="a model trained with lstm.jsonnet")
    parser.add_argument("data", type=Path, help="a directory with train.json and conll04.corp")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    gc.freeze()  # as the commands do
    print_heading("job", "sentences/s", "bare BiLSTM", "median ratio", "range")

    non_adversarial = {"model.adversarial_norm": 0}
    for name, overrides in (
        ("global training", non_adversarial),
        ("global training, batches of 32", non_adversarial | {"data_loader.batch_size": 32}),
        ("global training, fp32", non_adversarial | {"model.mixed_precision": False}),
        ("global training, adversarial", {}),
    ):
        archive = load_archive(arguments.archive, overrides=overrides)
        measure_and_print(name, iter_training_rounds(archive, arguments.data / "train.json"))
    peak_gigabytes = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    )  # Linux counts in KiB

    texts = list(read_documents(arguments.data / "conll04.corp"))
    random.Random(0).shuffle(texts)
    archive = load_archive(arguments.archive)
    for batch_size, count in ((1024, 5120), (256, 5120), (32, 3072), (1, 400)):
        measure_and_print(
            f"predict, batches of {batch_size}",
            iter_prediction_rounds(archive, texts[:count], batch_size),
        )
    print(f"\nPeak memory in training: {peak_gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
