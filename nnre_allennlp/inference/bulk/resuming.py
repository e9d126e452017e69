"""Finds where a run stopped, and verifies that it is the same run."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from nnre_allennlp.common.archive_cache import compute_archive_digest
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import PARTIAL_ANNOTATION_KEYS, SYMMETRIC_KEY, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import format_line_location
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.common.output_paths import get_resume_metadata_path
from nnre_allennlp.formats.parsing.json_fields import omit_keys
from nnre_allennlp.formats.records import is_error, to_record
from nnre_allennlp.inference.bulk.job import Job, ProgressCounts, list_errors

_RESTART_HINT = "or start again with --force."


def write_resume_metadata(output: Path, job: Job) -> None:
    """Record the archive and settings of `job` in a hidden file beside `output`."""
    with write_atomically(get_resume_metadata_path(output)) as temporary_path:
        temporary_path.write_text(json.dumps(_build_metadata(job)) + "\n", encoding="ascii")


def check_resume_metadata(output: Path, job: Job) -> None:
    """Raise InputError unless `output` was started with the archive and settings of `job`."""
    path = get_resume_metadata_path(output)
    try:
        stored = dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(
            f"{output} cannot be resumed: without a readable {path.name} beside it, it is not a "
            f"known output of `nnre predict`. Choose another output path, {_RESTART_HINT}"
        ) from error
    for name, value in _build_metadata(job).items():
        if stored.get(name) != value:
            raise InputError(
                f"{output} was started with {name} {json.dumps(stored.get(name))}, and this run "
                f"has {json.dumps(value)}. Resume with the same archive and settings, "
                f"{_RESTART_HINT}"
            )


def skip_finished(
    output: Path, documents: Iterator[Document], counts: ProgressCounts, has_given_entities: bool
) -> Iterator[Document]:
    """Return the `documents` that have no record in `output` yet, and truncate a partial record.

    The existing records are added to `counts`. With `has_given_entities`, their entities must be
    those of `documents`.

    Raises:
        InputError: If a record is not the prediction of its document.
    """
    with output.open("r+b") as file:
        for line_number, line in enumerate(file, start=1):
            document = next(documents, None)
            actual, is_complete = _parse_prefix(line), line.endswith(b"\n")
            if document is not None:
                expected = _encode_prefix(to_record(document))
                if actual == expected and _is_prediction(
                    json.loads(line), document, has_given_entities
                ):
                    counts.add([line], list_errors([document]))
                    if not is_complete:
                        file.write(b"\n")
                    continue
                if (
                    actual is None
                    and not is_complete
                    and expected.startswith(line[: len(expected)])
                ):
                    file.truncate(file.tell() - len(line))
                    return chain([document], documents)
            raise InputError(
                f"{format_line_location(output, line_number)} is not the prediction of input text "
                f"{line_number}. Resume with the same inputs and options, {_RESTART_HINT}"
            )
    return documents


def _is_prediction(record: dict[str, Any], document: Document, has_given_entities: bool) -> bool:
    """Return whether `record` is a prediction that has the keys and entities of `document`."""
    if is_error(document):
        return True
    expected = json.loads(encode_json(to_record(document)))
    predicted_keys = {"relations", SYMMETRIC_KEY, *([] if has_given_entities else ["entities"])}
    predicted_keys |= PARTIAL_ANNOTATION_KEYS  # which a prediction omits
    has_predictions = {"entities", "relations"} <= record.keys()
    return has_predictions and omit_keys(record, predicted_keys) == omit_keys(
        expected, predicted_keys
    )


def _encode_prefix(record: dict[str, Any]) -> bytes:
    """Return the start of a record's line, which does not depend on the predictions."""
    identity = {key: record[key] for key in ("id", "text") if key in record}
    return encode_json(identity).removesuffix("}").encode() if identity else b'{"error"'


def _parse_prefix(line: bytes) -> bytes | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return _encode_prefix(record) if isinstance(record, dict) else None


def _build_metadata(job: Job) -> dict[str, Any]:
    metadata = {"the archive of SHA-256": compute_archive_digest(Path(job.archive)), **job.settings}
    if job.has_given_entities:  # Otherwise the reading options shape only the texts.
        metadata |= asdict(job.options)
    return json.loads(json.dumps(metadata))
