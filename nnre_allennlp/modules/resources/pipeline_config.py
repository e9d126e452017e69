"""The allow-list for an archived spaCy pipeline's config, which names code to run."""

import re
from pathlib import Path

from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config
from thinc.api import Config

from nnre_allennlp.common.archives import walk_config
from nnre_allennlp.common.errors import InputError

DEFAULT_TOKENIZER = {"@tokenizers": "spacy.Tokenizer.v1"}
_ALLOWED_VALUES = {
    "lang": r"[a-z]{2,3}",
    "factory": "tok2vec|tagger|morphologizer|(beam_)?(parser|ner)|senter|sentencizer"
    "|(trainable_)?lemmatizer|(attribute|entity|span)_ruler|textcat(_multilabel)?",
    "@architectures": r"spacy\.(Tok2Vec|Tok2VecListener|HashEmbedCNN|MultiHashEmbed|CharacterEmbed"
    r"|(Maxout|Mish)WindowEncoder|Tagger|TransitionBasedParser|TextCat[A-Za-z]+)\.v\d",
    "@misc": r"spacy\.(levenshtein_compare|\w+_filter)\.v\d",
    "@scorers": r"spacy\.\w+_scorer\.v\d",
    "@tokenizers": r"spacy\.(Tokenizer\.v1|[a-z]{2}\.[A-Za-z]+Tokenizer)",
    "@vectors": r"spacy\.Vectors\.v1",
}
"""A pattern for each key that names code. Any other "@" key is rejected, as is "source"."""


def read_pipeline_config(directory: Path) -> Config:
    """Return the config in `directory`, without its training sections and their paths.

    Raises:
        InputError: If it names anything but spaCy's own languages, components and functions.
    """
    stored_config = load_config(directory / "config.cfg", interpolate=True)
    sections = {name: stored_config[name] for name in ("nlp", "components")}
    config = Config(DEFAULT_CONFIG.interpolate() | sections)
    for key, value in walk_config(sections):
        if key in _ALLOWED_VALUES or key == "source" or key.startswith("@"):
            pattern = _ALLOWED_VALUES.get(key)
            if not (pattern and isinstance(value, str) and re.fullmatch(pattern, value)):
                raise InputError(
                    f"The spaCy pipeline's config has {key} = {value!r}, which an archive may not "
                    "contain. Use a pipeline of spaCy's built-in, non-transformer components."
                )
    if config.interpolate() != config:  # spaCy interpolates again, after this check
        raise InputError("The spaCy pipeline's config has nested variable references.")
    return config
