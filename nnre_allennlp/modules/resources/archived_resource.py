"""External resources, such as a parser, that are copied into a model's archive.

Each resource has a subdirectory of `serialization_dir` that the config lists under
`include_in_archive`. It is read from its source once, when training starts, and is not stored in
checkpoints.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nnre_allennlp.common.archived_config import compute_source_key
from nnre_allennlp.common.archives import WEIGHTS_NAME
from nnre_allennlp.common.atomic_write import TEMPORARY_PREFIX
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.external_sources import check_external_source

WARM_START_DIRECTORY = "earlier_model"
"""The subdirectory of a run that contains its unpacked warm-start archive."""


def has_trained_weights(serialization_dir: str | None) -> bool:
    """Return whether `serialization_dir` contains archived weights that the model will load."""
    return serialization_dir is not None and any(
        Path(serialization_dir, directory, WEIGHTS_NAME).exists()
        for directory in ("", WARM_START_DIRECTORY)
    )


def compute_fingerprint(parts: Iterable[bytes | np.ndarray]) -> str:
    """Return the first 12 hexadecimal digits of the SHA-256 of the concatenated `parts`."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else part.tobytes())
    return digest.hexdigest()[:12]


class ArchivedResource:
    """The subdirectory `name` of `serialization_dir`. If that is None, copies are temporary."""

    def __init__(self, serialization_dir: str | None, name: str) -> None:
        self._name = name
        self._directory = Path(serialization_dir, name) if serialization_dir else None

    @contextmanager
    def open_copy(self, source: str, write_contents: Callable[[Path], None]) -> Iterator[Path]:
        """Yield the directory of the copy of `source`, which `write_contents` creates if needed."""
        if self._directory is None:
            check_external_source(source)
            with TemporaryDirectory() as temporary_directory:
                write_contents(Path(temporary_directory))
                yield Path(temporary_directory)
            return
        copy_directory = self._directory / compute_source_key(source)
        if not copy_directory.exists():
            check_external_source(source)
            create_directory_once(copy_directory, write_contents, self._directory.parent)
        yield copy_directory

    def get_training_source(self) -> str | None:
        """Return the source that training started with, or None if training has not started."""
        return self._read_training_record().get("source")

    def check_matches_training(self, source: str, contents: str) -> None:
        """Record a description of `source` on the first call, and compare with it on later calls.

        Args:
            source: The resource's name or path.
            contents: The description. Archives store it, so its wording must not change.

        Raises:
            InputError: If `contents` differs from the recorded description.
        """
        training_record = self._read_training_record()
        if training_record and training_record["contents"] != contents:
            raise InputError(
                f"{source} provides {contents}, but the model's {self._name} came from "
                f"{training_record['source']}: {training_record['contents']}.\n"
                "They are not interchangeable. Use a source that matches the one used in training."
            )
        if not training_record and self._directory is not None:
            record = json.dumps({"source": source, "contents": contents})
            create_directory_once(
                self._directory / "training",
                lambda new_directory: (new_directory / "record.json").write_text(record),
                self._directory.parent,
            )

    def _read_training_record(self) -> dict[str, str]:
        if self._directory is None or not (self._directory / "training").exists():
            return {}
        return json.loads((self._directory / "training" / "record.json").read_text())


def create_directory_once(
    directory: Path, write_contents: Callable[[Path], object], serialization_dir: Path
) -> None:
    """Create `directory` atomically, even if the process is killed or another worker races it.

    Args:
        directory: The directory to create.
        write_contents: Populates the staging directory that it is passed.
        serialization_dir: The parent of the staging directory, on the same file system.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=serialization_dir, prefix=TEMPORARY_PREFIX) as temporary_directory:
        staging_directory = Path(temporary_directory, "staging")
        staging_directory.mkdir()
        write_contents(staging_directory)
        try:
            staging_directory.rename(directory)
        except OSError:
            if not directory.exists():
                raise
