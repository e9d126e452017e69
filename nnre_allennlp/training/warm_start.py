"""The archive that a run starts from, unpacked into the run directory for `--recover`."""

from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary

from nnre_allennlp.common.archives import (
    WEIGHTS_NAME,
    read_archive_config,
    read_training_digests,
    unpack_archive,
)
from nnre_allennlp.data.layout import read_archived_layout
from nnre_allennlp.modules.resources.archived_resource import (
    WARM_START_DIRECTORY,
    create_directory_once,
)


class WarmStartArchive:
    """Unpacks `archive`, and moves its resources, such as a parser, into `serialization_dir`.

    Raises:
        InputError: If `archive` is damaged or contains no extractor.
    """

    def __init__(self, archive: str, serialization_dir: str) -> None:
        self.name = archive
        run_directory = Path(serialization_dir)
        self._directory = run_directory / WARM_START_DIRECTORY

        def write_contents(directory: Path) -> None:
            unpack_archive(archive, directory)
            read_archived_layout(archive, directory)  # rejects a parser's archive
            for member in list(directory.iterdir()):
                destination = run_directory / member.name
                if member.is_dir() and member.name != "vocabulary" and not destination.exists():
                    member.rename(destination)

        if not self._directory.exists():
            create_directory_once(self._directory, write_contents, run_directory)
        self.layout = read_archived_layout(archive, self._directory)
        loader_config = read_archive_config(self._directory).get("data_loader", {})
        self.is_pretraining = loader_config.get("pretraining") is True
        self.vocab = Vocabulary.from_files(self._directory / "vocabulary")
        self.training_digests = read_training_digests(self._directory)

    def load_weights(self) -> dict[str, Any]:
        """Return the archived state dict, on the CPU."""
        return torch.load(self._directory / WEIGHTS_NAME, map_location="cpu", weights_only=True)


def list_tokens(vocab: Vocabulary, namespace: str) -> list[str]:
    """Return the tokens of `namespace` in index order, or none if `vocab` lacks it."""
    if namespace not in vocab.get_namespaces():
        return []
    return [token for _, token in sorted(vocab.get_index_to_token_vocabulary(namespace).items())]
