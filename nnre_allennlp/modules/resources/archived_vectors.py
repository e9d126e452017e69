"""The copy of a word vector table in a model's archive."""

from pathlib import Path

from spacy.language import Language
from spacy.strings import get_string_id

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource
from nnre_allennlp.modules.resources.glove import read_glove
from nnre_allennlp.modules.resources.spacy_pipelines import load_pipeline, pipeline_exists
from nnre_allennlp.modules.resources.vector_table import VectorTable


def load_archived_vectors(
    source: str, serialization_dir: str | None, nlp: Language | None = None
) -> VectorTable:
    """Load the archived copy of a vector table, creating the copy if needed.

    Args:
        source: A GloVe text file, or a spaCy pipeline's package name or directory.
        serialization_dir: The run directory or unpacked archive that stores the copy.
        nlp: The pipeline `source`, if it is already loaded.

    Returns:
        The quantized table.

    Raises:
        InputError: If there is no copy and `source` is missing, malformed or has no vectors.
    """

    def write_contents(directory: Path) -> None:
        table = _convert_pipeline_vectors(source, nlp) if nlp else _read_table(source)
        table.save(directory / "table.npz")

    with ArchivedResource(serialization_dir, "vectors").open_copy(
        source, write_contents
    ) as directory:
        return VectorTable.load(directory / "table.npz")


def has_vector_table(nlp: Language) -> bool:
    """Return whether `nlp` has per-word vectors, as opposed to none or floret subword vectors."""
    return nlp.vocab.vectors.mode == "default" and nlp.vocab.vectors.n_keys > 0


def _read_table(source: str) -> VectorTable:
    path = Path(source)
    if path.is_file():
        words, vectors = read_glove(path)
        # If a word has several lines, the first takes precedence.
        rows = {get_string_id(words[row]): row for row in reversed(range(len(words)))}
        return VectorTable.from_vectors(rows, vectors)
    if source.isidentifier() or path.is_dir() or pipeline_exists(source):
        nlp = load_pipeline(source, exclude=("tok2vec", "tagger", "morphologizer", "parser"))
        return _convert_pipeline_vectors(source, nlp)
    raise InputError(
        f"{source}: there is no such file of word vectors. Download the paper's with:\n"
        "curl -LO https://nlp.stanford.edu/data/glove.6B.zip && unzip glove.6B.zip"
    )


def _convert_pipeline_vectors(source: str, nlp: Language) -> VectorTable:
    if not has_vector_table(nlp):
        raise InputError(
            f"The spaCy pipeline {source} has no table of word vectors.\n"
            "Download a pipeline with vectors: python -m spacy download en_core_web_lg"
        )
    return VectorTable.from_vectors(nlp.vocab.vectors.key2row, nlp.vocab.vectors.data)
