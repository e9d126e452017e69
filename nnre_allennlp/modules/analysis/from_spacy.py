"""Tags, lemmas, chunks and entity labels from a spaCy pipeline."""

from collections.abc import Sequence
from functools import partial
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_model_from_config

from nnre_allennlp.common.annotations import Mention
from nnre_allennlp.modules.resources.archived_pipeline import load_archived_pipeline, share_vectors
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource
from nnre_allennlp.modules.resources.spacy_pipelines import build_doc, load_pipeline
from nnre_allennlp.modules.syntax.from_spacy import TAGGER_NAMES
from nnre_allennlp.modules.syntax.sentence_cache import Sentence
from nnre_allennlp.perceptron.hashed_passages import Analysis

DIRECTORY_NAME = "pipeline"
SENTENCE_BATCH_SIZE = 64
MAX_STRING_COUNT = 500_000
"""A pipeline interns every word that it processes, so it is rebuilt above this string count."""
CHUNK_LABELS = {
    **dict.fromkeys(("NOUN", "PROPN"), "NP"),
    **dict.fromkeys(("VERB", "AUX", "PART"), "VP"),
    **{"ADP": "PP", "ADV": "ADVP", "ADJ": "ADJP"},
}
"""Consecutive words with the same label form a chunk. Any other word is a one-word chunk."""


class SpacyAnalyser:
    """Runs the archived copy of `pipeline`, and returns the annotations that it supports."""

    def __init__(self, pipeline: str, serialization_dir: str | None = None) -> None:
        load = partial(load_pipeline, with_annotators=True)
        nlp = load_archived_pipeline(pipeline, load, DIRECTORY_NAME, serialization_dir)
        self._nlp = _add_label_strings(nlp)
        ArchivedResource(serialization_dir, DIRECTORY_NAME).check_matches_training(
            pipeline,
            f"spaCy {nlp.lang}_{nlp.meta['name']} {nlp.meta['version']} "
            f"with {', '.join(nlp.pipe_names) or 'no components'}",
        )

    def __call__(self, sentences: Sequence[Sentence]) -> list[Analysis]:
        """Return the analysis of each of `sentences`."""
        if len(self._nlp.vocab.strings) > MAX_STRING_COUNT:
            self._nlp = _add_label_strings(_copy_without_strings(self._nlp))
        docs = (build_doc(self._nlp.vocab, words) for words in sentences)
        analyses = map(
            _convert_doc,
            sentences,
            self._nlp.pipe(docs, batch_size=SENTENCE_BATCH_SIZE),
            strict=True,
        )
        has_tags = any(map(self._nlp.has_pipe, TAGGER_NAMES))
        return [analysis if has_tags else analysis._replace(tags=()) for analysis in analyses]


def _copy_without_strings(nlp: Language) -> Language:
    copy, excluded = load_model_from_config(nlp.config), ["strings", "vectors"]
    share_vectors(nlp, copy.vocab)
    with TemporaryDirectory() as directory:  # from_bytes would lose an entity ruler's phrases
        nlp.to_disk(directory, exclude=excluded)
        return copy.from_disk(directory, exclude=excluded)


def _add_label_strings(nlp: Language) -> Language:
    """Intern the labels: archived copies have no strings, and a tagger writes only hashes."""
    for labels in nlp.pipe_labels.values():
        for label in labels:
            nlp.vocab.strings.add(label)
    return nlp


def _convert_doc(words: Sentence, doc: Doc) -> Analysis:
    return Analysis(
        words,
        [token.tag_ or token.pos_ for token in doc],
        [token.lemma_ for token in doc],
        find_chunks(doc),
        [[Mention(entity.start, entity.end, entity.label_) for entity in doc.ents]],
    )


def find_chunks(doc: Doc) -> list[tuple[int, str]]:
    """Return the (head index, label) of each chunk of `doc`, in order.

    The chunks are spaCy's noun phrases and, outside them, runs of words headed by their last word.
    """
    labels = [CHUNK_LABELS.get(token.pos_) for token in doc]
    has_phrases = doc.has_annotation("DEP") and doc.vocab.get_noun_chunks is not None
    phrases = list(doc.noun_chunks) if has_phrases else []
    phrase_indices = {token.i for phrase in phrases for token in phrase}
    chunks = [(phrase.root.i, "NP") for phrase in phrases]
    for index, (token, label) in enumerate(zip(doc, labels, strict=True)):
        continues_run = (
            label and labels[index + 1 : index + 2] == [label] and index + 1 not in phrase_indices
        )
        if (
            index not in phrase_indices
            and not continues_run
            and (name := label or token.pos_ or token.tag_)
        ):
            chunks.append((index, name))
    return sorted(chunks)
