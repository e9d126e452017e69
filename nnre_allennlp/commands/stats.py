"""Count a corpus, and say how much of it a model can represent.

The first input is the training data, which the layout is learned from. Others, such as dev and
test, are checked against it. More than four inputs are read as one corpus.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from nnre_allennlp.commands._corpus_arguments import (
    add_layout_arguments,
    get_layout_settings,
)
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.text_formatting import format_table
from nnre_allennlp.formats import Report
from nnre_allennlp.recipes.training_data import check_has_entities, read_annotated

if TYPE_CHECKING:
    from nnre_allennlp.data.corpus.statistics import CorpusStatistics

MAX_SPLIT_COUNT = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "inputs", nargs="+", metavar="IN", help="files, directories or quoted globs"
    )
    add_layout_arguments(parser)
    add_read_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    options = get_read_options(arguments)
    inputs = _name_inputs(arguments.inputs)
    reports = {name: Report() for name in inputs}
    corpus = {name: read_annotated(paths, options, reports[name]) for name, paths in inputs.items()}
    first = next(iter(corpus))
    check_has_entities(inputs[first][0], corpus[first], reports[first])

    from nnre_allennlp.data.corpus.statistics import CorpusStatistics, SplitStatistics
    from nnre_allennlp.data.layout import (
        LayoutSettings,
        learn_layout,
    )

    layout = learn_layout(corpus[first], LayoutSettings(**get_layout_settings(arguments)))
    train, *held_out = (
        SplitStatistics.from_documents(name, documents, layout)
        for name, documents in corpus.items()
    )
    statistics = CorpusStatistics(layout, train, held_out)
    sections = [
        [f"{name} is {paths[0]}" for name, paths in inputs.items()] if held_out else [],
        [_format_statistics(statistics)],
        [statistics.format_layout(), *_format_misses(statistics)],
        [f"{name}: {line}" for name, report in reports.items() for line in report.lines()],
        list(statistics.find_warnings()),
    ]
    print("\n\n".join("\n".join(lines) for lines in sections if lines))


def _name_inputs(paths: list[str]) -> dict[str, list[str]]:
    """Return the inputs by split name, which is short enough for a column heading."""
    if not 1 < len(paths) <= MAX_SPLIT_COUNT:
        return {"train": paths}
    names = ("train", "dev", "test", "other")
    return {name: [path] for name, path in zip(names, paths, strict=False)}


def _format_statistics(statistics: CorpusStatistics) -> str:
    from nnre_allennlp.data.corpus.statistics import format_coverage

    splits = statistics.splits
    rows = [
        ["", *(split.name for split in splits)],
        _format_row("documents", [split.documents for split in splits]),
        _format_row("sentences", [split.sentences for split in splits]),
        _format_row("  without a relation", [split.relation_free_sentences for split in splits]),
        _format_row("words", [split.words for split in splits]),
        _format_row("passages", [split.passages for split in splits]),
        *_format_label_rows("entities", [split.entities for split in splits]),
        *_format_label_rows("relations", [split.relations for split in splits]),
        ["entities that fit", *(format_coverage(split.coverage.entities) for split in splits)],
        ["relations that fit", *(format_coverage(split.coverage.relations) for split in splits)],
    ]
    return format_table(rows)


def _format_label_rows(title: str, columns: Sequence[Counter[str]]) -> Iterator[list[str]]:
    yield _format_row(title, [counts.total() for counts in columns])
    for label, _ in sum(columns, Counter[str]()).most_common():
        yield _format_row(f"  {label}", [counts[label] for counts in columns])


def _format_row(title: str, counts: Sequence[int]) -> list[str]:
    return [title, *(f"{count:,}" for count in counts)]


def _format_misses(statistics: CorpusStatistics) -> Iterator[str]:
    from nnre_allennlp.data.corpus.statistics import format_misses

    for split in statistics.splits:
        for miss, example in format_misses(split.coverage):
            yield f"{split.name}: {miss}"
            yield f"  such as {example}"
