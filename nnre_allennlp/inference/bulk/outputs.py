"""The destinations of a run's lines: standard output, a records file or a Parquet file."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import is_regular_file
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT, get_resume_metadata_path
from nnre_allennlp.formats.file_discovery import list_input_files
from nnre_allennlp.formats.parsing.parquet import has_signature, is_parquet, require_pyarrow
from nnre_allennlp.inference.bulk.job import Job
from nnre_allennlp.inference.bulk.resuming import write_resume_metadata

Write = Callable[[list[str]], None]


def open_output(name: str, job: Job, appending: bool) -> AbstractContextManager[Write]:
    """Validate the output `name` for `job`, and return a context that yields its writer.

    No file is touched until the context is entered. With `appending`, existing records are kept.
    """
    if name == STANDARD_OUTPUT:
        return nullcontext(partial(_write, sys.stdout))
    path = Path(name)
    return (
        _open_parquet_file(path, job)
        if is_parquet(path)
        else _open_records_file(path, job, appending)
    )


@contextmanager
def lock_output(name: str) -> Iterator[None]:
    """Make this process the only writer of the output `name` within the block.

    Raises:
        InputError: If another process holds the lock.
    """
    path = Path(name)
    if name == STANDARD_OUTPUT or (path.exists() and not is_regular_file(path)):
        yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(f"{get_resume_metadata_path(path.resolve())}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another `nnre predict` is writing {path}.") from None
    try:
        yield
    finally:
        lock.release()


def _write(file: IO[str], lines: list[str]) -> None:
    file.write("".join(lines))
    file.flush()


@contextmanager
def _open_records_file(path: Path, job: Job, appending: bool) -> Iterator[Write]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if appending else "w", encoding="ascii", newline="") as file:
        if is_regular_file(path) and file.tell() == 0:
            write_resume_metadata(path, job)
        yield partial(_write, file)


def _open_parquet_file(path: Path, job: Job) -> AbstractContextManager[Write]:
    inputs = list_input_files(job.inputs, job.options)
    if other_files := [file for file in inputs if not has_signature(file)]:
        raise InputError(
            f"{path} would take its columns from the input, but {other_files[0]} is not Parquet. "
            "Use a .jsonl file with -o."
        )
    if job.has_given_entities and (job.options.rename_entities or job.options.drop_entities):
        raise InputError(
            f"{path} would keep the input's entities column, so none can be renamed or dropped. "
            "Use --map-label, or use a .jsonl file with -o."
        )
    require_pyarrow()
    from nnre_allennlp.inference.bulk._parquet_output import ParquetOutput

    output = ParquetOutput(inputs, keeps_entities=job.has_given_entities)

    @contextmanager
    def open_writer() -> Iterator[Write]:
        with output.open(path) as write:
            yield lambda lines: write(list(map(json.loads, lines)))

    return open_writer()
