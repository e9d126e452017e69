"""A syntax source that runs the biaffine parser trained by training_config/parser.jsonnet."""

import copy
import json
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from allennlp.data import Vocabulary
from overrides import overrides

from nnre_allennlp.common.archives import (
    WEIGHTS_NAME,
    read_archive_config,
    unpack_archive,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.namespaces import CHARACTERS, TAGS, WORDS
from nnre_allennlp.modules.encoders.parser_encoder import ParserEncoder
from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource, compute_fingerprint
from nnre_allennlp.modules.syntax.sentence_cache import Sentence
from nnre_allennlp.modules.syntax.source import ParserSignature, Syntax, SyntaxSource
from nnre_allennlp.modules.syntax.tree_decoder import TreeDecoder

VOCABULARY_FILES = [
    f"vocabulary/{name}.txt" for name in (WORDS, CHARACTERS, TAGS, "non_padded_namespaces")
]
DECODER_FILE = "decoder.npz"
"""The weights that trees need. Copies in archives from before 0.5.0 do not have this file."""


@SyntaxSource.register("parser")
class ParserSyntax(SyntaxSource):
    """The encoder states, tags and trees of an archived biaffine parser.

    Args:
        archive: The parser's model archive or run directory.
        trainable: Whether the states come from a fine-tuned copy of the encoder (neural stacking),
            whose parameter names contain `stacked_encoder`. Tags and trees stay frozen.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Raises:
        InputError: If `archive` is not a parser archive, or differs from the one used in training.
    """

    def __init__(
        self, archive: str, trainable: bool = False, serialization_dir: str | None = None
    ) -> None:
        resource = ArchivedResource(serialization_dir, "syntax")
        with resource.open_copy(archive, partial(_copy_parser, Path(archive))) as directory:
            vocab = Vocabulary.from_files(directory / "vocabulary")
            encoder = _load_encoder(directory, vocab)
            decoder_path = directory / DECODER_FILE
            decoder = TreeDecoder(_load_weights(decoder_path)) if decoder_path.exists() else None
        weights = compute_fingerprint(weight.numpy() for weight in encoder.state_dict().values())
        signature = ParserSignature(
            f"biaffine {weights}", encoder.get_output_dim(), encoder.tagger.out_features
        )
        super().__init__(archive, signature, serialization_dir)
        self.tag_names = [vocab.get_token_from_index(i, TAGS) for i in range(signature.tag_count)]
        # Not a submodule, so that checkpoints, the optimizer and train() ignore it.
        self._parse_sentences = partial(_parse_sentences, encoder)
        if decoder is not None:
            self._decode_trees = partial(_decode_trees, encoder, decoder)
            self.dependency_count = decoder.dependency_count
        self.stacked_encoder = copy.deepcopy(encoder).train() if trainable else None
        if self.stacked_encoder is not None:
            self.stacked_encoder.tagger.requires_grad_(False)

    @overrides(check_signature=False)
    def read(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        return self._parse_sentences(sentences, self._placement.device)

    @overrides(check_signature=False)
    def read_trees(self, sentences: Sequence[Sentence]) -> list[Tree]:
        return self._decode_trees(sentences, self._placement.device)

    @overrides(check_signature=False)
    def forward(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        frozen = super().forward(sentences)
        if self.stacked_encoder is None or not any(sentences):
            return frozen
        stacked = iter(self.stacked_encoder(list(filter(None, sentences))).to(self._placement))
        return [
            syntax._replace(states=next(stacked)[: len(sentence)]) if sentence else syntax
            for sentence, syntax in zip(sentences, frozen, strict=True)
        ]


def _parse_sentences(
    encoder: ParserEncoder, sentences: Sequence[Sentence], device: torch.device
) -> list[Syntax]:
    states = encoder.to(device)(sentences)  # (batch, length, width)
    tags = encoder.tagger(states).argmax(dim=-1).cpu()
    states = states.cpu()
    return [  # Cloned, because a cached view would keep the whole padded batch in memory.
        Syntax(states[row, : len(sentence)].clone(), tags[row, : len(sentence)].clone())
        for row, sentence in enumerate(sentences)
    ]


def _decode_trees(
    encoder: ParserEncoder,
    decoder: TreeDecoder,
    sentences: Sequence[Sentence],
    device: torch.device,
) -> list[Tree]:
    return decoder.to(device)(encoder.to(device)(sentences), list(map(len, sentences)))


def _copy_parser(archive: Path, directory: Path) -> None:
    """Write the settings, vocabulary and weights of the parser in `archive` to `directory`."""
    hint = (
        "Train one with: allennlp train training_config/parser.jsonnet -s runs/parser -o "
        """'{"train_data_path": "train.conllu", "validation_data_path": "dev.conllu"}'"""
    )
    (directory / "vocabulary").mkdir()
    try:
        with TemporaryDirectory() as temporary_directory:
            unpacked = Path(temporary_directory)
            unpack_archive(archive, unpacked)
            settings = read_archive_config(unpacked)["model"]["encoder"]
            weights = torch.load(unpacked / WEIGHTS_NAME, "cpu", weights_only=True)
            for name in VOCABULARY_FILES:
                shutil.copyfile(unpacked / name, directory / name)
    except InputError as error:
        raise InputError(f"{error}\n{hint}") from error
    except (FileNotFoundError, KeyError) as error:
        raise InputError(
            f"{archive} is not a complete archive of a biaffine_dependency_parser.\n{hint}"
        ) from error

    (directory / "encoder.json").write_text(json.dumps(settings))
    encoder_weights = {
        name.removeprefix("encoder."): weight.numpy()
        for name, weight in weights.items()
        if name.startswith("encoder.")
    }
    np.savez(directory / "weights.npz", **encoder_weights)
    decoder_weights = {
        name: weight.numpy() for name, weight in weights.items() if not name.startswith("encoder.")
    }
    np.savez(directory / DECODER_FILE, **decoder_weights)


def _load_encoder(directory: Path, vocab: Vocabulary) -> ParserEncoder:
    # Preserve the RNG state, so that the model's initial weights are the same as with a dump.
    with torch.random.fork_rng(devices=[]):
        encoder = ParserEncoder(vocab, **json.loads((directory / "encoder.json").read_text()))
    encoder.load_state_dict(_load_weights(directory / "weights.npz"))
    return encoder.eval()


def _load_weights(path: Path) -> dict[str, torch.Tensor]:
    with np.load(path) as weights:
        return {name: torch.from_numpy(weights[name]) for name in weights}
