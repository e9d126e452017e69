"""Corpus statistics and warnings, which `nnre stats`, `nnre init` and the training log share."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.data.corpus.coverage import Coverage, CoverageCounts
from nnre_allennlp.data.corpus.partial_annotation import compute_negative_surplus
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.data.passages import DocumentPassages, align_annotations
from nnre_allennlp.data.tokenization import word_splitter
from nnre_allennlp.formats.parsing.normalization import normalize_label

MIN_RELATION_FREE_FRACTION = 0.01
"""With a smaller fraction of relation-free sentences, a model predicts relations in most text."""

GRAIN_NAMES = {"words": "whole words", "parts": "parts of words", "characters": "characters"}


@dataclass
class SplitStatistics:
    """The counts of one split of a corpus, such as train or dev."""

    name: str
    sentences: int = 0
    words: int = 0
    passages: int = 0
    texts: Counter[str] = field(default_factory=Counter)
    entities: Counter[str] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)
    coverage: Coverage = field(default_factory=Coverage)
    entities_only: int = 0
    partly_annotated: int = 0
    negative_surplus: int = 0
    sentences_with_relations: int = 0
    relation_free_sentences: int = 0

    @classmethod
    def from_documents(
        cls, name: str, documents: Iterable[Document], layout: Layout
    ) -> SplitStatistics:
        """Count the annotated `documents` of the split `name` under `layout`."""
        split = cls(name)
        for document in documents:
            if document.annotated is not AnnotationLevel.NOTHING:
                passages = layout.split_document(document)
                split._count(passages)
                split.coverage.add(passages, layout)
        return split

    @property
    def documents(self) -> int:
        """The number of documents."""
        return self.texts.total()

    def _count(self, passages: DocumentPassages) -> None:
        document, sentence_starts = passages.document, passages.words.sentence_starts
        sentences = len(sentence_starts) - 1
        self.sentences += sentences
        self.words += len(passages.words.forms)
        self.passages += len(passages.passages)
        self.texts[compute_text_digest(document.text)] += 1
        self.entities.update(entity.label for entity in document.entities)
        self.relations.update(relation.label for relation in document.relations)
        self.partly_annotated += document.get_known_spans() is not None
        self.negative_surplus += compute_negative_surplus(document)
        if document.annotated is AnnotationLevel.ENTITIES:
            self.entities_only += 1
            return
        relation_mentions = align_annotations(document, passages.words).relations
        arguments = (
            mention for relation in relation_mentions for mention in (relation.head, relation.tail)
        )
        with_relations = len({bisect_right(sentence_starts, m.start) for m in arguments})
        self.sentences_with_relations += with_relations
        self.relation_free_sentences += sentences - with_relations


@dataclass(frozen=True)
class CorpusStatistics:
    """A layout, the training split that it was learned from, and the held-out splits."""

    layout: Layout
    train: SplitStatistics
    held_out: Sequence[SplitStatistics] = ()
    initial_layout: Layout | None = None
    """The layout of the warm start, if any."""

    @classmethod
    def from_documents(
        cls,
        layout: Layout,
        train: Iterable[Document],
        dev: Iterable[Document] | None,
        initial_layout: Layout | None = None,
    ) -> CorpusStatistics:
        """Count `train` and `dev` under `layout`, which may extend an `initial_layout`."""
        held_out = [] if dev is None else [SplitStatistics.from_documents("dev", dev, layout)]
        return cls(
            layout, SplitStatistics.from_documents("train", train, layout), held_out, initial_layout
        )

    @property
    def splits(self) -> list[SplitStatistics]:
        """The training split, followed by the held-out ones."""
        return [self.train, *self.held_out]

    def check_dev_labels(self) -> None:
        """Raise InputError if the dev split shares no entity label with the training split."""
        if self.held_out and self.held_out[0].entities.keys().isdisjoint(self.train.entities):
            raise InputError(
                "The validation data has no entity with a label of the training data, so it cannot "
                "select an epoch. Provide a validation_data_path (for `nnre init`, DEV) from the "
                "same corpus, or let `nnre init` split some off."
            )

    def format_summary(self) -> list[str]:
        """Return the statistics and the warnings as a few lines."""
        lines = [self.format_layout()]
        for split in self.splits:
            sizes = [
                format_count(split.documents, "document"),
                format_count(split.sentences, "sentence"),
            ]
            entities, relations = split.coverage.entities, split.coverage.relations
            line = (
                f"{split.name}: {', '.join(sizes)}. The tables hold {format_coverage(entities)} of "
            )
            line += format_count(entities.gold, "entity")
            if relations.gold:
                line += f" and {format_coverage(relations)} of "
                line += format_count(relations.gold, "relation")
            lines += [f"{line}.", *(f"  {miss}" for miss, _ in format_misses(split.coverage))]
        return lines + list(self.find_warnings())

    def format_layout(self) -> str:
        """Return the layout as one line."""
        layout, labels = self.layout, self.layout.labels
        sizes = [
            f"text split into {GRAIN_NAMES[layout.grain]} ({layout.language})",
            f"passages of {format_count(layout.passage_sentences, 'sentence')}",
            format_count(labels.diagonals, "diagonal"),
            format_count(len(labels.entities), "entity label"),
            format_count(len(labels.relations), "relation label"),
        ]
        if labels.schema:
            sizes.append(f"a schema of {format_count(len(labels.schema), 'signature')}")
        return f"Layout: {', '.join(sizes)}."

    def find_warnings(self) -> Iterator[str]:
        """Yield a message for each problem of the corpus."""
        if not word_splitter.is_supported_language(self.layout.language):
            yield (
                f'spaCy has no rules for the language "{self.layout.language}", so its '
                "multi-language rules split the text."
            )
        if self.initial_layout:
            yield from _describe_label_changes(self.initial_layout, self.layout, self.train)
        yield from _find_label_variants(self.splits)
        yield from _find_training_warnings(self.train, self.layout.labels)
        for split in self.held_out:
            yield from _find_held_out_warnings(split, self.train, self.layout.labels)


def format_coverage(counts: CoverageCounts) -> str:
    """Return the percentage that `counts` covers, rounded down so that 100% means all."""
    if not counts.gold:
        return "-"
    return f"{math.floor(1000 * (counts.gold - counts.misses.total()) / counts.gold) / 10:.1f}%"


def format_misses(coverage: Coverage) -> Iterator[tuple[str, str]]:
    """Yield a line and an example for each reason of a miss in `coverage`."""
    for kind, counts in ("entity", coverage.entities), ("relation", coverage.relations):
        for reason, count in counts.misses.most_common():
            yield f"{format_count(count, kind)} lost: {reason}", counts.examples[reason]


def _describe_label_changes(
    initial_layout: Layout, layout: Layout, train: SplitStatistics
) -> Iterator[str]:
    if initial_layout.language != layout.language:
        yield f'The language changes from "{initial_layout.language}" to "{layout.language}".'
    for kind, model_labels, data_labels in (
        ("entity", set(initial_layout.labels.entities), train.entities.keys()),
        ("relation", initial_layout.labels.relations, train.relations.keys()),
    ):
        if new := sorted(data_labels - model_labels):
            yield f"The model gains {format_count(len(new), f'{kind} label')}: {', '.join(new)}."
        if missing := sorted(model_labels - data_labels):
            yield (
                f"{train.name} lacks {format_count(len(missing), f'{kind} label')} of the model: "
                f"{', '.join(missing)}. Such a label remains, but degrades without examples. "
                "Train on the earlier data too, to keep finding it."
            )


def _find_label_variants(splits: Sequence[SplitStatistics]) -> Iterator[str]:
    """Yield a warning for each two labels that differ only in case or separators."""
    for kind, key in ("entity", "entities"), ("relation", "relations"):
        spellings: dict[str, str] = {}
        for label, _ in sum(
            (getattr(split, key) for split in splits), Counter[str]()
        ).most_common():
            if (usual := spellings.setdefault(normalize_label(label), label)) != label:
                yield (
                    f'The {kind} labels "{usual}" and "{label}" differ only in spelling, but are '
                    f"learned as two. Merge them with --rename-{kind} '{label}={usual}' "
                    f'(in a config, "rename_{key}").'
                )


def _find_training_warnings(train: SplitStatistics, labels: LabelScheme) -> Iterator[str]:
    if train.partly_annotated and train.negative_surplus < 0:
        yield (
            f"{train.name} has {format_count(train.partly_annotated, 'document')} with only some "
            "entities marked, and too little text that is known to have none. Unmarked words "
            "therefore train as non-entities, and the model will miss entities. Add fully "
            "annotated documents, or predict with --given-entities."
        )
    if not train.relations:
        if not labels.relations:
            yield f"{train.name} has no relations, so the model will find entities only."
        return
    if train.entities_only:
        yield (
            f"{train.name} has {format_count(train.entities_only, 'document')} annotated for "
            "entities "
            'only. A record says that it has no relation with "relations": [].'
        )
    free_count = train.relation_free_sentences
    if free_count < MIN_RELATION_FREE_FRACTION * (free_count + train.sentences_with_relations):
        count_text = f"only {format_count(free_count, 'sentence')}" if free_count else "no sentence"
        yield (
            f"{train.name} has {count_text} without a relation, so the model may predict false "
            "relations in ordinary text. Add annotated sentences that have none."
        )


def _find_held_out_warnings(
    split: SplitStatistics, train: SplitStatistics, model_labels: LabelScheme
) -> Iterator[str]:
    if split.partly_annotated:
        yield (
            f"{split.name} has {format_count(split.partly_annotated, 'document')} with only some "
            "entities marked. Predictions elsewhere in them are not scored, which inflates "
            "precision."
        )
    if shared_count := sum(count for text, count in split.texts.items() if text in train.texts):
        yield (
            f"{split.name} has {format_count(shared_count, 'text')} that {train.name} has too, "
            "which inflates its scores. Keep equal texts in one split."
        )
    for kind, labels in (
        ("entity", split.entities.keys() - train.entities.keys() - set(model_labels.entities)),
        ("relation", split.relations.keys() - train.relations.keys() - model_labels.relations),
    ):
        if labels:
            yield (
                f"{split.name} has {format_count(len(labels), f'{kind} label')} that {train.name} "
                f"lacks, and a model cannot find: {', '.join(sorted(labels))}."
            )
