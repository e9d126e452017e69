"""Run a trained model over texts in any format.

It writes a record for each text, in order. A text that cannot be used gets an error record, and
the exit status is then 1.
"""

import argparse
import json
import sys
from collections.abc import Generator
from contextlib import closing, redirect_stdout
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from nnre_allennlp.commands._device_arguments import add_device_argument
from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import (
    add_read_arguments,
    get_read_options,
    parse_label_mapping,
)
from nnre_allennlp.common.errors import InputError, require_extra
from nnre_allennlp.common.file_io import is_regular_file
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.formats import Report
from nnre_allennlp.formats.file_discovery import list_input_files
from nnre_allennlp.formats.parsing.parquet import is_parquet
from nnre_allennlp.formats.reading import estimate_text_count
from nnre_allennlp.inference.bulk.job import Batch, Job, ProgressCounts, predict_locally
from nnre_allennlp.inference.bulk.outputs import lock_output, open_output
from nnre_allennlp.inference.bulk.resuming import check_resume_metadata, skip_finished
from nnre_allennlp.inference.loading import find_or_download_archive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("archive", metavar="ARCHIVE", help="a model.tar.gz or its run directory")
    parser.add_argument(
        "inputs", nargs="+", metavar="IN", help="files, directories, globs or - for stdin"
    )
    parser.add_argument(
        "-o",
        "--output",
        default=STANDARD_OUTPUT,
        metavar="OUT",
        help="a file of records, or a .parquet file (default: standard output)",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="continue after OUT's last record")
    add_force_argument(existing)
    parser.add_argument("--threshold", type=float, help="the minimum score, from 0 to 1")
    parser.add_argument(
        "--given-entities",
        action="store_true",
        help="keep the input's entities, and find only the relations between them",
    )
    parser.add_argument(
        "--map-label",
        action="append",
        type=parse_label_mapping,
        default=[],
        metavar="GIVEN=KNOWN",
        help="which of the model's labels a given entity's label means (may be repeated)",
    )
    add_device_argument(parser)
    parser.add_argument(
        "--overrides", type=json.loads, default={}, metavar="JSON", help="keys of the config"
    )
    parser.add_argument(
        "--ray", action="store_true", help="predict on Ray: at RAY_ADDRESS, else on this machine"
    )
    parser.add_argument(
        "--workers", type=int, metavar="N", help="with --ray (default: one for each CPU)"
    )
    add_read_arguments(parser, text_key_count="+")


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    from tqdm import tqdm

    job, report, counts = _build_job(arguments), Report(), ProgressCounts()
    _check_paths(job, arguments)
    _check_ray(job, arguments)
    output = open_output(arguments.output, job, arguments.resume)
    # Standard output is for records, whatever a library prints.
    with (
        lock_output(arguments.output),
        redirect_stdout(sys.stderr),
        closing(_predict_batches(job, arguments, report, counts)) as batches,
    ):
        total = estimate_text_count(job.inputs, job.options) if sys.stderr.isatty() else None
        # If the model does not load, the output is untouched.
        first_batch = list(islice(batches, 1))
        progress = tqdm(total=total, unit=" texts", initial=counts.total, disable=None, leave=False)
        with output as write, progress:
            for lines, errors in chain(first_batch, batches):
                write(lines)
                counts.add(lines, errors)
                progress.update(len(lines))

    print(_format_counts(counts), *report.lines(), sep="\n", file=sys.stderr)
    if counts.failed:
        summary = (
            f"{format_count(counts.failed, 'text')} could not be used, and got an error record."
        )
        raise InputError("\n".join([*counts.first_errors, summary]))


def _format_counts(counts: ProgressCounts) -> str:
    parts = (
        format_count(counts.total - counts.failed, "document"),
        format_count(counts.entities, "entity"),
        format_count(counts.relations, "relation"),
        format_count(counts.failed, "error"),
    )
    return f"Wrote {format_count(counts.total, 'record')}.\n{', '.join(parts)}."


def _build_job(arguments: argparse.Namespace) -> Job:
    if not isinstance(overrides := arguments.overrides, dict):
        raise InputError('--overrides must be an object, such as {"model.threshold": 0.8}.')
    if arguments.threshold is not None:
        overrides = overrides | {"model.threshold": arguments.threshold}
    settings = {
        "overrides": overrides,
        "given_entities": arguments.given_entities,
        "label_map": dict(arguments.map_label),
    }
    options = replace(get_read_options(arguments), annotations=arguments.given_entities)
    return Job(
        str(find_or_download_archive(arguments.archive)),
        arguments.inputs,
        options,
        settings,
        -1 if arguments.ray and arguments.cuda_device is None else arguments.cuda_device,
    )


def _predict_batches(
    job: Job, arguments: argparse.Namespace, report: Report, counts: ProgressCounts
) -> Generator[Batch]:
    documents, output = job.read(report), Path(arguments.output)
    if arguments.resume and _has_contents(output):
        check_resume_metadata(output, job)
        documents = skip_finished(output, documents, counts, job.has_given_entities)
    if arguments.ray:
        from nnre_allennlp.inference.bulk._ray_executor import predict_on_ray

        yield from predict_on_ray(job, counts.total, arguments.workers, report)
    else:
        yield from predict_locally(job, documents)


def _check_paths(job: Job, arguments: argparse.Namespace) -> None:
    """Check the paths before the model loads, which takes seconds."""
    list_input_files(job.inputs, job.options)
    if arguments.output == STANDARD_OUTPUT:
        if arguments.resume:
            raise InputError("--resume needs an output file. Specify it with -o.")
        return
    output = Path(arguments.output)
    if is_parquet(output) and arguments.resume:
        raise InputError(
            f"{output}: a Parquet file is written whole or not at all, so it cannot be resumed. "
            "Use a .jsonl file, or omit --resume."
        )
    suffixes = ".jsonl", ".ndjson", ".parquet"
    check_output(output, job.inputs, job.options, True, suffixes, [job.archive])
    if _has_contents(output) and not (arguments.resume or arguments.force):
        hint = "Replace" if is_parquet(output) else "Continue with --resume, or replace"
        raise InputError(f"{output} exists. {hint} it with --force.")


def _check_ray(job: Job, arguments: argparse.Namespace) -> None:
    if arguments.workers is not None and not (arguments.ray and arguments.workers > 0):
        raise InputError("--workers needs --ray, and a number from 1 up.")
    if not arguments.ray:
        return
    require_extra("ray", "--ray", "ray", "pyarrow", "pandas")
    if (job.cuda_device or 0) > 0:
        raise InputError(
            "Ray gives each worker a GPU of its own, which it addresses as --cuda-device 0. "
            "Choose the GPUs with CUDA_VISIBLE_DEVICES."
        )
    for path in list_input_files(job.inputs, job.options):
        if not is_regular_file(path):
            raise InputError(f"{path}: --ray may have to read an input twice. Use a regular file.")


def _has_contents(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
