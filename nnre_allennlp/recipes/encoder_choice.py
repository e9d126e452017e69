"""Chooses the pretrained encoder of a recipe from the language and the entities of a corpus."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE, DISTILLED_RECIPE, ENSEMBLE_RECIPE, Config

MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
SMALL_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NAME_ENCODER = "deepset/roberta-base-squad2"
"""Trained to extract answers, which helps with relations between names but not between terms."""
NAME_ENCODER_RECIPES = (DEFAULT_RECIPE, ENSEMBLE_RECIPE, "pretraining")
MIN_NAME_FRACTION = 0.6


def set_encoder(
    config: Config,
    recipe: str,
    requested: str | None,
    documents: Sequence[Document],
    log: Callable[[str], object],
) -> None:
    """Set the encoder in `config`, if it has one. The recipes' own are English.

    Args:
        config: The config of `recipe`, with the corpus's language.
        recipe: The recipe's name.
        requested: The user's choice, if any.
        documents: The training data.
        log: Receives the choice.

    Raises:
        InputError: If `requested` is set, but the recipe has no pretrained encoder.
    """
    from nnre_allennlp.data.tokenization.word_splitter import get_primary_language

    embedder = config["model"].get("embedder", {})
    if embedder.get("type") != "transformer":
        if requested is not None:
            raise InputError("--encoder needs one of the transformer recipes.")
        return
    if requested is not None:
        directory = Path(requested).expanduser()
        embedder["source"] = str(directory.absolute()) if directory.is_dir() else requested
    elif get_primary_language(config["dataset_reader"]["language"]) != "en":
        is_small = recipe == DISTILLED_RECIPE
        embedder["source"] = SMALL_MULTILINGUAL_ENCODER if is_small else MULTILINGUAL_ENCODER
    elif recipe in NAME_ENCODER_RECIPES and _compute_name_fraction(documents) >= MIN_NAME_FRACTION:
        if _is_available(NAME_ENCODER):
            embedder["source"] = NAME_ENCODER
        else:
            log(f"{NAME_ENCODER} suits these entities better, but it cannot be downloaded.")
    log(f"Encoder: {embedder['source']}. --encoder names another.")


def _compute_name_fraction(documents: Sequence[Document]) -> float:
    """Return the fraction of the entities that start with a capitalized word."""
    starts = [d.text_of(entity)[:2] for d in documents for entity in d.entities]
    return sum(start.istitle() for start in starts) / max(len(starts), 1)


def _is_available(repository: str) -> bool:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(repository, "config.json")
    except OSError:
        return False
    return True
