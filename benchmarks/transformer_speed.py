"""Prediction from text to records, as a ratio to a bare encoder in the same run.

python benchmarks/transformer_speed.py runs/transformer/seed-1/model.tar.gz data/conll04

On a CPU, the baseline is float32 roberta-base, and rates are per second of CPU time on one thread.
With --cuda-device, it is the archive's own encoder in bfloat16, and nothing is downloaded.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from allennlp.common.util import lazy_groups_of
from allennlp.models.archival import Archive, load_archive
from reporting import print_heading, print_row
from timing import Job, build_prediction_job, measure_rate
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

import nnre_allennlp.plugin  # noqa: F401
from nnre_allennlp.common.document import Document
from nnre_allennlp.formats import read_documents
from nnre_allennlp.modules.embedders.transformer.embedder import TransformerEmbedder
from nnre_allennlp.modules.embedders.transformer.precision_conversion import PRECISIONS
from nnre_allennlp.nn.kernels import select_attention_kernels

BASELINE = "FacebookAI/roberta-base"
BASELINE_BATCH_SIZE = 16
LARGE_BATCH_SIZE = 256
"""At the baseline's batch size, a GPU mostly waits for kernel launches."""
ROUND_COUNT = 3
CPU_WARM_UP_COUNT = 64

JobBuilder = Callable[[list[Document]], Job]


def build_encoder_job(
    encoder: Any, tokenize: Callable[[str], list[int]], batch_size: int, documents: list[Document]
) -> Job:
    """Return a job that runs `encoder` alone, on pre-tokenized `documents` in sorted batches."""
    sequences = sorted((torch.tensor(tokenize(document.text)) for document in documents), key=len)
    batches = []
    for group in lazy_groups_of(sequences, batch_size):
        padded = pad_sequence(group, batch_first=True, padding_value=-1).to(encoder.device)
        batches.append({"input_ids": padded.clamp(min=0), "attention_mask": (padded >= 0).long()})

    @torch.no_grad()
    def encode_batches() -> float:
        with select_attention_kernels(encoder.device):
            return float(sum(encoder(**batch)[0].sum() for batch in batches))  # waits for a GPU

    return encode_batches


def build_cpu_baselines() -> dict[tuple[str, str], JobBuilder]:
    """Return the job of bare roberta-base, by its name and precision."""
    encoder = AutoModel.from_pretrained(BASELINE, add_pooling_layer=False)
    tokenize = AutoTokenizer.from_pretrained(BASELINE).encode
    job = partial(build_encoder_job, encoder, tokenize, BASELINE_BATCH_SIZE)
    return {(f"bare {BASELINE}", "float32"): job}


def build_gpu_baselines(archive: Archive) -> dict[tuple[str, str], JobBuilder]:
    """Return the jobs of `archive`'s bare encoder at two batch sizes, by name and precision."""
    embedder: Any = next(m for m in archive.model.modules() if isinstance(m, TransformerEmbedder))
    encoder, splitter = deepcopy(embedder.pretrained).bfloat16().eval(), embedder._splitter

    def tokenize(text: str) -> list[int]:
        words = text.split()
        word_to_subwords = splitter(words)
        subword_ids = [subword_id for word in words for subword_id in word_to_subwords[word]]
        return [*splitter.start_token_ids, *subword_ids, *splitter.end_token_ids]

    return {
        (f"bare encoder, batches of {size}", "bfloat16"): partial(
            build_encoder_job, encoder, tokenize, size
        )
        for size in (BASELINE_BATCH_SIZE, LARGE_BATCH_SIZE)
    }


def print_comparison(
    builders: dict[tuple[str, str], JobBuilder],
    groups: list[list[Document]],
    clock: Callable[[], float],
) -> None:
    """Warm up on the first of `groups`, time the others, and print ratios to the first builder.

    Every builder runs in every round, so that a change in the machine's load affects all alike.
    """
    _, *rounds = (
        [measure_rate(build_job(group), len(group), clock) for build_job in builders.values()]
        for group in groups
    )
    print_heading("encoder", "precision", "sentences/s", "median ratio", "range")
    for index, names in enumerate(builders):
        rate = statistics.median(rates[index] for rates in rounds)
        ratios = sorted(rates[index] / rates[0] for rates in rounds)
        ratio_range = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        print_row(*names, f"{rate:.0f}", f"{statistics.median(ratios):.2f}", ratio_range)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="+")
    parser.add_argument("data", type=Path, help="a directory with conll04.corp")
    parser.add_argument(
        "--batch-size", type=int, help="sentences per round (default: 256, or 1024 on a GPU)"
    )
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS)
    parser.add_argument("--cuda-device", type=int, default=-1)
    arguments = parser.parse_args()
    is_gpu = arguments.cuda_device >= 0
    batch_size = arguments.batch_size or (1024 if is_gpu else 256)
    precisions = arguments.precisions or (("float32", "bfloat16") if is_gpu else PRECISIONS)
    torch.set_num_threads(1)
    documents = list(read_documents(arguments.data / "conll04.corp"))
    random.Random(0).shuffle(documents)
    groups = list(lazy_groups_of(documents, batch_size))[: ROUND_COUNT + 1]

    builders = {} if is_gpu else build_cpu_baselines()
    for path in arguments.archives:
        for precision in precisions:
            overrides = {"model.embedder.precision": precision}
            archive = load_archive(path, arguments.cuda_device, overrides)
            builders = builders or build_gpu_baselines(archive)
            builders[path, precision] = partial(
                build_prediction_job, archive, batch_size=batch_size
            )
        if is_gpu:
            print_comparison(builders, groups, time.perf_counter)
            builders = {}
    if not is_gpu:
        print_comparison(builders, [groups[0][:CPU_WARM_UP_COUNT], *groups[1:]], time.process_time)


if __name__ == "__main__":
    main()
