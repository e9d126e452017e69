"""The copy of a spaCy pipeline in a model's archive."""

from collections.abc import Callable
from pathlib import Path

from spacy.language import Language
from spacy.strings import StringStore
from spacy.util import load_meta, load_model_from_config
from spacy.vocab import Vocab

from nnre_allennlp.modules.resources.archived_resource import ArchivedResource
from nnre_allennlp.modules.resources.archived_vectors import has_vector_table, load_archived_vectors
from nnre_allennlp.modules.resources.pipeline_config import DEFAULT_TOKENIZER, read_pipeline_config
from nnre_allennlp.modules.resources.spacy_pipelines import UNUSED_COMPONENTS

SEPARATE_VECTORS_KEY = "vectors_apart"
"""A meta.json key: true if the vectors are stored in the table shared with `WordVectors`."""


def load_archived_pipeline(
    pipeline: str,
    load_original: Callable[[str], Language],
    directory_name: str,
    serialization_dir: str | None,
) -> Language:
    """Load the archived copy of a spaCy pipeline, creating the copy if needed.

    Args:
        pipeline: The pipeline's package name or directory.
        load_original: Loads `pipeline` with only the components to archive.
        directory_name: The resource's subdirectory of `serialization_dir`.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Returns:
        The copy, with its vectors restored from their 8-bit table.

    Raises:
        InputError: If `pipeline` cannot be loaded, or has a component that is not allowed.
    """

    def write_contents(directory: Path) -> None:
        nlp = load_original(pipeline)
        nlp.meta[SEPARATE_VECTORS_KEY] = has_vector_table(nlp)
        if nlp.meta[SEPARATE_VECTORS_KEY]:
            load_archived_vectors(pipeline, serialization_dir, nlp=nlp)
            # Keep one row: an entity ruler runs the pipeline while it loads.
            nlp.vocab.vectors.data = nlp.vocab.vectors.data[:1]
            nlp.vocab.vectors.key2row = {}
        nlp.to_disk(directory, exclude=["strings"])
        read_pipeline_config(directory).to_disk(directory / "config.cfg")

    with ArchivedResource(serialization_dir, directory_name).open_copy(
        pipeline, write_contents
    ) as directory:
        nlp = _load_copy(directory)
    if nlp.meta[SEPARATE_VECTORS_KEY]:
        table = load_archived_vectors(pipeline, serialization_dir)
        nlp.vocab.vectors.data = table.numbers * table.scales
        nlp.vocab.vectors.key2row = dict(zip(table.keys.tolist(), table.rows.tolist(), strict=True))
    return nlp


def _load_copy(directory: Path) -> Language:
    config, exclude = read_pipeline_config(directory), list(UNUSED_COMPONENTS)
    if config["nlp"]["tokenizer"] != DEFAULT_TOKENIZER:
        # Some tokenizers unpickle their data, and the input is already split into words.
        config["nlp"]["tokenizer"] = DEFAULT_TOKENIZER
        exclude.append("tokenizer")
    nlp = load_model_from_config(config, meta=load_meta(directory / "meta.json"), exclude=exclude)
    return nlp.from_disk(directory, exclude=exclude)


def share_vectors(nlp: Language, vocab: Vocab) -> None:
    """Assign the vectors of `nlp` to `vocab`, without the strings of previously seen words."""
    nlp.vocab.vectors.strings = StringStore()
    vocab.vectors = nlp.vocab.vectors
