"""Protects inputs and annotations from commands that overwrite their output without asking."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import is_regular_file
from nnre_allennlp.common.output_paths import check_output_path
from nnre_allennlp.formats.file_discovery import list_read_paths
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.reading import read_documents

SAMPLE_DOCUMENT_COUNT = 1000


def check_replaceable_outputs(
    output_names: Iterable[str], input_patterns: Sequence[str], other_inputs: Sequence[Path]
) -> None:
    """Raise InputError if one of `output_names` is an input, another output or annotated data.

    The inputs are the files of `input_patterns`, and `other_inputs`.
    """
    used_paths = list(other_inputs)
    for pattern in input_patterns:
        with suppress(InputError):  # the reader reports a missing input
            used_paths += list_read_paths([pattern], ReadOptions())
    for path in map(Path, output_names):
        check_output_path(path, used_paths, force=True)
        if is_regular_file(path) and _has_gold_annotations(path):
            raise InputError(f"{path} holds annotations. Choose another output path, or delete it.")
        used_paths.append(path)


def _has_gold_annotations(path: Path) -> bool:
    """Predictions have scores. With given entities, only their relations do."""
    documents: list[Document] = []
    with suppress(InputError):
        options = ReadOptions(skip_invalid=True)
        documents += islice(read_documents(path, options), SAMPLE_DOCUMENT_COUNT)
    scores = [relation.score for document in documents for relation in document.relations]
    scores += [entity.score for document in documents for entity in document.entities]
    return bool(scores) and all(score is None for score in scores)
