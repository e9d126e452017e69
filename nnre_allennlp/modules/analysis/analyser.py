"""Combines the annotations of a syntax source, a spaCy pipeline and lexicons."""

import json
import logging
from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from allennlp.common import FromParams
from torch import nn

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.formats import ReadOptions
from nnre_allennlp.modules.analysis.from_spacy import SpacyAnalyser
from nnre_allennlp.modules.analysis.lexicon import FORMAT_HINT, Lexicon, read_lexicon_entries
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource, compute_fingerprint
from nnre_allennlp.modules.syntax import SyntaxSource
from nnre_allennlp.modules.syntax.sentence_cache import Sentence, SentenceCache
from nnre_allennlp.perceptron.hashed_passages import Analysis

logger = logging.getLogger(__name__)


class Analyser(nn.Module, FromParams):
    """Annotates passages for the perceptron pipeline. Every source is optional.

    Args:
        syntax: The source of part-of-speech tags. If None, the tags come from `pipeline`.
        pipeline: A spaCy pipeline's package name or directory.
        lexicons: The path of a lexicon file, or a list of paths.
        encoding: The text encoding of the lexicon files.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Raises:
        InputError: If a setting is invalid, or a source is unreadable or differs from training's.
    """

    def __init__(
        self,
        syntax: SyntaxSource | None = None,
        pipeline: Any = None,
        lexicons: Any = (),
        encoding: str = "utf-8",
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__()
        is_valid = pipeline is None or isinstance(pipeline, str)
        check_setting("pipeline", pipeline, is_valid, "a spaCy pipeline's name or directory")
        paths = [lexicons] if isinstance(lexicons, str) else lexicons or ()
        is_valid = isinstance(paths, list | tuple) and all(isinstance(path, str) for path in paths)
        check_setting("lexicons", lexicons, is_valid, "a list of file paths")
        ReadOptions(encoding=encoding)  # validates the encoding
        if syntax is not None and not syntax.tag_names:
            raise InputError(f"The setting syntax must provide tags, got {syntax.signature}.")
        self._syntax = syntax
        self._tag_names = syntax.tag_names if syntax else []
        self._lexicon_paths = paths
        self._lexicons = _load_archived_lexicons(paths, encoding, serialization_dir)
        self._spacy = SpacyAnalyser(pipeline, serialization_dir) if pipeline else None
        self._cache = SentenceCache[Analysis]()

    def forward(self, passages: Sequence[Passage]) -> list[Analysis]:
        """Return the analysis of each of `passages`."""
        if not (self._syntax or self._spacy or self._lexicons):
            return [Analysis(passage.words) for passage in passages]
        sentences = [sentence for passage in passages for sentence in passage.sentences]
        results = iter(self._cache.get_or_compute(sentences, self._analyse, self.training))
        analyses = [
            _concatenate_analyses(list(islice(results, len(passage.sentences))))
            for passage in passages
        ]
        if self.training:
            self._warn_about_unmatched_lexicons(analyses)
        return analyses

    def get_extra_state(self) -> dict[str, Any]:
        """Return the source types and the tag names, which a dump that replaces a parser lacks."""
        return {"tag_names": self._tag_names, "sources": self._list_sources()}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        """Restore the tag names from `state`. Raise InputError if its source types differ."""
        if state["sources"] != self._list_sources():
            raise InputError(
                f"The model was trained with the sources {state['sources']}, and cannot run with "
                f"{self._list_sources()}. Do not override model.sources, or retrain the model."
            )
        self._tag_names = state["tag_names"]

    def _list_sources(self) -> list[str]:
        sources = {"syntax": self._syntax, "pipeline": self._spacy, "lexicons": self._lexicons}
        return [key for key, source in sources.items() if source]

    def _analyse(self, sentences: list[Sentence]) -> list[Analysis]:
        analyses = self._spacy(sentences) if self._spacy else list(map(Analysis, sentences))
        if self._syntax is not None:
            analyses = [
                analysis._replace(tags=[self._tag_names[tag] for tag in syntax.tags.tolist()])
                for analysis, syntax in zip(analyses, self._syntax.eval()(sentences), strict=True)
            ]
        return list(map(self._add_lexicon_classes, analyses))

    def _warn_about_unmatched_lexicons(self, analyses: Sequence[Analysis]) -> None:
        """Log each lexicon with no match. Lexicons are the last entries of `Analysis.classes`."""
        for source, path in enumerate(self._lexicon_paths, start=-len(self._lexicons)):
            if not any(analysis.classes[source] for analysis in analyses):
                logger.warning("%s matches nothing in the training data. %s", path, FORMAT_HINT)

    def _add_lexicon_classes(self, analysis: Analysis) -> Analysis:
        matches = [
            lexicon.find_phrases(analysis.words, analysis.lemmas) for lexicon in self._lexicons
        ]
        return analysis._replace(classes=[*analysis.classes, *matches])


def _load_archived_lexicons(
    paths: Sequence[str], encoding: str, serialization_dir: str | None
) -> list[Lexicon]:
    resource, copies = ArchivedResource(serialization_dir, "lexicons"), []
    for path in paths:

        def write_contents(directory: Path, path: str = path) -> None:
            entries = read_lexicon_entries(Path(path).expanduser(), encoding)
            (directory / "entries.json").write_text(json.dumps(entries))

        with resource.open_copy(path, write_contents) as directory:
            copies.append((directory / "entries.json").read_bytes())
    if paths:
        resource.check_matches_training(
            ", ".join(paths), f"the entries {compute_fingerprint(copies)}"
        )
    return [Lexicon(json.loads(copy)) for copy in copies]


def _concatenate_analyses(sentences: Sequence[Analysis]) -> Analysis:
    if len(sentences) == 1:
        return sentences[0]
    offsets = accumulate((len(sentence.words) for sentence in sentences), initial=0)
    offset_sentences = list(zip(islice(offsets, len(sentences)), sentences, strict=True))
    return Analysis(
        [word for sentence in sentences for word in sentence.words],
        [tag for sentence in sentences for tag in sentence.tags],
        [lemma for sentence in sentences for lemma in sentence.lemmas],
        [
            (offset + head, label)
            for offset, sentence in offset_sentences
            for head, label in sentence.chunks
        ],
        [
            [
                phrase.shift(offset)
                for offset, sentence in offset_sentences
                for phrase in sentence.classes[source]
            ]
            for source in range(len(sentences[0].classes))
        ],
    )
