"""A syntax source that runs a spaCy pipeline."""

from collections.abc import Sequence
from typing import Any

import torch
from overrides import overrides
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.resources.archived_pipeline import load_archived_pipeline, share_vectors
from nnre_allennlp.modules.resources.archived_resource import compute_fingerprint
from nnre_allennlp.modules.resources.spacy_pipelines import build_doc, load_pipeline
from nnre_allennlp.modules.syntax.sentence_cache import Sentence
from nnre_allennlp.modules.syntax.source import ParserSignature, Syntax, SyntaxSource
from nnre_allennlp.nn.dependency_decoding import ROOT

TAGGER_NAMES = ("tagger", "morphologizer")


@SyntaxSource.register("spacy")
class SpacySyntax(SyntaxSource):
    """The input states and trees of a spaCy parser, and the tags of its tagger or morphologizer.

    Args:
        pipeline: The pipeline's package name or directory.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Raises:
        InputError: If `pipeline` is missing, has no parser, or differs from training's.
    """

    def __init__(self, pipeline: str, serialization_dir: str | None = None) -> None:
        nlp = load_archived_pipeline(pipeline, _load_for_syntax, "syntax", serialization_dir)
        self._nlp = nlp
        self._tagger = next(
            (_get_component(nlp, name) for name in TAGGER_NAMES if nlp.has_pipe(name)), None
        )
        encoder = _get_parser_encoder(nlp)
        weights = compute_fingerprint(
            layer.get_param(name)
            for layer in _get_component(nlp, "parser").model.walk()
            for name in layer.param_names
            if layer.has_param(name)
        )
        signature = ParserSignature(
            f"spaCy {nlp.lang}_{nlp.meta['name']} {nlp.meta['version']} {weights}",
            encoder.get_dim("nO"),
            len(self._tagger.labels) if self._tagger else 0,
        )
        super().__init__(pipeline, signature, serialization_dir)
        self.tag_names = list(self._tagger.labels) if self._tagger else []
        dependencies = _get_component(nlp, "parser").labels
        self._dependency_indices = {label: index for index, label in enumerate(dependencies)}
        self.dependency_count = len(dependencies)

    @overrides(check_signature=False)
    def read(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        docs = self._encode_docs(sentences)
        states = _get_parser_encoder(self._nlp).predict(docs)
        tags = self._tagger.predict(docs) if self._tagger else [[0] * len(doc) for doc in docs]
        return [
            Syntax(torch.tensor(doc_states), torch.tensor(doc_tags, dtype=torch.long))
            for doc_states, doc_tags in zip(states, tags, strict=True)
        ]

    @overrides(check_signature=False)
    def read_trees(self, sentences: Sequence[Sentence]) -> list[Tree]:
        parser, docs = _get_component(self._nlp, "parser"), self._encode_docs(sentences)
        # The parser writes hashes of its moves' labels, and needs their strings to deprojectivize.
        for labels in (parser.labels, *parser.moves.labels.values()):
            for label in labels:
                docs[0].vocab.strings.add(label)
        return [
            Tree(
                torch.tensor([ROOT if word.head == word else word.head.i + 1 for word in doc]),
                torch.tensor([self._dependency_indices.get(word.dep_, 0) for word in doc]),
            )
            for doc in parser.pipe(docs, batch_size=len(docs))
        ]

    def _encode_docs(self, sentences: Sequence[Sentence]) -> list[Doc]:
        """Return one single-sentence Doc per sentence, with the shared encoders' outputs."""
        # A Vocab interns every word that it sees, so each batch uses a new one.
        vocab = Vocab(lex_attr_getters=self._nlp.vocab.lex_attr_getters)  # type: ignore[attr-defined]
        share_vectors(self._nlp, vocab)
        docs = [
            build_doc(vocab, words, sent_starts=[index == 0 for index in range(len(words))])
            for words in sentences
        ]
        for name in _list_shared_encoders(self._nlp):
            docs = list(_get_component(self._nlp, name).pipe(docs, batch_size=len(docs)))
        return docs


def _get_component(nlp: Language, name: str) -> Any:
    """Return the component `name` as `Any`, since spaCy types it as a plain callable."""
    return nlp.get_pipe(name)


def _get_parser_encoder(nlp: Language) -> Model:
    """Return the parser's embedded encoder, or its listener to a shared encoder."""
    return _get_component(nlp, "parser").model.get_ref("tok2vec").layers[0]


def _list_shared_encoders(nlp: Language) -> list[str]:
    return [name for name, component in nlp.pipeline if hasattr(component, "listeners")]


def _load_for_syntax(pipeline: str) -> Language:
    nlp = load_pipeline(pipeline)
    if not nlp.has_pipe("parser"):
        raise InputError(
            f'The spaCy pipeline {pipeline} has no component named "parser".\n'
            "Download a pipeline with a parser: python -m spacy download en_core_web_lg"
        )
    for name in set(nlp.component_names) - {"parser", *TAGGER_NAMES, *_list_shared_encoders(nlp)}:
        nlp.remove_pipe(name)
    return nlp
