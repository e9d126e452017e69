"""Runs a job through Ray Data: one task reads, a pool of workers predicts, and the driver writes.

A block is one row of pickled messages, since a record's other keys need not fit any columns. Ray
keeps the blocks in order, and runs a task again if its worker dies. No task writes, so that repeats
no record.
"""

import logging
import os
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, Datasource, ExecutionResources, ReadTask
from ray.data.block import BlockMetadata
from ray.exceptions import RayActorError

from nnre_allennlp.common.archive_cache import CACHE_VARIABLE
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import Report
from nnre_allennlp.inference.bulk.cluster import connect_to_ray, get_cluster_address
from nnre_allennlp.inference.bulk.job import Batch, Job, group_documents, predict_group
from nnre_allennlp.inference.loading import LoadedModel

logger = logging.getLogger(__name__)

MAX_RETRY_COUNT = 5
"""Per group of texts, so that a text which exhausts a worker's memory ends the run."""
QUEUE_BYTES_PER_WORKER = 16 << 20


def predict_on_ray(job: Job, skipped: int, workers: int | None, report: Report) -> Iterator[Batch]:
    """Yield the batches of `job` after the first `skipped` texts, predicted by `workers`.

    `report` receives the reader's counts.
    """
    warn_once = cache(logger.warning)
    with connect_to_ray(workers):
        dataset = _build_dataset(job, skipped, _get_pool_size(job, workers))
        try:
            for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                for message in _unpack_block(block):
                    if isinstance(message, Exception):
                        raise message
                    if isinstance(message, Report):
                        report.counts, report.notes = message.counts, message.notes
                    elif isinstance(message, str):
                        warn_once(message)
                    else:
                        yield message
        except RayActorError as error:
            raise InputError(
                f"{error}\nRay's workers keep dying, possibly from lack of memory. Try fewer "
                "--workers."
            ) from error


def _get_pool_size(job: Job, workers: int | None) -> int:
    kind = "GPU" if job.cuda_device == 0 else "CPU"
    available = int(ray.cluster_resources().get(kind, 0))
    size = workers or max(available, 1)
    if size > available:
        shortage = f"Each worker needs a {kind}, and Ray has {available} for {size}."
        if not get_cluster_address():
            raise InputError(f"{shortage} Lower --workers, or omit --cuda-device.")
        logger.warning("%s The rest start if the cluster grows.", shortage)
    return size


def _build_dataset(job: Job, skipped: int, workers: int) -> ray.data.Dataset:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # what matters is raised
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # for max_task_retries
    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # bytes, so that blocks are never joined
    # Ray collects the reader's blocks ten times a second, and by default only two each time.
    context._max_num_blocks_in_streaming_gen_buffer = 2 * workers
    context.execution_options.preserve_order = True
    context.execution_options.resource_limits = ExecutionResources.for_limits(
        object_store_memory=workers * QUEUE_BYTES_PER_WORKER
    )
    texts = ray.data.read_datasource(_TextSource(job, skipped), override_num_blocks=1, num_cpus=0)
    return texts.map_batches(
        _Worker,
        fn_constructor_args=(job, [ray.put(Path(job.archive).read_bytes())]),
        batch_size=None,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=2),
        num_cpus=1,
        num_gpus=int(job.cuda_device == 0),
        max_task_retries=MAX_RETRY_COUNT,
    )


class _TextSource(Datasource):
    """Groups of documents, and then the report or the error that ended the reading."""

    def __init__(self, job: Job, skipped: int) -> None:
        super().__init__()
        self._job, self._skipped, self._working_directory = job, skipped, Path.cwd()

    @property
    def supports_distributed_reads(self) -> bool:
        return False  # so only the driver's machine needs the files

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        return [ReadTask(self._read_blocks, unknown)]

    def _read_blocks(self) -> Iterator[pa.Table]:
        os.chdir(self._working_directory)  # error records name a file as the user did
        report = Report()
        try:
            yield from map(
                _pack_block, group_documents(islice(self._job.read(report), self._skipped, None))
            )
        except (InputError, OSError) as error:
            yield _pack_block(error)
        else:
            yield _pack_block(report)


class _Worker:
    """Turns a group of documents into a batch and its warnings, and passes other messages on."""

    def __init__(self, job: Job, archive: list[ray.ObjectRef]) -> None:
        self._job, [self._archive] = job, archive
        self._warnings: SimpleQueue[logging.LogRecord] = SimpleQueue()
        logging.getLogger("nnre_allennlp").addHandler(QueueHandler(self._warnings))

    @cached_property
    def _model(self) -> LoadedModel:
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        os.environ[CACHE_VARIABLE] = ""  # the copy is opened only once
        import torch

        torch.set_num_threads(1)
        with TemporaryDirectory() as directory:
            archive_copy = Path(directory, "model.tar.gz")
            archive_copy.write_bytes(ray.get(self._archive))
            try:
                return replace(self._job, archive=str(archive_copy)).load()
            except InputError as error:
                raise InputError(
                    str(error).replace(str(archive_copy), self._job.archive)
                ) from error

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        for message in _unpack_block(block):
            if isinstance(message, list):
                try:
                    message = predict_group(self._model, message)
                except (InputError, OSError) as error:
                    message = error
            # They share a block, so that a task that is run again gives as many blocks as before.
            warning_messages = [
                self._warnings.get().getMessage() for _ in range(self._warnings.qsize())
            ]
            yield _pack_block(*warning_messages, message)


def _pack_block(*messages: object) -> pa.Table:
    return pa.table({"messages": pa.array([pickle.dumps(messages)], pa.large_binary())})


def _unpack_block(block: pa.Table) -> Iterator[Any]:
    return (message for row in block.to_pylist() for message in pickle.loads(row["messages"]))
