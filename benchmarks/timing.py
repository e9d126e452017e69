"""Throughput measurement, and the jobs that several benchmarks time."""

import json
import time
from collections.abc import Callable, Iterable, Iterator

import torch
from allennlp.common.util import lazy_groups_of
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor

from nnre_allennlp.common.document import Document

Job = Callable[[], object]


def measure_rate(
    job: Job, sentence_count: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Run `job` once and return `sentence_count` per second of `clock`."""
    start = clock()
    job()
    return sentence_count / (clock() - start)


def predict_lines(predictor: Predictor, lines: Iterable[str], batch_size: int) -> Iterator[str]:
    """Yield a JSON line per input line, through the calls that `allennlp predict` makes."""
    for batch in lazy_groups_of(map(predictor.load_line, lines), batch_size):
        yield from map(predictor.dump_line, predictor.predict_batch_json(batch))


def build_prediction_job(archive: Archive, documents: list[Document], batch_size: int) -> Job:
    """Return a job that predicts the texts of `documents` in batches of `batch_size`."""
    predictor = Predictor.from_archive(archive)
    lines = [json.dumps({"text": document.text}) for document in documents]
    return lambda: list(predict_lines(predictor, lines, batch_size))


@torch.no_grad()
def measure_bilstm_rate(lengths: list[int]) -> float:
    """Return the best of three rates of the word BiLSTM alone, on random input of `lengths`."""
    lstm = torch.nn.LSTM(250, 250, bidirectional=True)
    batches = [
        torch.randn(max(group), len(group), 250) for group in lazy_groups_of(sorted(lengths), 32)
    ]
    return max(
        measure_rate(lambda: [lstm(batch) for batch in batches], len(lengths)) for _ in range(3)
    )
