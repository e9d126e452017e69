"""Reads gold and predictions, and prints notes on whatever affects their scores."""

import sys
from collections.abc import Collection
from dataclasses import replace

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.evaluation.matching import DocumentPair, marked_symmetric
from nnre_allennlp.evaluation.pairing import pair_documents
from nnre_allennlp.formats import ReadOptions, Report, read_documents
from nnre_allennlp.formats.records import is_error


class EvaluationInputs:
    """Reads the files of one command with `options`. Notes go to standard error."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._relation_labels: set[str] = set()
        self._marked_symmetric: set[str] = set()

    def read_documents(self, path: str) -> list[Document]:
        """Return the documents of `path`."""
        return self._read(path, self._options)

    def read_pairs(self, gold_path: str, *predicted_paths: str) -> list[list[DocumentPair]]:
        """Return, for each of `predicted_paths`, one pair per document of `gold_path`."""
        gold = self._read_gold(gold_path)
        return [self._pair_with_gold(gold, path) for path in predicted_paths]

    def get_symmetric_labels(self, configured: Collection[str]) -> set[str]:
        """Return the `configured` labels, and those that the files read so far mark."""
        if unknown := set(configured) - self._relation_labels:
            label_list = ", ".join(sorted(self._relation_labels)) or "none"
            raise InputError(
                f"--symmetric {min(unknown)}: no relation has this label. The labels are: "
                f"{label_list}."
            )
        return {*configured, *self._marked_symmetric}

    def _read_gold(self, path: str) -> list[Document]:
        gold = self.read_documents(path)
        if all(document.annotated is AnnotationLevel.NOTHING for document in gold):
            raise InputError(
                f"{path}: no document is annotated, so there is nothing to score against.\n"
                'Gold needs "entities", if only as an empty list.'
            )
        levels = [document.annotated for document in gold]
        report = Report()
        report.count(
            "document", "not annotated, so not scored", levels.count(AnnotationLevel.NOTHING)
        )
        report.count("document", "scored for entities only", levels.count(AnnotationLevel.ENTITIES))
        _print_report(path, report)
        return gold

    def _pair_with_gold(self, gold: list[Document], path: str) -> list[DocumentPair]:
        # The format, the encoding and the annotator describe the gold's files. A model's output is
        # UTF-8, and in an annotation tool's export it is the pre-annotation.
        options = replace(
            self._options, format=None, encoding="utf-8", annotator=None, pre_annotations=True
        )
        predicted = self._read(path, options)
        if all(d.annotated is AnnotationLevel.NOTHING and not is_error(d) for d in predicted):
            raise InputError(
                f'{path}: no document has "entities", so these are not predictions.\n'
                "Pass the output of `nnre predict`."
            )
        if _has_scores(gold) and not _has_scores(predicted) and any(d.entities for d in predicted):
            raise InputError(
                f"The gold file has model scores and {path} has none, so the two appear to be "
                'swapped. Pass the gold first, or remove its "score" keys if the order is correct.'
            )
        pairs = pair_documents(gold, predicted)
        paired = {id(prediction) for _, prediction in pairs}
        report = Report()
        report.count("error record", "scored as empty", sum(is_error(d) for _, d in pairs))
        report.count(
            "prediction", "without gold, omitted", sum(id(d) not in paired for d in predicted)
        )
        _print_report(path, report)
        return pairs

    def _read(self, path: str, options: ReadOptions) -> list[Document]:
        report = Report()
        documents = list(read_documents(path, options, report=report))
        _print_report(path, report)
        self._relation_labels.update(r.label for d in documents for r in d.relations)
        self._marked_symmetric |= marked_symmetric(documents)
        return documents


def _has_scores(documents: list[Document]) -> bool:
    return any(e.score is not None for d in documents for e in d.entities) or any(
        r.score is not None for d in documents for r in d.relations
    )


def _print_report(path: str, report: Report) -> None:
    for line in report.lines():
        print(f"{path}: {line}", file=sys.stderr)
