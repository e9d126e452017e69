"""Loading of trained spaCy pipelines."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from nnre_allennlp.common.errors import InputError

UNUSED_COMPONENTS = ("senter", "strings")
"""Always excluded, to reduce the load time."""
ANNOTATORS = ("ner", "lemmatizer", "attribute_ruler")
"""Components whose output only the perceptron pipeline uses."""


def pipeline_exists(name_or_path: str) -> bool:
    """Return whether `name_or_path` is a pipeline directory or an installed package."""
    return Path(name_or_path, "config.cfg").is_file() or spacy.util.is_package(name_or_path)


def load_pipeline(
    name_or_path: str, exclude: Sequence[str] = (), with_annotators: bool = False
) -> Language:
    """Load a spaCy pipeline without its unused components.

    Args:
        name_or_path: The pipeline's package name or directory.
        exclude: Further components to omit.
        with_annotators: Whether to load the `ANNOTATORS`.

    Returns:
        The pipeline.

    Raises:
        InputError: If the pipeline does not exist.
    """
    if not pipeline_exists(name_or_path):
        name = name_or_path if name_or_path.isidentifier() else "en_core_web_lg"
        raise InputError(
            f"{name_or_path} is neither an installed spaCy pipeline nor a pipeline directory.\n"
            f"Download one with: python -m spacy download {name}"
        )
    unused = UNUSED_COMPONENTS if with_annotators else UNUSED_COMPONENTS + ANNOTATORS
    return spacy.load(name_or_path, exclude=[*unused, *exclude])


def build_doc(vocab: Vocab, words: Sequence[str], sent_starts: list[Any] | None = None) -> Doc:
    """Return a Doc of `words`. A whitespace token has an empty form, which spaCy rejects."""
    return Doc(vocab, [word or " " for word in words], sent_starts=sent_starts)
